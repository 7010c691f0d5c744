#include "analyzer/render/classic_palette.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/query/pattern.hpp"

namespace flamewright {
namespace {

// Three numbers from 0 to 1 place a frame in its hue. They are floats because the last bit can move a colour.
using Shade = std::array<float, 3>;

struct Channel {
  int least;
  int span;
  std::size_t source = 0;  // which of a shade's numbers moves it
};

struct Hue {
  Channel red, green, blue;
};

constexpr Hue kHot{{205, 50, 2}, {0, 230}, {0, 55, 1}};
constexpr Hue kMemory{{0, 0}, {190, 50, 1}, {0, 210}};
constexpr Hue kInputOutput{{80, 60}, {80, 60}, {190, 55, 1}};
constexpr Hue kRed{{200, 55}, {50, 80}, {50, 80}};
constexpr Hue kGreen{{50, 60}, {200, 55}, {50, 60}};
constexpr Hue kBlue{{80, 60}, {80, 60}, {205, 50}};
constexpr Hue kYellow{{175, 55}, {175, 55}, {50, 20}};
constexpr Hue kPurple{{190, 65}, {80, 60}, {190, 65}};
constexpr Hue kAqua{{50, 60}, {165, 55}, {165, 55}};
constexpr Hue kOrange{{190, 65}, {90, 65}, {0, 0}};

struct HueRule {
  HueRule(const char* expression, const Hue& chosen) : pattern(expression), hue(chosen) {}
  Pattern pattern;
  Hue hue;
};

// The first rule that matches a frame gives its hue.
struct Scheme {
  std::string_view name;
  std::string_view background;
  Hue otherwise;
  std::vector<HueRule> rules;
};

const std::vector<Scheme>& schemes() {
  static const std::vector<Scheme> kSchemes{
      {"aqua", "grey", kAqua},
      {"blue", "grey", kBlue},
      {"chain", "blue", kBlue, {{R"(_\[w\]$)", kAqua}}},
      {"green", "grey", kGreen},
      {"hot", "yellow", kHot},
      {"io", "blue", kInputOutput},
      {"java",
       "yellow",
       kRed,
       {{R"(_\[k\]$)", kOrange},
        {R"(_\[i\]$)", kAqua},
        {R"(_\[j\]$)", kGreen},
        {R"(::|^[-+]\[)", kYellow},
        {"/", kGreen},
        {R"(^L?\[)", kRed},
        {R"(\.|^L[A-Z]|^[A-KM-Z])", kGreen}}},
      {"js",
       "yellow",
       kRed,
       {{R"(^\s+$)", kGreen},
        {R"(_\[k\]$)", kOrange},
        {R"(/.*_\[j\]$)", kGreen},
        {R"(_\[j\]$)", kAqua},
        {"::", kYellow},
        {":", kAqua},
        {"/.*node_modules/", kPurple},
        {R"(/.*\.js)", kGreen}}},
      {"mem", "green", kMemory},
      {"orange", "grey", kOrange},
      {"perl", "yellow", kRed, {{R"(_\[k\]$)", kOrange}, {R"(Perl|\.pl)", kGreen}, {"::", kYellow}}},
      {"purple", "grey", kPurple},
      {"python",
       "yellow",
       kRed,
       {{R"((^|[/\\])site-packages($|[/\\]))", kAqua},
        {R"((^|[/\\])[Pp]ython[\d.]*($|[/\\])|^<(built-in|method|frozen))", kYellow}}},
      {"red", "grey", kRed},
      // A module's name may stand before a backtick, and is passed over.
      {"rust",
       "yellow",
       kYellow,
       {{"^([^`]*`)?<core::future::from_generator::GenFuture<T>", kAqua},
        {"^([^`]*`<?(core|std|alloc)::|<?(core|std|alloc)::[^`]*$)", kOrange},
        {"`.*::|::[^`]*$", kAqua}}},
      {"wakeup", "blue", kAqua},
      {"yellow", "grey", kYellow},
  };
  return kSchemes;
}

std::size_t scheme_index(std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(schemes(), name, &Scheme::name) - schemes().begin());
}

// Of the first three bytes after any "module`", each weighing less than the one before.
float leading_bytes_hash(std::string_view name) {
  if (const std::size_t tick = name.find('`', 1); tick != std::string_view::npos)
    name.remove_prefix(tick + 1);
  float sum = 0;
  float ceiling = 1;
  float weight = 1;
  for (unsigned place = 0; place < std::min<std::size_t>(name.size(), 3); ++place) {
    const unsigned residue = static_cast<unsigned char>(name[place]) % (10 + place);
    sum += static_cast<float>(residue) / static_cast<float>(9 + place) * weight;
    ceiling += weight;
    weight *= 0.7F;
  }
  return 1 - sum / ceiling;
}

Shade shade_from_ends(std::string_view name) {
  const float backwards = leading_bytes_hash(std::string(name.rbegin(), name.rend()));
  return {leading_bytes_hash(name), backwards, backwards};
}

// FNV-1a of the name, and of the name with one and two zero bytes after it.
Shade shade_from_whole(std::string_view name) {
  constexpr std::uint64_t kPrime = 1099511628211;
  std::uint64_t hash = 14695981039346656037U;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  Shade shade{};
  for (float& part : shade) {
    part = static_cast<float>(std::ldexp(static_cast<double>(hash), -64));
    hash *= kPrime;
  }
  return shade;
}

}  // namespace

std::vector<std::string> classic_palette_names() {
  std::vector<std::string> names;
  for (const Scheme& scheme : schemes()) names.emplace_back(scheme.name);
  return names;
}

ClassicPalette::ClassicPalette(std::string_view name, Shading shading)
    : scheme_(scheme_index(name)), shading_(shading) {}

Colour ClassicPalette::colour_of(std::string_view frame) {
  const auto roll = [&] { return std::uniform_real_distribution<float>()(dice_); };
  const Shade shade = shading_ == Shading::name_ends    ? shade_from_ends(frame)
                      : shading_ == Shading::whole_name ? shade_from_whole(frame)
                                                        : Shade{roll(), roll(), roll()};
  const Scheme& scheme = schemes().at(scheme_);
  const auto rule =
      std::ranges::find_if(scheme.rules, [&](const HueRule& r) { return r.pattern.matches(frame); });
  const Hue& hue = rule == scheme.rules.end() ? scheme.otherwise : rule->hue;
  const auto level = [&](const Channel& channel) {
    return static_cast<std::uint8_t>(
        channel.least + static_cast<int>(static_cast<float>(channel.span) * shade[channel.source]));
  };
  return {level(hue.red), level(hue.green), level(hue.blue)};
}

std::optional<Gradient> parse_background(std::string_view text) {
  if (text == "yellow") return Gradient{{238, 238, 238}, {238, 238, 176}};
  if (text == "blue") return Gradient{{238, 238, 238}, {224, 224, 255}};
  if (text == "green") return Gradient{{238, 242, 238}, {224, 255, 224}};
  if (text == "grey") return Gradient{{248, 248, 248}, {232, 232, 232}};
  const std::optional<Colour> flat = parse_colour(text);
  return flat ? std::optional(Gradient{*flat, *flat}) : std::nullopt;
}

Gradient classic_background(std::string_view palette) {
  return parse_background(schemes().at(scheme_index(palette)).background).value();
}

Colour two_column_colour(std::int64_t change, std::int64_t greatest) {
  if (change == 0) return {250, 250, 250};
  const auto short_of_greatest = static_cast<long double>(greatest - std::min(std::abs(change), greatest));
  const auto pale =
      static_cast<std::uint8_t>(100 + 150 * short_of_greatest / static_cast<long double>(greatest));
  return change > 0 ? Colour{255, pale, pale} : Colour{pale, pale, 255};
}

Colour diffusion_colour(double share) {
  constexpr std::int64_t kSteps = 2000;
  return two_column_colour(static_cast<std::int64_t>(std::sqrt(share) * kSteps), kSteps);
}

std::optional<Colour> separator_colour(std::string_view frame) {
  if (frame == "-") return Colour{200, 200, 200};
  if (frame == "--") return Colour{160, 160, 160};
  return std::nullopt;
}

}  // namespace flamewright
