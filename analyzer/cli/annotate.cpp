#include "analyzer/annotate/annotated_source.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/console/terminal.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/report/annotate_report.hpp"

namespace flamewright {
namespace {

struct AnnotateArguments {
  std::string path;
  std::string function;
  std::string output;
  std::vector<std::string> symbols;
  std::string syntax = "att";
  bool json = false;
  AnnotateReportOptions report;
  Selection selection;
};

int run_annotate(AnnotateArguments& arguments, Observer& observer) {
  const std::vector<std::string> files = arguments.selection.files({arguments.path}, observer);
  refuse_to_overwrite(arguments.output, files);
  OutputFile output(arguments.output);
  arguments.report.width = terminal_columns(output.descriptor());
  const Profile profile = arguments.selection.load(files, observer, {.addresses = true}).profile;
  const WeightedStacks stacks(profile);
  const FunctionTable functions(profile, Grouping::function, unsymbolized_for(profile, arguments.function));
  const std::vector<Cost> costs = function_costs(stacks, functions);
  placing_errors(name_inputs(files), [&] {
    // By total, since a function whose callees are all inlined has no self cost.
    const FunctionId function = choose_function(arguments.function, functions, costs, true);
    const std::vector<std::string>& directories = arguments.report.source_directories;
    const AnnotateOptions options{arguments.symbols,
                                  arguments.syntax == "intel" ? Syntax::intel : Syntax::att};
    const bool is_script = has_only_source(function, profile, functions);
    const Annotation annotation = is_script ? Annotation{} : annotate(function, stacks, functions, options);
    const AnnotateReport report(profile, functions[function], costs[index_of(function)].total, annotation,
                                is_script ? list_source(function, stacks, functions, directories)
                                          : source_of(annotation, profile.metadata(), directories),
                                arguments.report);
    output.write(arguments.json ? report.json() : report.text());
  });
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command annotate_command() {
  const auto arguments = std::make_shared<AnnotateArguments>();
  Command command{
      .name = "annotate",
      .summary = "Show what each line and instruction of a function costs",
      .description =
          "The binary is found by its build id, and another build is refused. A sample can land just after\n"
          "the costly instruction. > marks the target of a jump. Python, Java and JavaScript get\n"
          "their source alone.",
      .examples = {"flamewright annotate app.pprof checksum",
                   "flamewright annotate app.pprof checksum --syntax intel --all"},
      .run = [arguments](Observer& observer) { return run_annotate(*arguments, observer); }};
  command
      .option("FILE", "FILE", "A recording, perf.data, a pprof file, a directory of them, or a store",
              arguments->path)
      .required();
  command
      .option("FUNCTION", "FUNCTION", "The function's name, or a pattern; the costliest match is taken",
              arguments->function)
      .required();
  command.option("--symbols", "DIR",
                 "Look for the binary and its debug file here, at any depth; may be repeated",
                 arguments->symbols);
  command.option("--source", "DIR", "Look for source files here; may be repeated",
                 arguments->report.source_directories);
  command.option("--syntax", "NAME", "The assembly syntax for x86-64", arguments->syntax)
      .one_of({"att", "intel"});
  command.flag("--all", "List a long function whole, not only the parts near samples", arguments->report.all);
  command.flag("--json", "Write JSON", arguments->json);
  command.option("-o,--output", "FILE", "Write here instead of to standard output", arguments->output);
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
