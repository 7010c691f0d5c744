#include "collector/cli/capture_flags.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <limits>

#include "collector/capture/sources/modes.hpp"

namespace flamewright {

void add_target_flags(Command& command, Targets& targets) {
  command.current_group = "Targets";
  const auto add_pids = [&targets](const std::string& list) {
    for (const absl::string_view pid : absl::StrSplit(list, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
      targets.pids.push_back(static_cast<std::int32_t>(
          parse_integer(std::string(pid), 1, std::numeric_limits<std::int32_t>::max())));
    }
  };
  command
      .option("-p,--pid", "PID", "Running processes, and those that they start: 40,41 or -p 40 -p 41",
              add_pids)
      .repeated();
  command.option("--name", "NAME", "Every process of this name, including those that start later",
                 targets.name);
  command.flag("--children", "With -p or --name: include child processes that are already running",
               targets.children);
  command.option("--cgroup", "DIR", "Everything in a cgroup and below it", targets.cgroup);
  command.flag("-a,--all", "The whole machine", targets.whole_machine);
}

int count_target_kinds(const Targets& targets) {
  return (targets.pids.empty() ? 0 : 1) + (targets.name.empty() ? 0 : 1) + (targets.cgroup.empty() ? 0 : 1) +
         (targets.whole_machine ? 1 : 0);
}

void add_capture_flags(Command& command, CaptureOptions& options) {
  command.current_group = "Sampling";
  command.integer("-F,--frequency", "HZ", "The sample rate, for each running thread", options.frequency_hz, 1,
                  100'000);
  std::vector<std::string> modes;
  for (const CaptureMode& mode : capture_modes()) modes.emplace_back(mode.name);
  command
      .option("--mode", "MODE", "What to measure: time running, time blocked, both, or memory", options.mode)
      .one_of(modes);
  command
      .option(
          "-e,--event", "EVENT",
          "What to sample, such as page-faults, uprobe:libc:write or tracepoint:GROUP:NAME; may be repeated",
          [&options](const std::string& event) { options.events.push_back(event); })
      .repeated()
      .default_text = "cpu-clock";
  command.flag("--wakers", "With --mode wall or off-cpu: add the stack that ended each wait", options.wakers);
  command
      .integer("--heap-interval", "BYTES",
               "With --mode heap: take at least one sample per this many bytes; 1 records every allocation",
               options.heap.interval, 1, 1 << 30)
      .default_text = "524288, or 8192 with probes";
  const auto set_unwind = [&options](const std::string& name) {
    options.unwind = name == "fp" ? UnwindMode::fp : UnwindMode::dwarf;
  };
  command.option("--unwind", "HOW", "Find callers by unwind tables, or by frame pointers alone", set_unwind)
      .one_of({"dwarf", "fp"})
      .default_text = "dwarf";
  command.integer("--max-depth", "FRAMES", "Deeper stacks are cut, and shown under [truncated]",
                  options.max_depth, 1, 100'000);
  command.integer("--max-stack", "KIB", "The most stack memory that one sample copies", options.max_stack_kib,
                  4, 2'048);
  command.integer("--buffer", "MIB", "The size of the sample buffer; by default it grows with -F",
                  options.buffer_mib, 1, 1'024);
  command.flag("--no-lines", "Leave out inlined calls, files and lines, which take time to look up",
               options.without_lines);
  command.flag("--no-runtimes", "Don't read Python, Java and JavaScript frames; perf maps are still used",
               options.without_runtimes);
  command.flag("--no-bpf", "Use plain perf events even where BPF is allowed", options.without_bpf);
}

void add_label_flag(Command& command, std::map<std::string, std::string>& labels) {
  const auto add_label = [&labels](const std::string& pair) {
    const std::size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos) throw Error({}, fmt::format("'{}' is not KEY=VALUE", pair));
    labels[pair.substr(0, sign)] = pair.substr(sign + 1);
  };
  command.option("--label", "KEY=VALUE", "Store a label of your own; may be repeated", add_label).repeated();
}

}  // namespace flamewright
