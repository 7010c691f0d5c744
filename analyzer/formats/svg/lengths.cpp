#include "analyzer/formats/svg/lengths.hpp"

#include <svgpp/factory/unitless_length.hpp>
#include <svgpp/parser/grammar/length.hpp>

namespace flamewright::svg {

std::optional<double> parse_length(std::string_view text) {
  namespace qi = boost::spirit::qi;
  using Lengths = svgpp::factory::length::unitless<>;
  static const svgpp::length_grammar<svgpp::tag::source::attribute, const char*, Lengths,
                                     svgpp::tag::length_dimension::width>
      kGrammar;
  Lengths lengths;
  lengths.set_viewport_size(kFullWidth, kFullWidth);
  const char *next = text.data(), *const end = next + text.size();
  double length = 0;
  const bool parsed = qi::phrase_parse(next, end, kGrammar(boost::phoenix::cref(lengths)), qi::space, length);
  return parsed && next == end ? std::optional(length) : std::nullopt;
}

}  // namespace flamewright::svg
