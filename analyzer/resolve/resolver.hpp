#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/kernel_names.hpp"

namespace flamewright {

enum class UnwindMode : std::uint8_t {
  dwarf,  // unwind tables over the copied stack, and frame pointers for code that has no tables
  fp,     // the sample's user_chain as it is
};

enum class StackQuality : std::uint8_t {
  whole,       // it reaches the thread's outermost frame
  truncated,   // cut by max_depth or by the size of the copy
  incomplete,  // the callers could not be found
};

struct ResolverOptions {
  UnwindMode unwind = UnwindMode::dwarf;
  std::size_t max_depth = 1024;  // user frames, inlined ones not counted
  // The kernel's limit on a call chain (perf_event_max_stack). A user_chain that reaches it is truncated.
  std::size_t chain_limit = 127;
  RowDetail detail = RowDetail::per_sample;
  // Whether pids are those of this machine's /proc, now. If not, files are found by path and build id only.
  bool live = true;
  // When not live: whether the recording kernel is the running one, and a moment that the recording ended
  // before, or 0. A file without a recorded build id that was written later is not used.
  bool same_kernel = true;
  std::int64_t recorded_before = 0;
  // Whether stacks that are not whole stand under a marker. If not, call chains are kept just as they came.
  bool mark_short_stacks = true;
  // Inlined calls, files and lines from DWARF. Without them naming takes less time and memory.
  bool source_lines = true;
  KernelNames* kernel_names = nullptr;  // must outlive the Resolver; without it kernel frames have no names
  std::string debug_folder = "/usr/lib/debug";
  std::string build_id_cache;  // a folder laid out as perf's ~/.debug
};

// A sample's thread and stack, not named yet. The ids mean something only to the Resolver, until finish().
struct UnwoundSample {
  ThreadId thread = ThreadId::none;
  StackId stack = StackId::root;
  StackQuality quality = StackQuality::whole;
};

// Turns raw events into profiles. Give it events in order of time, from one thread at a time.
// Samples are unwound to addresses at once; the slow work of naming waits for finish().
class Resolver {
 public:
  explicit Resolver(ResolverOptions options);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver();

  // Reads the mappings and thread names of a running process from /proc. False when they can't be read.
  // When live, a sample of a process that no event has told of does this by itself.
  bool seed_process(std::int32_t pid);

  void on_mapping(const MappingEvent& event);
  void on_fork(const ForkEvent& event);
  void on_name(const NameEvent& event);
  void on_exit(const ExitEvent& event);

  // As ProfileBuilder's. Metrics carry over into every later profile.
  MetricId add_metric(Metric metric);

  UnwoundSample unwind(const SampleEvent& sample);

  // As ProfileBuilder's. `samples` is how many the row stands for in the SampleAccount.
  void add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time = std::nullopt, std::int64_t samples = 1);

  // Names the rows added since the last call and starts afresh, keeping what it knows of living processes.
  // The result's facts hold the account (but for `lost`) and notes on missing names; the rest is the
  // caller's. Samples in `still_needed`, such as those of threads that are still blocked, are made valid
  // again.
  ProfileBuilder finish(std::span<UnwoundSample* const> still_needed = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace flamewright
