#include <absl/strings/match.h>

#include "analyzer/cli/commands.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/query/homonyms.hpp"

namespace flamewright {
namespace {

struct ConvertArguments {
  std::vector<std::string> paths;
  std::string output;
  std::string format;
  Selection selection;
};

std::string chosen_format(const ConvertArguments& arguments) {
  if (!arguments.format.empty()) return arguments.format;
  if (absl::EndsWithIgnoreCase(arguments.output, ".svg")) return "svg";
  if (!arguments.output.empty() && arguments.output != "-")
    return std::string(format_for_path(arguments.output));
  throw Error({}, "no format was chosen",
              "Give --to folded, pprof, speedscope or svg, or a file name such as -o cpu.pprof.");
}

int run_convert(const ConvertArguments& arguments, Observer& observer) {
  const std::string format = chosen_format(arguments);
  if (format == "svg")
    return draw_flame_graph(arguments.paths, arguments.selection, arguments.output, observer);
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  OutputFile output(arguments.output);
  if (format == "pprof" && output.is_terminal()) {
    throw Error({}, "pprof is binary, and standard output is a terminal", "Give -o FILE, or pipe it on.");
  }
  const RowDetail detail = format == "folded" ? RowDetail::summed : RowDetail::per_sample;
  Selection selection = arguments.selection;
  // pprof marks the interpreter's frames, so they can still be folded away later.
  if (format == "pprof") selection.show_interpreter = true;
  const Profile profile =
      selection.load(files, observer, {.detail = detail, .addresses = format == "pprof"}).profile;
  // The other formats keep modules.
  if (const auto homonyms = format == "folded" ? homonym_warning(profile) : std::nullopt)
    observer.warn(*homonyms);
  save_profile(profile, format, output);
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command convert_command() {
  const auto arguments = std::make_shared<ConvertArguments>();
  Command command{
      .name = "convert",
      .summary = "Merge profiles and translate them to another format",
      .examples = {"flamewright convert perf.data -o cpu.pprof", "flamewright convert runs/ --to folded"},
      .run = [arguments](Observer& observer) { return run_convert(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 arguments->paths);
  command.option("-o,--output", "FILE", "Write here, in the format that the name's ending asks for",
                 arguments->output);
  std::vector<std::string> formats = writable_formats();
  formats.emplace_back("svg");
  command.option("--to", "FORMAT", "The format to write", arguments->format).one_of(std::move(formats));
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
