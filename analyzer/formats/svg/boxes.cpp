#include "analyzer/formats/svg/boxes.hpp"

#include <fmt/format.h>
#include <libxml/parser.h>

#include <cmath>
#include <memory>

#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/svg/rectangles.hpp"

namespace flamewright::svg {
namespace {

using XmlDocument = std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)>;

std::string_view view(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string text_below(const xmlNode* first) {
  std::string text;
  for (const xmlNode* node = first; node != nullptr; node = node->next) {
    if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) text += view(node->content);
  }
  return text;
}

// `extension` tells fg:x from x.
std::optional<std::string> attribute_of(const xmlNode* element, std::string_view name, bool extension) {
  for (const xmlAttr* attribute = element->properties; attribute != nullptr; attribute = attribute->next) {
    if (view(attribute->name) == name && (attribute->ns != nullptr) == extension)
      return text_below(attribute->children);
  }
  return std::nullopt;
}

// A frame's group has few children, and a group of many is no frame.
const xmlNode* first_child_named(const xmlNode* element, std::string_view name) {
  constexpr int kMostChildren = 16;
  const xmlNode* child = element->children;
  for (int seen = 0; child != nullptr && seen < kMostChildren; ++seen, child = child->next) {
    if (child->type == XML_ELEMENT_NODE && view(child->name) == name) return child;
  }
  return nullptr;
}

std::optional<std::string> own_tooltip(const xmlNode* element) {
  if (const xmlNode* title = first_child_named(element, "title")) return text_below(title->children);
  // The oldest pictures have only onmouseover="s('...')".
  const std::string script = attribute_of(element, "onmouseover", false).value_or("");
  std::string_view text = script;
  return scan::take_prefix(text, "s('") && scan::take_suffix(text, "')") ? std::optional(std::string(text))
                                                                         : std::nullopt;
}

// A group's tooltip belongs to its first rectangle. Any others only decorate that one.
std::optional<std::string> tooltip_of(const xmlNode* rectangle) {
  if (auto own = own_tooltip(rectangle)) return own;
  const xmlNode* group = rectangle->parent;
  const bool leads = view(group->name) != "svg" && first_child_named(group, "rect") == rectangle;
  return leads ? own_tooltip(group) : std::nullopt;
}

void read_tooltip(std::string_view tooltip, Box& box) {
  constexpr std::size_t kLongestDetails = 300;
  box.name = tooltip.substr(0, tooltip.ends_with(')') ? tooltip.rfind(" (") : tooltip.size());
  for (std::size_t open = tooltip.rfind(" (");
       open != std::string_view::npos && tooltip.size() - open < kLongestDetails;
       open = tooltip.substr(0, open).rfind(" (")) {
    std::string_view details = tooltip.substr(open + 2);
    box.amount = parse_decimal(scan::take_word(details));
    if (!box.amount) continue;
    box.amount->ambiguous = false;  // every writer groups thousands with commas
    box.name = tooltip.substr(0, open);
    box.noun = details.substr(0, details.find_first_of(",;)"));
    return;
  }
}

std::optional<Box> box_of(const Rectangle& rectangle) {
  const auto tooltip = tooltip_of(rectangle.element);
  if (!tooltip || !std::isfinite(rectangle.x + rectangle.y + rectangle.width)) return std::nullopt;
  Box box{.left = rectangle.x, .right = rectangle.x + rectangle.width, .y = rectangle.y};
  read_tooltip(*tooltip, box);
  const auto extension = [&](std::string_view name) { return attribute_of(rectangle.element, name, true); };
  box.name = extension("name").value_or(box.name);
  box.kind = kind_named(extension("kind").value_or("")).value_or(FrameKind::user);
  const auto offset = scan::integer<std::int64_t>(extension("x").value_or(""));
  const auto weight = scan::integer<std::int64_t>(extension("w").value_or(""));
  if (offset && weight) {
    box.weight = weight;
    box.left = static_cast<long double>(*offset);
    box.right = box.left + static_cast<long double>(*weight);
  }
  return box.amount || box.weight ? std::optional(std::move(box)) : std::nullopt;
}

// libxml2 compares each attribute of an element with all before it. This counts the quoted values in each
// tag.
void limit_attributes(std::string_view text) {
  while (!text.empty()) {
    std::string_view tag = scan::take_until(text, '<');
    if (tag.size() <= limits::kXmlAttributes || tag.starts_with('!')) continue;
    std::size_t count = 0;
    for (std::size_t at = 0; (at = tag.find_first_of("\"'>")) != std::string_view::npos && tag[at] != '>';
         ++count) {
      const char quote = tag[at];
      tag.remove_prefix(at + 1);
      scan::take_until(tag, quote);
    }
    if (count > limits::kXmlAttributes) {
      throw Error({}, fmt::format("an element is over the limit of {} attributes", limits::kXmlAttributes),
                  "Check that the file is a flame graph.");
    }
  }
}

XmlDocument parse_xml(Reading& reading) {
  const Document file(reading.input);
  if (scan::contains(file.bytes(), "<!ENTITY") || scan::contains(file.bytes(), "<!ATTLIST")) {
    throw Error(
        {},
        "declares XML entities or default attributes, which no flame graph does and which are never expanded",
        "Give the picture as it was first written.");
  }
  limit_attributes(file.bytes());
  xmlInitParser();
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(xmlNewParserCtxt(),
                                                                            xmlFreeParserCtxt);
  if (!parser) throw std::bad_alloc();
  // Wide text has been converted by now, whatever the declaration says. flamegraph.pl copies any bytes.
  const std::string_view text = file.bytes().substr(std::min(file.bytes().find('<'), file.bytes().size()));
  const char* const start = text.data();
  const char* const encoding =
      xmlCheckUTF8(reinterpret_cast<const xmlChar*>(start)) != 0 ? "UTF-8" : "ISO-8859-1";
  constexpr int kOptions = XML_PARSE_NONET | XML_PARSE_RECOVER | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                           XML_PARSE_IGNORE_ENC | XML_PARSE_COMPACT;
  XmlDocument document(
      xmlCtxtReadMemory(parser.get(), start, static_cast<int>(std::min<std::size_t>(text.size(), INT32_MAX)),
                        nullptr, encoding, kOptions),
      xmlFreeDoc);
  if (const xmlError* error = xmlCtxtGetLastError(parser.get());
      error != nullptr && error->message != nullptr && scan::contains(error->message, "Excessive depth")) {
    throw nested_too_deeply(limits::kXmlNestingDepth);
  }
  const xmlNode* root = document ? xmlDocGetRootElement(document.get()) : nullptr;
  if (root == nullptr || view(root->name) != "svg") {
    throw Error({}, "is not an SVG document",
                "If it is a page that shows a flame graph, save the picture itself.");
  }
  if (parser->wellFormed == 0) {
    reading.caution("damaged-file",
                    fmt::format("the XML is cut off or damaged near line {}, so frames may be missing",
                                parser->lastError.line),
                    "Download the picture again.");
  }
  return document;
}

}  // namespace

std::vector<Box> read_boxes(Reading& reading) {
  const XmlDocument document = parse_xml(reading);
  std::vector<Box> boxes;
  for (const Rectangle& rectangle : find_rectangles(xmlDocGetRootElement(document.get()))) {
    if (auto box = box_of(rectangle)) boxes.push_back(std::move(*box));
  }
  return boxes;
}

}  // namespace flamewright::svg
