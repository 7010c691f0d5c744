#include "analyzer/render/palette.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace flamewright {
namespace {

constexpr Colour kDarkLabel{16, 20, 28};
constexpr Colour kLightLabel{255, 255, 255};
constexpr Colour kNoiseColour{217, 219, 223};

// A kind's fills lie between two colours.
struct Family {
  Colour light;
  Colour deep;
  std::string_view label;
};

Family family_of(FrameKind kind) {
  switch (kind) {
    case FrameKind::user:
      return {{150, 194, 246}, {98, 156, 230}, "user"};
    case FrameKind::kernel:
      return {{247, 158, 146}, {234, 108, 100}, "kernel"};
    case FrameKind::jit:
      return {{140, 216, 236}, {88, 186, 218}, "JIT"};
    case FrameKind::script:
      return {{178, 186, 250}, {142, 152, 238}, "script"};
    case FrameKind::inlined:
      return {{208, 226, 252}, {186, 210, 248}, "inlined"};
    case FrameKind::waker:
      return {{170, 220, 184}, {128, 196, 150}, "waker"};
    case FrameKind::thread:
      return {{200, 206, 215}, {184, 191, 202}, "thread"};
    case FrameKind::marker:
      break;
  }
  return {{226, 220, 204}, {226, 220, 204}, "note"};
}

Colour blend(Colour from, Colour to, double share) {
  const auto channel = [&](std::uint8_t Colour::* part) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(from.*part, to.*part, share)));
  };
  return {channel(&Colour::red), channel(&Colour::green), channel(&Colour::blue)};
}

// From 0 up to 1, and the same in every run and on every machine, which std::hash need not be.
double name_fraction(std::string_view name) {
  std::uint64_t hash = 0;
  for (const char byte : name) {
    hash = (hash + static_cast<unsigned char>(byte)) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  }
  return static_cast<double>(hash >> 40) / (1 << 24);
}

Colour from_hue(double degrees, double saturation, double lightness) {
  const auto channel = [&](double offset) {
    const double sector = std::fmod(offset + degrees / 30, 12);
    const double reach = saturation * std::min(lightness, 1 - lightness);
    const double level = lightness - reach * std::clamp(std::min(sector - 3, 9 - sector), -1.0, 1.0);
    return static_cast<std::uint8_t>(std::lround(255 * level));
  };
  return {channel(0), channel(8), channel(4)};
}

double luminance(Colour colour) {
  const auto linear = [](std::uint8_t channel) {
    const double level = channel / 255.0;
    return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
  };
  return 0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) + 0.0722 * linear(colour.blue);
}

}  // namespace

std::string Colour::hex() const { return fmt::format("#{:02x}{:02x}{:02x}", red, green, blue); }

std::optional<Colour> parse_colour(std::string_view text) {
  if (text.size() != 7 || text[0] != '#') return std::nullopt;
  std::uint32_t value = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data() + 1, end, value, 16).ptr != end) return std::nullopt;
  return Colour{static_cast<std::uint8_t>(value >> 16), static_cast<std::uint8_t>(value >> 8),
                static_cast<std::uint8_t>(value)};
}

Colour frame_colour(std::string_view name, FrameKind kind) {
  const Family family = family_of(kind);
  return blend(family.light, family.deep, name_fraction(name));
}

LegendEntry kind_legend(FrameKind kind) {
  const Family family = family_of(kind);
  return {.label = std::string(family.label), .fill = blend(family.light, family.deep, 0.5)};
}

Colour inlined_colour(Colour fill) { return blend(fill, {255, 255, 255}, 0.55); }

Colour waiting_colour(Colour fill) { return blend(fill, {150, 150, 156}, 0.45); }

Colour module_colour(std::string_view module_path, std::string_view name, FrameKind kind) {
  if (kind == FrameKind::kernel || !is_code(kind) || module_path.empty()) return frame_colour(name, kind);
  // The hues around 0 are the kernel's.
  const double hue = std::lerp(30.0, 310.0, name_fraction(module_basename(module_path)));
  return from_hue(hue, 0.58, std::lerp(0.76, 0.68, name_fraction(name)));
}

Colour change_colour(double change, bool significant) {
  if (!significant || !(std::abs(change) > 0)) return kNoiseColour;
  // The root keeps a change of one point visible on a scale that reaches ten.
  const double strength = std::sqrt(std::min(1.0, std::abs(change) / kFullChange));
  return change > 0 ? blend({248, 228, 200}, {240, 134, 16}, strength)
                    : blend({224, 217, 242}, {146, 116, 214}, strength);
}

std::vector<LegendEntry> change_legend(std::string_view grey_label) {
  return {{"−10%", change_colour(-kFullChange)},         {"−1%", change_colour(-kFullChange / 10)},
          {std::string(grey_label), kNoiseColour},       {"+1%", change_colour(kFullChange / 10)},
          {"+10% of total", change_colour(kFullChange)}, {"kernel", kNoiseColour, kKernelUnderline}};
}

Colour label_colour(Colour fill) {
  return contrast_ratio(fill, kDarkLabel) >= contrast_ratio(fill, kLightLabel) ? kDarkLabel : kLightLabel;
}

double contrast_ratio(Colour one, Colour other) {
  const double first = luminance(one) + 0.05;
  const double second = luminance(other) + 0.05;
  return std::max(first, second) / std::min(first, second);
}

}  // namespace flamewright
