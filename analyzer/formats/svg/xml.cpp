#include "analyzer/formats/svg/xml.hpp"

#include <fmt/format.h>
#include <libxml/parser.h>

#include <exception>
#include <memory>
#include <vector>

#include "analyzer/formats/input/document.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright::svg {
namespace {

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

std::string_view view(const xmlChar* text) { return reinterpret_cast<const char*>(text); }

std::string_view view(const xmlChar* text, std::ptrdiff_t size) {
  return {reinterpret_cast<const char*>(text), static_cast<std::size_t>(size)};
}

// libxml2's callbacks, through which no exception may pass.
struct Parse {
  XmlVisitor& visitor;
  std::string_view unread;
  std::exception_ptr failure = nullptr;
  std::vector<Attribute> attributes = {};
  std::size_t depth = 0;

  template <class Step>
  static void guarded(void* context, const Step& step) {
    auto& parse = *static_cast<Parse*>(context);
    try {
      if (!parse.failure) step(parse);
    } catch (...) {
      parse.failure = std::current_exception();
      parse.unread = {};
    }
  }

  static int read(void* context, char* target, int size) {
    std::string_view& unread = static_cast<Parse*>(context)->unread;
    const std::size_t count = unread.copy(target, static_cast<std::size_t>(size));
    unread.remove_prefix(count);
    return static_cast<int>(count);
  }

  static void open(void* context, const xmlChar* name, const xmlChar* /*prefix*/, const xmlChar* /*uri*/,
                   int /*namespace_count*/, const xmlChar** /*namespaces*/, int count, int /*defaulted*/,
                   const xmlChar** fields) {
    guarded(context, [&](Parse& parse) {
      if (++parse.depth > limits::kXmlNestingDepth) throw nested_too_deeply(limits::kXmlNestingDepth);
      parse.attributes.clear();
      // Each has a name, a prefix, a namespace, and its value's start and end.
      for (; count > 0; --count, fields += 5)
        parse.attributes.push_back(
            {view(fields[0]), view(fields[3], fields[4] - fields[3]), fields[1] != nullptr});
      parse.visitor.open(view(name), parse.attributes);
    });
  }

  static void text(void* context, const xmlChar* part, int size) {
    guarded(context, [&](Parse& parse) { parse.visitor.text(view(part, size)); });
  }

  static void close(void* context, const xmlChar* /*name*/, const xmlChar* /*prefix*/,
                    const xmlChar* /*uri*/) {
    guarded(context, [](Parse& parse) { parse.close_element(); });
  }

  void close_element() {
    if (depth == 0) return;
    --depth;
    visitor.close();
  }
};

}  // namespace

void parse_xml(Reading& reading, XmlVisitor& visitor) {
  const Document file(reading.input);
  if (scan::contains(file.bytes(), "<!ENTITY") || scan::contains(file.bytes(), "<!ATTLIST")) {
    throw Error(
        {},
        "declares XML entities or default attributes, which no flame graph does and which are never expanded",
        "Give the picture as it was first written.");
  }
  limit_attributes(file.bytes());
  Parse parse{visitor, file.bytes().substr(std::min(file.bytes().find('<'), file.bytes().size()))};
  // Wide text has been converted by now, whatever the declaration says. flamegraph.pl copies any bytes.
  const bool is_utf8 = xmlCheckUTF8(reinterpret_cast<const xmlChar*>(file.data())) != 0;
  xmlSAXHandler handler{};
  handler.initialized = XML_SAX2_MAGIC;
  handler.startElementNs = Parse::open;
  handler.characters = handler.ignorableWhitespace = handler.cdataBlock = Parse::text;
  handler.endElementNs = Parse::close;
  xmlInitParser();
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(
      xmlCreateIOParserCtxt(&handler, &parse, Parse::read, nullptr, &parse,
                            is_utf8 ? XML_CHAR_ENCODING_UTF8 : XML_CHAR_ENCODING_8859_1),
      xmlFreeParserCtxt);
  if (!parser) throw std::bad_alloc();
  // With none declared, the only entities are XML's own five.
  xmlCtxtUseOptions(parser.get(), XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_RECOVER | XML_PARSE_NOERROR |
                                      XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC);
  xmlParseDocument(parser.get());
  if (parse.failure) std::rethrow_exception(parse.failure);
  while (parse.depth > 0) parse.close_element();
  if (const xmlError* error = xmlCtxtGetLastError(parser.get());
      error != nullptr && parser->wellFormed == 0) {
    reading.caution(
        "damaged-file",
        fmt::format("the XML is cut off or damaged near line {}, so frames may be missing", error->line),
        "Download the picture again.");
  }
}

}  // namespace flamewright::svg
