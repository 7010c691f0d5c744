#include "collector/capture/accounting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

// A check that does not depend on the way that samples travel.
std::optional<std::string> unsampled_time_note(const Shortfalls& shortfalls, std::int64_t period) {
  // The scheduler's count is read in clock ticks, and its split into user and system time is an estimate.
  const std::int64_t least = std::max(20 * period, kNanosPerSecond / 25);
  const std::int64_t counted = std::max(shortfalls.counted_nanos, shortfalls.scheduled_nanos);
  const std::int64_t unsampled = counted - shortfalls.sampled_nanos - shortfalls.lost * period;
  // Skipping makes the sampled time an estimate. A kept sample weighs at most 16 periods, so each skipped one
  // adds at most 16 squared periods to the variance. Three standard deviations are allowed for.
  const auto noise = static_cast<std::int64_t>(3 * std::sqrt(16 * shortfalls.skipped)) * period;
  if (unsampled <= std::max(least, counted / (shortfalls.user_only ? 4 : 10)) + noise) return std::nullopt;
  if (shortfalls.throttles > 0) return std::nullopt;  // which has a note of its own
  const std::string cause =
      shortfalls.by_thread
          ? fmt::format(
                "Sampling by thread misses process exit and each thread's last {}, "
                "which adds up when threads "
                "are many or short-lived: record their cgroup as root, or raise {}. A "
                "timer that can't keep up, "
                "or a hypervisor that takes the CPU away, has the same effect.",
                format_duration(static_cast<double>(period)), Setting::frequency)
          : fmt::format("The timer could not keep up, or a hypervisor took the CPU away. Lower {}.",
                        Setting::frequency);
  return fmt::format("Samples cover only {} of the {} of {}CPU time that the kernel counted. {}",
                     format_duration(static_cast<double>(shortfalls.sampled_nanos)),
                     format_duration(static_cast<double>(counted)), shortfalls.user_only ? "user " : "",
                     cause);
}

}  // namespace

Shortfalls Shortfalls::since(const Shortfalls& earlier) const {
  Shortfalls difference = *this;
  for (const auto field :
       {&Shortfalls::kept, &Shortfalls::lost, &Shortfalls::skipped, &Shortfalls::lost_side_band,
        &Shortfalls::missed_periods, &Shortfalls::throttles, &Shortfalls::invisible, &Shortfalls::thinned,
        &Shortfalls::late_probes, &Shortfalls::late_cpus, &Shortfalls::failed_cpus,
        &Shortfalls::cgroup_leavers, &Shortfalls::counted_nanos, &Shortfalls::scheduled_nanos,
        &Shortfalls::sampled_nanos}) {
    difference.*field -= earlier.*field;
  }
  return difference;
}

std::vector<Note> explain(const Shortfalls& shortfalls, std::int64_t frequency_hz) {
  std::vector<Note> notes;
  const auto note = [&notes](const char* code, std::int64_t count, std::string_view noun,
                             std::string_view sentence, auto... settings) {
    if (count > 0)
      notes.push_back({code, fmt::format(fmt::runtime(sentence), counted(count, noun), settings...)});
  };
  note("lost-samples", shortfalls.lost, "sample",
       "Lost {} to a full buffer. Deep stacks fill it fastest, so their share may be too low. Raise {}, or "
       "lower {}.",
       Setting::buffer, Setting::frequency);
  if (shortfalls.lost > 0) notes.back().samples = shortfalls.lost;
  note("skipped-samples", shortfalls.skipped, "sample",
       "Skipped {} at random while the buffer was filling. The others weigh more, so times and shares are "
       "unbiased estimates. Raise {}, or lower {}.",
       Setting::buffer, Setting::frequency);
  // A few are usual in a virtual machine.
  if (shortfalls.missed_periods > std::max<std::int64_t>(20, shortfalls.kept / 10)) {
    note("missed-periods", shortfalls.missed_periods, "period",
         "The timer missed {0}, so there are fewer samples than {1} asks for. Lower {1}.",
         Setting::frequency);
  }
  note("lost-side-band", shortfalls.lost_side_band, "record",
       "Lost {} of mappings, forks and names. Living processes were read again, but frames of short-lived "
       "ones may be missing or misnamed. Raise {}.",
       Setting::buffer);
  note("throttled", shortfalls.throttles, "time",
       "The kernel paused sampling {}, so busy threads weigh too little. Lower {}, or raise "
       "kernel.perf_event_max_sample_rate.",
       Setting::frequency);
  note("other-pid-namespace", shortfalls.invisible, "sample",
       "Left out {} of processes outside the recorder's PID namespace. Record from the host to see them.");
  note("thinned-events", shortfalls.thinned, "sample",
       "Events came too fast to keep them all and were subsampled, so for {} the weight is an unbiased "
       "estimate. Raise {} to keep more events.",
       Setting::frequency);
  note("late-probes", shortfalls.late_probes, "new program",
       "The probe was placed late in {}, whose first calls may be missing. With {} it is there from the "
       "start.",
       Setting::whole_machine);
  note("late-cpus", shortfalls.late_cpus, "CPU",
       "Sampling began up to a second late on {} that came online.");
  if (shortfalls.failed_cpus > 0)
    notes.push_back(
        {"unsampled-cpu", "A CPU that came online could not be sampled. Start the recording again."});
  note("left-cgroup", shortfalls.cgroup_leavers, "program",
       "Sampling had a gap of up to 100 ms in {} that left the command's cgroup. {} has no such gap.",
       Setting::no_cgroup);
  if (auto unsampled = unsampled_time_note(shortfalls, kNanosPerSecond / frequency_hz))
    notes.push_back({"unsampled-time", std::move(*unsampled)});
  return notes;
}

}  // namespace flamewright
