#include "collector/cli/record.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/subprocess.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"
#include "collector/capture/session.hpp"
#include "collector/cli/capture_flags.hpp"
#include "collector/cli/command_cgroup.hpp"
#include "collector/cli/event_lists.hpp"
#include "collector/cli/heap_launch.hpp"
#include "collector/cli/live_output.hpp"
#include "collector/cli/record_on_request.hpp"
#include "collector/cli/record_output.hpp"
#include "collector/cli/recorded_command.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kMostWork = std::numeric_limits<std::int64_t>::max();

struct RecordArguments {
  Targets targets;
  std::vector<std::string> command;
  CaptureOptions capture;
  std::int64_t duration = 0;
  std::vector<std::string> outputs;
  std::string live;
  Metadata metadata;  // what the user gives
  std::string work_file;
  std::int64_t ready_fd = 0;
  bool quiet = false;
  bool until_input_ends = false;
  bool without_cgroup = false;
  bool on_request = false;
  bool list_events = false;
  std::string list_probes;
  bool json = false;
};

void require_one_target(const RecordArguments& arguments) {
  const int kinds = count_target_kinds(arguments.targets) + (arguments.command.empty() ? 0 : 1);
  if (kinds == 1) return;
  throw Error({}, kinds == 0 ? "nothing to record" : "more than one kind of target was given",
              "Give one of: -- COMMAND, -p PID, --name NAME, --cgroup PATH or -a. -d sets how long.");
}

std::string describe_target(const RecordArguments& arguments) {
  const Targets& targets = arguments.targets;
  if (targets.whole_machine) return "the whole machine";
  if (!targets.cgroup.empty()) return "cgroup " + targets.cgroup;
  if (!targets.name.empty()) return fmt::format("processes named '{}'", targets.name);
  if (targets.pids.empty()) return fmt::to_string(fmt::join(arguments.command, " "));
  const std::string first = command_line_of(first_process(targets));
  return targets.pids.size() == 1 ? first : fmt::format("{} (and {} more)", first, targets.pids.size() - 1);
}

// The recorded programs, and whatever else the command line may mean as a file to read.
std::vector<std::string> files_in_use(const RecordArguments& arguments) {
  std::vector<std::string> files = arguments.command;
  if (!files.empty()) files.push_back(find_program(arguments.command.front()));
  for (const std::int32_t pid : named_processes(arguments.targets))
    files.push_back(fmt::format("/proc/{}/exe", pid));
  files.push_back(arguments.work_file);
  return files;
}

// Unlike fmt::print, never throws: a closed standard error must cost neither the profile nor the exit status.
void tell_user(const std::string& text) { std::fputs(text.c_str(), stderr); }

// Not for the command to inherit, or whoever reads the other end would wait for that too.
UniqueFd take_ready_descriptor(std::int64_t number) {
  if (number == 0) return {};
  if (::fcntl(static_cast<int>(number), F_SETFD, FD_CLOEXEC) != 0)
    throw system_error(errno, "--ready-fd", "is not open");
  return UniqueFd(static_cast<int>(number));
}

enum class Ending : std::uint8_t { targets_ended, time_up, signalled };

// Standard input, for us alone: a command that read from it would wait until the recording ends.
UniqueFd take_input() {
  UniqueFd input(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const UniqueFd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!input || ::dup2(nothing.get(), STDIN_FILENO) < 0)
    throw system_error(errno, "standard input", "cannot be watched");
  return input;
}

bool has_hung_up(const UniqueFd& input) {
  pollfd watched{input.get(), POLLRDHUP};
  return input && ::poll(&watched, 1, 0) > 0;
}

Ending sample_until_done(Session& session, RecordedCommand* command, SignalWatch& signals,
                         std::int64_t duration, const UniqueFd& input, std::optional<LiveOutput>& live,
                         Observer& observer) {
  const std::int64_t started = monotonic_now();
  const int signal_descriptor = signals.descriptor();
  for (;;) {
    if (const auto request = signals.next_stop()) {
      if (command != nullptr) command->pass_on(*request);
      return Ending::signalled;
    }
    if (command != nullptr ? command->has_ended() : !session.has_targets()) return Ending::targets_ended;
    const std::int64_t elapsed = monotonic_now() - started;
    if (duration != 0 && elapsed >= duration) return Ending::time_up;
    if (has_hung_up(input)) return Ending::time_up;
    // A command has the terminal to itself.
    if (command == nullptr && duration != 0) observer.progress("Recording", elapsed, duration);
    if (command == nullptr && duration == 0) observer.progress("Samples:", session.samples(), 0);
    session.wait(std::span(&signal_descriptor, 1), duration != 0 ? duration - elapsed : kNanosPerSecond);
    session.poll();
    if (live) live->update(session, observer);
    for (const Problem& warning : session.take_warnings()) observer.warn(warning);
  }
}

ProfileBuilder finish(Session& session, std::optional<LiveOutput>& live) {
  const UnsymbolizedProfile recorded = session.finish_unsymbolized();
  live.reset();  // waits for its thread, since only one may symbolize
  return recorded.symbolize();
}

// A bad file must not cost the profile.
void read_work_done(const std::string& path, Metadata& metadata, Observer& observer) {
  const AsUser user;
  try {
    metadata.work_done =
        parse_integer(std::string(absl::StripAsciiWhitespace(read_text_file(path))), 0, kMostWork);
  } catch (const Error&) {
    observer.warn({path, "does not hold a whole number, so the profile has no count of work",
                   "Have it written before the recording ends."});
  }
}

void add_users_metadata(const RecordArguments& arguments, Metadata& metadata) {
  metadata.command = arguments.metadata.command;
  metadata.commit = arguments.metadata.commit;
  metadata.labels = arguments.metadata.labels;
  metadata.work_done = arguments.metadata.work_done;
  metadata.work_unit = arguments.metadata.work_unit;
}

void explain_emptiness(Metadata& metadata) {
  metadata.notes.push_back(
      {"no-samples", metadata.mode == "cpu" && metadata.event == "cpu-clock"
                         ? "No samples: the target was idle or ended too soon. --mode wall shows waiting too."
                         : "No samples: what was asked for did not happen during the recording."});
}

int record(RecordArguments& arguments, Observer& observer) {
  require_one_target(arguments);
  if (arguments.outputs.empty()) arguments.outputs = {"flamewright.pprof"};
  UniqueFd ready = take_ready_descriptor(arguments.ready_fd);
  const UniqueFd input = arguments.until_input_ends ? take_input() : UniqueFd();
  RecordOutputs outputs(arguments.outputs, files_in_use(arguments));
  std::optional<LiveOutput> live;
  if (!arguments.live.empty())
    live.emplace(arguments.live, files_in_use(arguments), describe_target(arguments));
  const AsRoot root;
  arguments.metadata.command = describe_target(arguments);

  SignalWatch signals;
  std::optional<RecordedCommand> command;
  std::unique_ptr<CommandCgroup> cgroup;
  std::optional<HeapLaunch> heap;
  if (!arguments.command.empty()) {
    if (arguments.capture.mode == "heap") heap.emplace(arguments.command, arguments.capture.heap);
    const bool streams = std::ranges::any_of(arguments.outputs,
                                             [](auto& path) { return path == "-" || path == "/dev/stdout"; });
    arguments.targets.command_pid =
        command
            .emplace(arguments.command, heap ? heap->environment() : std::vector<std::string>(), streams,
                     signals)
            .pid();
    if (!arguments.without_cgroup) cgroup = CommandCgroup::create(command->pid());
    if (cgroup) arguments.targets.command_cgroup = cgroup->directory();
  }
  std::optional<Session> session(std::in_place, arguments.targets, arguments.capture);
  for (const Problem& fallback : session->fallbacks()) observer.warn(fallback);
  for (const Problem& warning : session->take_warnings()) observer.warn(warning);
  if (!arguments.targets.name.empty() && !session->has_targets()) {
    throw Error("--name " + arguments.targets.name, "no process of this name can be recorded",
                "Names are those that 'ps -e' shows. 'flamewright agent --name' waits for one to start.");
  }
  const bool left_out_children = session->leaves_out_children();
  if (session->follows_threads()) cgroup.reset();
  if (command) command->start();
  if (ready && ::write(ready.get(), "\n", 1) != 1)
    throw system_error(errno, "--ready-fd", "cannot be written");
  ready.reset();
  if (!command && !arguments.quiet) {
    tell_user(fmt::format("Recording {}. Ctrl-C stops and keeps the profile.\n",
                          elide(printable(arguments.metadata.command), 60)));
  }

  const Ending ending = sample_until_done(*session, command ? &*command : nullptr, signals,
                                          arguments.duration, input, live, observer);
  observer.progress("Recording", 1, 1);
  ProfileBuilder builder = finish(*session, live);
  if (command && ending == Ending::time_up) command->pass_on({.signal = SIGTERM});
  add_users_metadata(arguments, builder.metadata());
  if (builder.metadata().counters->kept == 0 && !left_out_children) explain_emptiness(builder.metadata());
  if (!arguments.work_file.empty()) read_work_done(arguments.work_file, builder.metadata(), observer);
  const Profile profile = std::move(builder).build();
  outputs.save(profile);
  if (!arguments.quiet) tell_user(recording_summary(profile, session->fallbacks().size(), arguments.outputs));
  session.reset();

  const int status = command ? command->wait(observer) : kExitSuccess;
  return ending == Ending::time_up && status == 128 + SIGTERM ? kExitSuccess : status;
}

int run_record(RecordArguments& arguments, Observer& observer) {
  if (arguments.list_events) {
    const AsRoot root;
    write_file("-", named_event_list(arguments.json));
  } else if (!arguments.list_probes.empty()) {
    const std::int32_t pid = first_process(arguments.targets);
    const AsRoot root(pid != 0);  // to look among the files of that process
    write_file("-", probe_list(arguments.list_probes, pid, arguments.json));
  } else if (arguments.on_request) {
    require_one_target(arguments);
    if (!arguments.command.empty() || !arguments.outputs.empty())
      throw Error("--on-request", "takes no COMMAND and no -o", "Give -p, --cgroup or -a.");
    record_on_request(arguments.targets, arguments.capture);
  } else {
    return record(arguments, observer);
  }
  return kExitSuccess;
}

void add_record_flags(Command& command, RecordArguments& arguments) {
  command
      .option("-o,--output", "FILE",
              "A .pprof, .folded, .json or .svg file, or - for pprof on standard output; may be repeated",
              arguments.outputs)
      .default_text = "flamewright.pprof";
  command.option("--live", "FILE", "Keep replacing this file with a preview of the profile so far",
                 arguments.live);
  command.duration("-d,--duration", "Stop after this long, and end COMMAND", arguments.duration);
  command.flag("--until-input-ends", "Stop when the pipe on standard input is closed, and end COMMAND",
               arguments.until_input_ends);
  command.flag("--on-request",
               "For each newline on standard input, write the samples since the previous one: a line with "
               "their size in bytes, then pprof",
               arguments.on_request);
  command
      .integer("--heap-channel", "ID",
               "With --on-request: the shared memory of targets that 'compare' has started",
               arguments.capture.heap.channel, 0, INT32_MAX)
      .default_text = "";
  command.flag("-q,--quiet", "Print only warnings and errors", arguments.quiet);
  command.integer("--ready-fd", "N", "Write one byte to this descriptor once sampling is live",
                  arguments.ready_fd, 1, 1 << 20);
  command.flag("--no-cgroup",
               "Don't give COMMAND a cgroup of its own. Process exits and short threads are then not sampled",
               arguments.without_cgroup);
  add_target_flags(command, arguments.targets);
  add_capture_flags(command, arguments.capture);

  command.current_group = "Metadata to store";
  command.integer("--work", "N", "Units of work done while recording, for costs per unit",
                  arguments.metadata.work_done, 0, kMostWork);
  command.option("--work-file", "FILE", "Read the units of work from this file when the recording ends",
                 arguments.work_file);
  command.option("--work-unit", "NAME", "What one unit is called, such as request",
                 arguments.metadata.work_unit);
  command.option("--commit", "ID", "The version of the code that ran", arguments.metadata.commit);
  add_label_flag(command, arguments.metadata.labels);

  command.current_group = "Finding events";
  command.flag("--list-events", "Show the named events, and which this machine has", arguments.list_events);
  command.option("--list-probes", "FILE", "Show the functions and USDT probes of a program or library",
                 arguments.list_probes);
  command.flag("--json", "Write those lists as JSON", arguments.json);
}

}  // namespace

Command record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  Command command{
      .name = "record",
      .summary = "Sample the stacks of a command, of processes, of a cgroup or of the machine",
      .description =
          "After --, the rest is a COMMAND to run and record; the exit status is then that of the command.\n"
          "Stacks are complete without frame pointers. Ctrl-C stops the recording and keeps the profile.",
      .examples = {"sudo flamewright record -o cpu.svg -- ./my-program its-arguments",
                   "sudo flamewright record --name nginx -d 5s -o nginx.pprof",
                   "sudo flamewright record --mode wall --cgroup system.slice/redis.service -d 5s",
                   "sudo flamewright record --mode heap -o heap.pprof -- ./my-program",
                   "sudo flamewright record --event uprobe:libc:malloc -- ./my-program"},
      .run = [arguments](Observer& observer) { return run_record(*arguments, observer); },
      .trailing_command = &arguments->command};
  add_record_flags(command, *arguments);
  return command;
}

}  // namespace flamewright
