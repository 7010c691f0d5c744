#include "analyzer/cli/flame_stylist.hpp"

#include <fmt/format.h>
#include <iconv.h>

namespace flamewright {
namespace {

constexpr const char* kPaletteMapPath = "palette.map";

std::shared_ptr<void> open_converter(const std::string& encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
  if (converter == reinterpret_cast<iconv_t>(-1))
    throw Error("--encoding", fmt::format("'{}' is not an encoding", encoding), "'iconv --list' names them.");
  return {converter, ::iconv_close};
}

}  // namespace

FlameStylist::FlameStylist(const FlameArguments& arguments, Observer& observer) : arguments_(arguments) {
  if (arguments.palette != "kind" && arguments.palette != "module")
    classic_.emplace(arguments.palette, arguments.shading.value_or(Shading::random));
  if (arguments.remember_colours) remembered_ = load_palette_map(kPaletteMapPath, observer);
  if (!arguments.name_attributes.empty())
    attributes_ = load_name_attributes(arguments.name_attributes, observer);
  if (!arguments.encoding.empty()) converter_ = open_converter(arguments.encoding);
}

void FlameStylist::apply_to(FlameOptions& options) {
  std::optional<Gradient> background = arguments_.background;
  if (!background && classic_) background = classic_background(arguments_.palette);
  if (background) {
    options.svg.background_top = background->top;
    options.svg.background_bottom = background->bottom;
  }
  const bool two_columns = options.before.has_value();
  // The legend would name colours that are not in the picture.
  options.legend = !arguments_.diffusion && (two_columns || (!classic_ && remembered_.empty()));
  options.restyle = [this, two_columns](FrameLook& look, double share) { restyle(look, share, two_columns); };
}

void FlameStylist::save_colours() const {
  if (arguments_.remember_colours) save_palette_map(remembered_, kPaletteMapPath);
}

void FlameStylist::restyle(FrameLook& look, double share, bool two_columns) {
  const std::string folded_name = look.name + std::string(kind_suffix(look.kind));
  if (const auto grey = separator_colour(folded_name)) {
    look.fill = *grey;
  } else if (arguments_.diffusion) {
    look.fill = diffusion_colour(share);
  } else if (!two_columns) {
    if (classic_) look.fill = classic_->colour_of(folded_name);
    if (arguments_.remember_colours)
      look.fill = remembered_.try_emplace(folded_name, look.fill).first->second;
  }

  auto found = attributes_.find(folded_name);
  if (found == attributes_.end()) found = attributes_.find(look.name);
  if (found != attributes_.end()) {
    look.tooltip = found->second.tooltip;
    look.attributes.assign(found->second.attributes.begin(), found->second.attributes.end());
  }
  if (!converter_) return;
  look.name = as_utf8(std::move(look.name));
  look.label = as_utf8(std::move(look.label));
}

// A name that is not in the encoding stays as it is, and its stray bytes show as escapes.
std::string FlameStylist::as_utf8(std::string name) const {
  std::string converted(4 * name.size(), '\0');
  char* from = name.data();
  char* to = converted.data();
  std::size_t unread = name.size();
  std::size_t room = converted.size();
  if (::iconv(converter_.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1)) return name;
  converted.resize(converted.size() - room);
  return converted;
}

}  // namespace flamewright
