#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/flame_stylist.hpp"
#include "analyzer/query/homonyms.hpp"
#include "analyzer/query/summary.hpp"

namespace flamewright {
namespace {

Error nothing_to_draw(const FlameArguments& arguments, const std::vector<std::string>& files) {
  const std::string where = files.size() == 1 && files[0] != "-" ? files[0] : "";
  if (!arguments.selection.filter.bases.empty()) {
    return {where, "no sample holds the function given to --base",
            "Give its whole name, as 'flamewright top' lists it."};
  }
  return {where, "there are no samples to draw", "'flamewright info' shows what the input holds."};
}

int run_flame(const FlameArguments& arguments, Observer& observer) {
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  refuse_to_overwrite(arguments.output, {arguments.name_attributes});
  OutputFile output(arguments.output);
  FlameStylist stylist(arguments, observer);
  const LoadedProfile loaded = arguments.selection.load(
      files, observer, {.detail = arguments.chart ? RowDetail::per_sample : RowDetail::summed});
  const Profile& profile = loaded.profile;
  if (arguments.verbose) {
    fmt::print(stderr, "Read {}, as {}.\n", printable(describe_total(profile, profile.default_metric())),
               loaded.format);
  }
  const std::int64_t total = profile.total(profile.default_metric());
  if (total == 0) throw nothing_to_draw(arguments, files);
  if (const auto homonyms = homonym_warning(profile)) observer.warn(*homonyms);

  FlameOptions options = flame_options(arguments, loaded);
  if (arguments.total > 0 && options.least_total < total)
    observer.warn({"--total", "is less than the profile's own total, and is not used"});
  stylist.apply_to(options);
  write_flame_graph(profile, options, output);
  output.commit();
  stylist.save_colours();
  return kExitSuccess;
}

Command flame_command_with(const std::shared_ptr<FlameArguments>& arguments) {
  Command command{
      .name = "flame",
      .summary = "Draw a flame graph as SVG",
      .description =
          "Takes every flag of inferno-flamegraph and flamegraph.pl. Open the picture in a browser to "
          "zoom and search.",
      .examples = {"flamewright flame cpu.pprof -o cpu.svg",
                   "flamewright flame perf.data --reverse --inverted -o callers.svg",
                   "flamewright flame stacks.folded --colors java --title 'Checkout service' > java.svg"},
      .run = [arguments](Observer& observer) {
        MuteObserver mute;
        return run_flame(*arguments, arguments->quiet ? mute : observer);
      }};
  arguments->add_options(command);
  return command;
}

}  // namespace

Command flame_command() { return flame_command_with(std::make_shared<FlameArguments>()); }

Command inferno_flamegraph_command() {
  const auto arguments = std::make_shared<FlameArguments>();
  arguments->follow_inferno();
  Command command = flame_command_with(arguments);
  command.examples = {"inferno-flamegraph stacks.folded > flame.svg",
                      "perf script | inferno-collapse-perf | inferno-flamegraph --colors java > java.svg"};
  return command;
}

int draw_flame_graph(const std::vector<std::string>& paths, const Selection& selection,
                     const std::string& output, Observer& observer) {
  return run_flame({.paths = paths, .output = output, .selection = selection}, observer);
}

}  // namespace flamewright
