#include "analyzer/report/html_page.hpp"

#include <fmt/format.h>

#include <kainjow/mustache.hpp>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/render/script.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kPageStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "page.js.inc"
    ;
constexpr std::string_view kPageTemplate =
#include "page.mustache.inc"
    ;

namespace mustache = kainjow::mustache;

mustache::data template_data(const Json& value) {  // NOLINT(misc-no-recursion): as deep as a page's values
  if (value.is_string() && !value.get_ref<const std::string&>().empty()) return value.get<std::string>();
  if (!value.is_structured()) return value == true;
  mustache::data data(value.is_array() ? mustache::data::type::list : mustache::data::type::object);
  for (const auto& item : value.items()) {
    if (value.is_array()) {
      data.push_back(template_data(item.value()));
    } else {
      data[item.key()] = template_data(item.value());
    }
  }
  return data;
}

}  // namespace

std::string html_code(std::string_view name) { return "<code>" + escape_markup(name) + "</code>"; }

void write_html_page(std::string_view body, const Json& values, Sink& sink) {
  mustache::data data = template_data(values);
  data["body"] = mustache::partial([body] { return std::string(body); });
  data["style"] = std::string(kPageStyle);
  data["script"] = fmt::format("{}{}", svg_script(), kPageScript);
  data["version"] = std::string(version());
  mustache::mustache page{std::string(kPageTemplate)};
  page.set_custom_escape(escape_markup);
  page.render(data, mustache::mustache::render_handler([&](const std::string& text) { sink.write(text); }));
  if (!page.is_valid()) throw Error({}, "a report's template is damaged: " + page.error_message());
}

}  // namespace flamewright
