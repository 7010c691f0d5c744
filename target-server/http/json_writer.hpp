#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace flamewright::http {

// Appends one compact JSON object to a string. Its text must be UTF-8.
// Not nlohmann-json, which allocates for each value: this is on the path whose cost plans measure.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& output) : output_(output) { output_ += '{'; }

  JsonWriter& open(std::string_view name);
  // Ends the innermost object. The outermost needs this too.
  JsonWriter& close();

  JsonWriter& text(std::string_view name, std::string_view value);
  JsonWriter& truth(std::string_view name, bool value);
  JsonWriter& list(std::string_view name, const std::vector<int>& values);
  template <class Number>
  JsonWriter& number(std::string_view name, Number value) {
    key(name);
    std::array<char, 32> digits{};
    output_.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    return *this;
  }

 private:
  void key(std::string_view name);
  void quote(std::string_view value);

  std::string& output_;
};

}  // namespace flamewright::http
