#include "analyzer/formats/inferno/names.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "analyzer/formats/input/scan.hpp"

namespace flamewright::inferno {
namespace {

// What rustc's legacy mangling writes between dollar signs. Of the code points, Inferno knows only some.
std::optional<char> unescape_rust(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, char>, 8> kNamed{{{"C", ','},
                                                                     {"LT", '<'},
                                                                     {"GT", '>'},
                                                                     {"LP", '('},
                                                                     {"RP", ')'},
                                                                     {"RF", '&'},
                                                                     {"BP", '*'},
                                                                     {"SP", '@'}}};
  for (const auto& [name, character] : kNamed) {
    if (code == name) return character;
  }
  const auto point = scan::take_prefix(code, "u") ? scan::integer<char>(code, 16) : std::nullopt;
  return point && scan::contains(" !\"'+;=[]{}~", {&*point, 1}) ? point : std::nullopt;
}

}  // namespace

std::string mend_rust_name(std::string_view name) {
  constexpr std::size_t kHashDigits = 16;
  const std::size_t hash = name.size() - kHashDigits - 1;
  if (name.size() <= kHashDigits || name[hash] != 'h' || !scan::all_hex_digits(name.substr(hash + 1))) {
    return std::string(name);
  }
  name = name.substr(0, hash);
  scan::take_suffix(name, "::");
  if (name.starts_with("_$")) name.remove_prefix(1);
  std::string mended;
  while (!name.empty()) {
    if (scan::take_prefix(name, "..")) {
      mended += "::";
    } else if (name.front() == '$') {
      const std::size_t end = name.find('$', 1);
      const auto character =
          end == std::string_view::npos ? std::nullopt : unescape_rust(name.substr(1, end - 1));
      if (!character) break;
      mended += *character;
      name.remove_prefix(end + 1);
    } else {
      mended += name.front();
      name.remove_prefix(1);
    }
  }
  return mended.append(name);
}

std::string_view without_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    const char character = name[index];
    const std::string_view before = name.substr(0, index);
    if (character == '(' && depth == 0 && index > 0 && !before.ends_with('.') &&
        !name.substr(index).starts_with("(anonymous namespace)")) {
      return before;
    }
    if (scan::contains("<{[(", {&character, 1})) ++depth;
    if (scan::contains(">}])", {&character, 1}) && !before.ends_with("operator-")) --depth;
  }
  return name;
}

void blank_out_addresses(std::string& name) {
  if (!scan::contains(name, "0x")) return;
  std::string blanked;
  for (std::string_view rest = name; !rest.empty();) {
    const std::size_t digits = std::min(rest.find("0x"), rest.size());
    blanked += rest.substr(0, digits + 2);
    rest.remove_prefix(std::min(digits + 2, rest.size()));
    const auto count =
        static_cast<std::size_t>(std::ranges::find_if_not(rest, scan::is_hex_digit) - rest.begin());
    if (count > 0) blanked += "...";
    rest.remove_prefix(count);
  }
  name = std::move(blanked);
}

}  // namespace flamewright::inferno
