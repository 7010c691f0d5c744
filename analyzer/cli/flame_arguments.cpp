#include "analyzer/cli/flame_arguments.hpp"

#include <fmt/format.h>

#include <cmath>

namespace flamewright {
namespace {

constexpr double kUsualFramesWidth = 1180;

void add_switch(Command& command, std::string names, std::string help, const std::function<void()>& act) {
  command.option(std::move(names), {}, std::move(help), [act](const std::string&) { act(); });
}

void add_pixels(Command& command, std::string name, std::string help, int& target) {
  const auto set = [&target](const std::string& text) {
    target = static_cast<int>(std::lround(parse_number(text, 1, 1000)));
  };
  command.option(std::move(name), "PIXELS", std::move(help), set).default_text = std::to_string(target);
}

Colour colour_from(const std::string& text) {
  if (const auto colour = parse_colour(text)) return *colour;
  throw Error({}, fmt::format("'{}' is not a colour", text), "Write it like '#3366cc', in quotes.");
}

void set_least_width(FlameArguments& arguments, std::string text) {
  if (text.ends_with("px")) {
    arguments.least_pixels = parse_number(text.substr(0, text.size() - 2), 0, 1e6);
    return;
  }
  if (text.ends_with('%')) text.pop_back();
  arguments.options.least_share = parse_number(text, 0, 100) / 100;
}

void add_content_options(Command& command, FlameArguments& arguments) {
  FlameOptions& options = arguments.options;
  command.current_group = "What is drawn";
  add_switch(command, "--reverse",
             "Merge stacks from their innermost frame, to show who calls the hot functions",
             [&] { options.direction = Direction::bottom_up; });
  command.flag("-i,--inverted", "Put the root at the top: an icicle graph", options.svg.inverted);
  command.flag("--flamechart", "Keep samples in order of time, and merge only neighbours", arguments.chart);
  command.option("--base", "FUNCTION", "Keep only stacks that hold this function, and start them there",
                 arguments.selection.filter.bases);
  command
      .option("--minwidth", "PERCENT", "Leave out narrower frames; or in pixels, like 0.5px",
              [&](const std::string& text) { set_least_width(arguments, text); })
      .default_text = fmt::format("{}", 100 * options.least_share);
  command.number("--total", "WEIGHT",
                 "The weight that the full width stands for, to draw graphs to one scale", arguments.total, 0,
                 9e18);
  command.number("--factor", "NUMBER", "Multiply the weights that are shown", options.factor, 0, 1e18);
  command.flag("--negate", "For two-column input, swap the signs and hues of changes", options.negate);
  add_switch(command, "--no-sort", "Ignored, for compatibility with Inferno; input need never be sorted",
             [] {});
}

void add_colour_options(Command& command, FlameArguments& arguments) {
  SvgOptions& svg = arguments.options.svg;
  command.current_group = "Colours";
  std::vector<std::string> palettes = classic_palette_names();
  palettes.insert(palettes.begin(), {"kind", "module"});
  command
      .option("-c,--color,--colors", "PALETTE",
              "Colour by kind (user blue, kernel red), by module, or as Inferno does", arguments.palette)
      .one_of(std::move(palettes));
  const auto shading = [&](std::string name, std::string help, Shading chosen) {
    add_switch(command, std::move(name), std::move(help), [&arguments, chosen] {
      if (arguments.shading.value_or(chosen) != chosen)
        throw Error({}, "--hash, --deterministic and --random each choose the shades", "Give one of them.");
      arguments.shading = chosen;
    });
  };
  shading("--hash", "In Inferno's palettes, shade by the ends of each name", Shading::name_ends);
  shading("--deterministic", "In Inferno's palettes, shade by a hash of the whole name", Shading::whole_name);
  shading("--random", "In Inferno's palettes, shade at random, which is their default", Shading::random);
  command.flag("--cp", "Keep each function's colour in ./palette.map, and use what is there",
               arguments.remember_colours);
  command.flag("--colordiffusion", "Colour wider frames redder", arguments.diffusion);
  command.option("--bgcolors", "COLOUR", "The background: yellow, blue, green, grey or #rrggbb",
                 [&](const std::string& text) {
                   arguments.background = parse_background(text);
                   if (!arguments.background) {
                     throw Error({}, fmt::format("'{}' is not a background", text),
                                 "Choose from: yellow, blue, green, grey, or a colour like '#ffffff'.");
                   }
                 });
  command.option("--uicolor", "#RRGGBB", "The colour of the title and the buttons",
                 [&](const std::string& text) { svg.text_colour = colour_from(text); });
  command
      .option("--search-color", "#RRGGBB", "The colour of frames that a search finds",
              [&](const std::string& text) { svg.match_colour = colour_from(text); })
      .default_text = svg.match_colour.hex();
  command.option("--stroke-color", "#RRGGBB", "Outline every frame in this colour, or none",
                 [&](const std::string& text) {
                   svg.outline = text == "none" ? std::nullopt : std::optional(colour_from(text));
                 });
}

void add_text_options(Command& command, FlameArguments& arguments) {
  SvgOptions& svg = arguments.options.svg;
  command.current_group = "Text";
  command.option("--title", "TEXT", "The heading", [&](const std::string& text) { arguments.title = text; });
  command.option("--subtitle", "TEXT", "A line under the heading", svg.subtitle);
  command.option("--notes", "TEXT", "Text to store in the SVG, which is not shown", svg.notes);
  command.option("--countname", "WORD", "What the weights count (default: what the profile says)",
                 arguments.options.count_name);
  command.option("--nametype", "TEXT", "Shown before the name of the frame under the pointer", svg.name_type);
  command.flag("--short-names", "Shorten C++ and Rust names in labels; tooltips keep them whole",
               arguments.options.short_names);
  add_switch(command, "--truncate-text-right", "Cut long labels at their end",
             [&] { svg.keep_label_ends = false; });
  command.flag("--truncate-text-left", "Cut long labels at their start", svg.keep_label_ends);
  command.option("--nameattr", "FILE", "Links, tooltips and attributes for chosen functions",
                 arguments.name_attributes);
  command.option("--encoding", "NAME", "The encoding of names in the input, when it is not UTF-8",
                 arguments.encoding);
}

void add_page_options(Command& command, SvgOptions& svg) {
  command.current_group = "The picture";
  command.option(
      "--width", "PIXELS", "A fixed width (default: 1200, and that of the window in a browser)",
      [&](const std::string& text) { svg.width = static_cast<int>(parse_integer(text, 21, 1'000'000)); });
  add_pixels(command, "--height", "The height of a frame", svg.frame_height);
  add_pixels(command, "--fontsize", "The size of text", svg.font_size);
  command.option("--fonttype", "FAMILY", "The font of all text", svg.font_family);
  command.number("--fontwidth", "SHARE", "A character's mean width, as a share of the font's size",
                 svg.font_width, 0.01, 100);
  command.flag("--pretty-xml", "Indent the XML", svg.indented);
  add_switch(command, "--no-javascript", "Leave out the script", [&] { svg.script = false; });
}

std::string usual_title(const FlameArguments& arguments) {
  if (arguments.chart) return "Flame Chart";
  return arguments.options.svg.inverted ? "Icicle Graph" : "Flame Graph";
}

}  // namespace

void FlameArguments::follow_inferno() {
  palette = "hot";
  options.arrangement = Arrangement::as_sorted_text;
  options.describe_run = false;
  options.svg.name_type = "Function:";
  options.svg.frame_height = 16;
  options.svg.keep_label_ends = true;
  options.svg.match_colour = {230, 0, 230};
}

void FlameArguments::add_options(Command& command) {
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 paths);
  command.option("-o,--output", "FILE", "Write here instead of to standard output", output);
  command.flag("-q,--quiet", "Print no warnings and no progress", quiet);
  command.flag("-v,--verbose", "Say what was read", verbose);
  add_content_options(command, *this);
  add_colour_options(command, *this);
  add_text_options(command, *this);
  add_page_options(command, options.svg);
  add_selection_flags(command, selection);
}

FlameOptions flame_options(const FlameArguments& arguments, const LoadedProfile& loaded) {
  FlameOptions options = arguments.options;
  options.svg.title = arguments.title.value_or(usual_title(arguments));
  options.by_module = arguments.palette == "module";
  if (loaded.differential) options.before = MetricId{};
  if (arguments.chart)
    options.arrangement = loaded.format == "folded" ? Arrangement::last_row_first : Arrangement::in_time;
  if (arguments.least_pixels)
    options.least_share =
        *arguments.least_pixels / (options.svg.width ? *options.svg.width - 20 : kUsualFramesWidth);
  const int scale = loaded.profile.metric(loaded.profile.default_metric()).scale;
  options.least_total = std::llround(std::min(9e18, arguments.total * std::pow(10.0, scale)));
  return options;
}

}  // namespace flamewright
