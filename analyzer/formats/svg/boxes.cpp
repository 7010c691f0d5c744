#include "analyzer/formats/svg/boxes.hpp"

#include <cmath>
#include <vector>

#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/svg/lengths.hpp"
#include "analyzer/formats/svg/xml.hpp"

namespace flamewright::svg {
namespace {

using Attributes = std::span<const Attribute>;

std::optional<std::string_view> value_of(Attributes attributes, std::string_view name, bool has_namespace) {
  for (const Attribute& attribute : attributes) {
    if (attribute.name == name && attribute.has_namespace == has_namespace) return attribute.value;
  }
  return std::nullopt;
}

// The oldest pictures have only onmouseover="s('...')".
std::optional<std::string> tooltip_in_script(Attributes attributes) {
  std::string_view text = value_of(attributes, "onmouseover", false).value_or("");
  return scan::take_prefix(text, "s('") && scan::take_suffix(text, "')") ? std::optional(std::string(text))
                                                                         : std::nullopt;
}

Error not_svg() {
  return {{}, "is not an SVG document", "If it is a page that shows a flame graph, save the picture itself."};
}

// A box is a <rect> with a tooltip: its own, or that of the group whose first <rect> it is.
class BoxFinder final : public XmlVisitor {
 public:
  void open(std::string_view name, Attributes attributes) override {
    if (open_.empty() && name != "svg") throw not_svg();
    Element element{.tooltip = tooltip_in_script(attributes)};
    const Role around = open_.empty() ? Role::canvas : open_.back().role;
    const bool is_drawn = around == Role::canvas || around == Role::group;
    if (name == "title" && !open_.empty() && !std::exchange(open_.back().has_title, true)) {
      element.role = Role::title;
      open_.back().tooltip.emplace();
    } else if (is_drawn && name == "rect") {
      element.role = Role::rectangle;
      element.box = box_at(attributes);
    } else if (is_drawn && (name == "svg" || name == "g" || name == "a")) {
      element.role = name == "svg" ? Role::canvas : Role::group;
    }
    open_.push_back(std::move(element));
    has_root = true;
  }

  void text(std::string_view part) override {
    if (!open_.empty() && open_.back().role == Role::title) open_[open_.size() - 2].tooltip->append(part);
  }

  void close() override {
    const Element element = std::move(open_.back());
    open_.pop_back();
    if (element.box && element.tooltip) add(*element.box, *element.tooltip);
    if (element.role != Role::rectangle || open_.back().role != Role::group) return;
    if (!std::exchange(open_.back().has_rectangle, true) && !element.tooltip) open_.back().box = element.box;
  }

  Picture picture;
  bool has_root = false;

 private:
  enum class Role : std::uint8_t { other, canvas, group, rectangle, title };
  struct Element {
    Role role = Role::other;
    std::optional<std::string> tooltip;
    std::optional<Box> box;
    bool has_title = false, has_rectangle = false;
  };

  const std::string* kept(std::string_view text) { return &*picture.texts.emplace(text).first; }

  std::optional<Box> box_at(Attributes attributes) {
    const auto length = [&](std::string_view name) {
      return parse_length(value_of(attributes, name, false).value_or("0")).value_or(NAN);
    };
    const auto extension = [&](std::string_view name) { return value_of(attributes, name, true); };
    const double x = length("x"), y = length("y"), width = length("width");
    if (!std::isfinite(x + y + width)) return std::nullopt;
    Box box{.left = x, .right = x + width, .y = y};
    if (const auto name = extension("name")) box.name = kept(*name);
    box.kind = kind_named(extension("kind").value_or("")).value_or(FrameKind::user);
    const auto offset = scan::integer<std::int64_t>(extension("x").value_or(""));
    const auto weight = scan::integer<std::int64_t>(extension("w").value_or(""));
    if (offset && weight) {
      box.weight = weight;
      box.left = static_cast<long double>(*offset);
      box.right = box.left + static_cast<long double>(*weight);
    }
    return box;
  }

  void add(Box box, std::string_view tooltip) {
    constexpr std::size_t kLongestDetails = 300;
    std::string_view name = tooltip.substr(0, tooltip.ends_with(')') ? tooltip.rfind(" (") : tooltip.size());
    std::string_view noun;
    for (std::size_t open = tooltip.rfind(" (");
         !box.amount && open != std::string_view::npos && tooltip.size() - open < kLongestDetails;
         open = tooltip.substr(0, open).rfind(" (")) {
      std::string_view details = tooltip.substr(open + 2);
      box.amount = parse_decimal(scan::take_word(details));
      if (!box.amount) continue;
      box.amount->ambiguous = false;  // every writer groups thousands with commas
      name = tooltip.substr(0, open);
      noun = details.substr(0, details.find_first_of(",;)"));
    }
    if (!box.amount && !box.weight) return;
    if (box.name == nullptr) box.name = kept(name);
    box.noun = kept(noun);
    picture.boxes.push_back(box);
  }

  std::vector<Element> open_;
};

}  // namespace

Picture read_picture(Reading& reading) {
  BoxFinder finder;
  parse_xml(reading, finder);
  if (!finder.has_root) throw not_svg();
  return std::move(finder.picture);
}

}  // namespace flamewright::svg
