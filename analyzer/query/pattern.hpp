#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace flamewright {

// An RE2 expression that may match anywhere in a name. Matching takes linear time, whatever the expression.
class Pattern {
 public:
  // Throws Error when the expression is malformed.
  explicit Pattern(const std::string& expression);

  // The expression that matches `text` anywhere, or `text` alone.
  static std::string containing(std::string_view text);
  static std::string exactly(std::string_view text);

  bool matches(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace flamewright
