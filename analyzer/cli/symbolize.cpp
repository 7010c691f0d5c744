#include <fmt/format.h>

#include <filesystem>

#include "analyzer/base/text.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/store/reading.hpp"
#include "analyzer/usecases/late_symbolization.hpp"

namespace flamewright {
namespace {

struct SymbolizeArguments {
  std::vector<std::string> paths;
  std::vector<std::string> symbols;
  std::string output;
  Selection selection{.show_interpreter = true};
};

// A name without an extension, or that ends in '/', is for a store.
bool names_directory(const std::string& output) {
  std::error_code absent;
  return output != "-" &&
         (!std::filesystem::path(output).has_extension() || std::filesystem::is_directory(output, absent));
}

void report_progress_made(const Profile& before, const Profile& after, const std::string& inputs,
                          Observer& observer) {
  const SymbolCoverage had = symbol_coverage(before);
  const SymbolCoverage has = symbol_coverage(after);
  fmt::print(stderr, "Of {} distinct {}, {} have a function (before: {}) and {} a line (before: {}).\n",
             with_commas(has.addresses), has.addresses == 1 ? "address" : "addresses",
             with_commas(has.with_function), with_commas(had.with_function), with_commas(has.with_line),
             with_commas(had.with_line));
  for (const Note& note : after.metadata().notes) {
    if (note.code == kMissingSymbolsNote || note.code == kMissingLinesNote)
      observer.warn({inputs, note.text});
  }
}

int run_symbolize(const SymbolizeArguments& arguments, Observer& observer) {
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  const bool to_store = are_slices(files) && names_directory(arguments.output);
  const std::string_view format =
      to_store || arguments.output == "-" ? "pprof" : format_for_path(arguments.output);
  std::optional<OutputFile> output;
  if (!to_store && output.emplace(arguments.output).is_terminal())
    throw Error({}, "pprof is binary, and standard output is a terminal", "Give -o FILE, or pipe it on.");
  LateSymbolizer symbolizer(arguments.symbols);

  // For a store, its sum has every address, so that each debug file is read once and not for each slice.
  const Profile before =
      arguments.selection
          .load(files, observer,
                {.detail = to_store ? RowDetail::summed : RowDetail::per_sample, .addresses = true})
          .profile;
  if (!before.has_addresses() && before.row_count() > 0) {
    throw Error(
        name_inputs(files), "holds no addresses, so there is nothing to look up",
        "Recordings have them since format 1.1, as have perf.data and most pprof files. Record again.");
  }
  const Profile after = symbolizer.symbolize(before);
  if (to_store) {
    symbolizer.write_store(files, arguments.selection, arguments.output, observer);
  } else {
    save_profile(after, format, *output);
    output->commit();
  }
  report_progress_made(before, after, name_inputs(files), observer);
  return kExitSuccess;
}

}  // namespace

Command symbolize_command() {
  const auto arguments = std::make_shared<SymbolizeArguments>();
  Command command{.name = "symbolize",
                  .summary = "Add functions, lines and inlined calls to a profile of stripped binaries",
                  .description =
                      "Files are matched by build id: in --symbols, in /usr/lib/debug, where they ran, and "
                      "on the servers\n"
                      "in DEBUGINFOD_URLS. A file of another build is never used.",
                  .examples = {"flamewright symbolize prod.pprof --symbols debug/ -o named.pprof",
                               "flamewright symbolize STORE --symbols debug/ -o named-store/"},
                  .run = [arguments](Observer& observer) { return run_symbolize(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles, directories of them, or a store; several are added up",
                 arguments->paths);
  command.option("--symbols", "DIR", "A debug file, or a directory to search for them; may be repeated",
                 arguments->symbols);
  command
      .option("-o,--output", "FILE", "Write here. For a store, a new directory keeps its slices apart",
              arguments->output)
      .required();
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
