#include "analyzer/measure/run_profile.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "analyzer/model/importer.hpp"
#include "analyzer/query/waits.hpp"

namespace flamewright {
namespace {

// A thread that was blocked for this much of the run is idle, if others were at work.
constexpr double kIdleShare = 0.9;

// By node of the stack tree.
std::vector<bool> waits_for_own_kind(const Profile& profile) {
  constexpr std::array<std::string_view, 6> kJoins{"do_wait",      "wait_for_vfork_done",    "kernel_clone",
                                                   "pthread_join", "__pthread_clockjoin_ex", "thrd_join"};
  const StackTree& tree = profile.stacks();
  std::vector<bool> joins(tree.size());
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    joins[node] = joins[index_of(tree.parent(stack))] ||
                  std::ranges::find(kJoins, profile.function_name(tree.frame(stack))) != kJoins.end();
  }
  return joins;
}

std::vector<bool> rows_to_keep(const Profile& profile, const MeasuredCommand& command,
                               const ResourceUsage& usage) {
  const Waits waits(profile);
  const std::vector<bool> joins = waits_for_own_kind(profile);
  const auto thread_of = [&](std::size_t row) -> const Thread& {
    return profile.thread(profile.row_threads()[row]);
  };
  // A shell that stays may be running the user's own shell code.
  const bool became_other = std::ranges::any_of(profile.threads(), [&](const Thread& thread) {
    return thread.tid == command.shell() && profile.string(thread.name) != "sh";
  });
  std::vector<bool> kept(profile.row_count());
  absl::flat_hash_map<std::int32_t, std::int64_t> blocked;
  for (std::size_t row = 0; row < kept.size(); ++row) {
    const Thread& thread = thread_of(row);
    const bool our_shell =
        thread.pid == command.shell() && profile.string(thread.name) == "sh" && became_other;
    const bool join = waits.holds(row) && joins[index_of(profile.row_stacks()[row])];
    kept[row] = thread.pid != command.supervisor().pid() && !our_shell && !join;
    blocked[thread.tid] += waits.length(row);
  }
  const auto most_of_run = static_cast<std::int64_t>(kIdleShare * static_cast<double>(usage.elapsed));
  for (std::size_t row = 0; row < kept.size(); ++row) {
    const Thread& thread = thread_of(row);
    // When the whole command was blocked for as long, its main threads stand for that.
    const bool needed = thread.tid == thread.pid && usage.blocked_time > usage.elapsed / 2;
    if (waits.holds(row) && blocked[thread.tid] >= most_of_run && !needed) kept[row] = false;
  }
  return kept;
}

}  // namespace

ProfileBuilder profile_of_run(const Profile& recorded, const MeasuredCommand& command,
                              const MeasuredRun& run) {
  ProfileBuilder builder = ProfileBuilder::like(recorded, RowDetail::per_sample);
  ProfileImporter importer(recorded, builder);
  const std::vector<bool> kept = rows_to_keep(recorded, command, run.usage);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row]) importer.add_row(row, importer.stack(recorded.row_stacks()[row]));
  }

  Metadata& metadata = builder.metadata();
  metadata.command = command.text();
  metadata.usage = run.usage;
  // A run's cost is what it allocates. --metric chooses its leaks or its peak.
  if (const auto allocated = recorded.find_metric(kAllocSpaceMetric)) builder.set_default_metric(*allocated);
  metadata.usage->sampled = builder.peek().total(builder.peek().default_metric());
  if (metadata.mode == "off-cpu" || metadata.mode == "wall") {
    metadata.notes.push_back(
        {"idle-left-out",
         "Idle threads, and waits for child processes and for threads to end, are left out."});
  }
  if (run.stragglers)
    metadata.notes.push_back({"stragglers", "Processes that outlived the command were ended."});
  return builder;
}

}  // namespace flamewright
