#include "analyzer/measure/loop_profile.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/measure/distortion.hpp"
#include "analyzer/model/importer.hpp"

namespace flamewright {
namespace {

// By node of the stack tree.
std::vector<bool> under_loop(const Profile& profile, const TimedLoop& loop) {
  std::vector<bool> callers;
  for (const Frame& frame : profile.frames())
    callers.push_back(loop.runs_loop(profile.string(frame.function), profile.string(frame.file)));
  const StackTree& tree = profile.stacks();
  std::vector<bool> under(tree.size());
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    under[node] = under[index_of(tree.parent(stack))] || callers[index_of(tree.frame(stack))];
  }
  return under;
}

// Calibration and the benchmark's own set-up come first and have the same callers, so the loop is found by
// time: it ends with the last sample under the harness's caller, and is as long as the harness says.
std::vector<std::size_t> rows_of_loop(const Profile& profile, const std::vector<bool>& under,
                                      const Execution& execution) {
  const auto time_of = [&](std::size_t row) {
    return profile.metadata().start_time + profile.row_times()[row];
  };
  const auto is_under = [&](std::size_t row) { return under[index_of(profile.row_stacks()[row])]; };
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    if (time_of(row) >= execution.begin && time_of(row) <= execution.end) rows.push_back(row);
  }
  if (rows.empty()) return rows;
  const std::size_t last =
      std::ranges::max(rows, {}, [&](std::size_t row) { return std::pair(is_under(row), time_of(row)); });
  const std::optional<double>& elapsed = execution.timing.elapsed;
  std::erase_if(rows, [&](std::size_t row) {
    if (!elapsed) return is_under(last) && !is_under(row);
    return time_of(row) > time_of(last) || static_cast<double>(time_of(last) - time_of(row)) >= *elapsed;
  });
  return rows;
}

// Google Benchmark, which gives both times, counts only one thread's.
std::optional<double> whole_cpu_time(const Execution& execution) {
  return execution.run.mean_threads < 1.5 || !execution.timing.elapsed ? execution.timing.cpu_time
                                                                       : std::nullopt;
}

// The harness's wall clock ran on in the other side's turns. The samples tell this side's part of that time.
ResourceUsage usage_in_turns(const Execution& execution, std::int64_t sampled) {
  const auto cpu_time = std::max<std::int64_t>(1, std::llround(whole_cpu_time(execution).value_or(sampled)));
  return {.cpu_time = cpu_time, .elapsed = cpu_time, .peak_memory = execution.run.usage.peak_memory};
}

}  // namespace

ResourceUsage usage_of_loop(const Execution& execution) {
  const double elapsed = execution.timing.elapsed.value_or(0);
  const MeasuredRun& run = execution.run;
  const std::optional<double> cpu_time = whole_cpu_time(execution);
  ResourceUsage usage{.elapsed = std::llround(elapsed), .peak_memory = run.usage.peak_memory};
  if (waits_notably(run.usage)) {
    // The process may also have been blocked outside the loop.
    const double share =
        static_cast<double>(run.usage.blocked_time) /
        static_cast<double>(run.usage.blocked_time + std::min(run.usage.cpu_time, usage.elapsed));
    usage.blocked_time = std::llround(std::max(0.0, cpu_time ? elapsed - *cpu_time : share * elapsed));
  }
  usage.cpu_time =
      std::max<std::int64_t>(1, cpu_time ? std::llround(*cpu_time) : usage.elapsed - usage.blocked_time);
  return usage;
}

ProfileBuilder profile_of_loops(const Profile& recorded, std::span<const Execution> executions,
                                const TimedLoop& loop) {
  ProfileBuilder builder = ProfileBuilder::like(recorded, RowDetail::per_sample);
  ProfileImporter importer(recorded, builder);
  const std::vector<bool> under = under_loop(recorded, loop);
  ResourceUsage sum;
  std::int64_t iterations = 0;
  for (const Execution& execution : executions) {
    std::int64_t sampled = 0;
    const std::vector<std::size_t> rows = rows_of_loop(recorded, under, execution);
    for (const std::size_t row : rows) {
      importer.add_row(row, importer.stack(recorded.row_stacks()[row]));
      sampled += recorded.row_values(recorded.default_metric())[row];
    }
    ResourceUsage usage = execution.in_turns ? usage_in_turns(execution, sampled) : usage_of_loop(execution);
    // On a busy machine the harness's clock also runs while the thread waits for a CPU. That shows as more
    // time than the samples can have missed, which is a period at each end.
    if (!whole_cpu_time(execution) && sampled > 0 &&
        usage.cpu_time > sampled + 2 * sampled / std::ssize(rows))
      usage.cpu_time = sampled;
    sum.sampled += sampled;
    for (const auto part : {&ResourceUsage::cpu_time, &ResourceUsage::elapsed, &ResourceUsage::blocked_time})
      sum.*part += usage.*part;
    sum.peak_memory = std::max(sum.peak_memory, usage.peak_memory);
    iterations += execution.timing.iterations;
  }
  Metadata& metadata = builder.metadata();
  metadata.usage = sum;
  metadata.work_done = iterations;
  metadata.work_unit = "iteration";
  metadata.notes.push_back(
      {"timed-loop",
       "A harness's benchmarks are compared by the times that it reports, and by the samples of its timed "
       "loop. Where a harness gives no CPU time, the time in which a thread was runnable is used, "
       "or the sampled time on a busy machine."});
  return builder;
}

}  // namespace flamewright
