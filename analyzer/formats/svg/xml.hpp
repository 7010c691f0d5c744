#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analyzer/formats/reading.hpp"

namespace flamewright::svg {

struct Attribute {
  std::string_view name, value;
  bool has_namespace = false;  // tells fg:x from x
};

// Gets a document's parts in order. What it is given lasts only for the call.
class XmlVisitor {
 public:
  virtual ~XmlVisitor() = default;
  virtual void open(std::string_view name, std::span<const Attribute> attributes) = 0;
  virtual void text(std::string_view part) = 0;
  virtual void close() = 0;
};

// It loads no DTD, entity or URL, and goes on after damage, with a caution.
void parse_xml(Reading& reading, XmlVisitor& visitor);

}  // namespace flamewright::svg
