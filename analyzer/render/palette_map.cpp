#include "analyzer/render/palette_map.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <filesystem>

#include "analyzer/base/output.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

std::optional<Colour> parse_rgb(const std::string& text) {
  absl::string_view rest = absl::StripAsciiWhitespace(text);
  if (!absl::ConsumePrefix(&rest, "rgb(") || !absl::ConsumeSuffix(&rest, ")")) return std::nullopt;
  std::vector<std::uint8_t> channels;
  for (const absl::string_view number : absl::StrSplit(rest, ',')) {
    std::uint32_t level = 0;
    if (!absl::SimpleAtoi(number, &level) || level > 255) return std::nullopt;
    channels.push_back(static_cast<std::uint8_t>(level));
  }
  return channels.size() == 3 ? std::optional(Colour{channels[0], channels[1], channels[2]}) : std::nullopt;
}

}  // namespace

PaletteMap load_palette_map(const std::string& path, Observer& observer) {
  PaletteMap colours;
  if (!std::filesystem::exists(path)) return colours;
  std::uint64_t number = 0;
  for (const std::string& line : read_text_lines(path)) {
    ++number;
    // A name may hold an arrow too: "Ptr::operator->".
    const std::size_t arrow = line.rfind("->");
    if (const auto colour = arrow == std::string::npos ? std::nullopt : parse_rgb(line.substr(arrow + 2))) {
      colours[line.substr(0, arrow)] = *colour;
    } else if (!line.empty()) {
      observer.warn(
          {file_line(path, number), "is no colour, and is left out", "Write it like main->rgb(230,100,20)."});
    }
  }
  return colours;
}

void save_palette_map(const PaletteMap& colours, const std::string& path) {
  OutputFile file(path);
  for (const auto& [name, colour] : colours) {
    if (name.find('\n') == std::string::npos)
      file.write(fmt::format("{}->rgb({},{},{})\n", name, colour.red, colour.green, colour.blue));
  }
  file.commit();
}

}  // namespace flamewright
