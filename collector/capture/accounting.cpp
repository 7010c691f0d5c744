#include "collector/capture/accounting.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {

Shortfalls Shortfalls::since(const Shortfalls& earlier) const {
  Shortfalls difference = *this;
  for (const auto field : {&Shortfalls::lost, &Shortfalls::lost_side_band, &Shortfalls::throttles,
                           &Shortfalls::invisible, &Shortfalls::thinned, &Shortfalls::late_probes,
                           &Shortfalls::counted_nanos, &Shortfalls::sampled_nanos}) {
    difference.*field -= earlier.*field;
  }
  return difference;
}

std::vector<std::string> explain(const Shortfalls& shortfalls, std::int64_t frequency_hz) {
  std::vector<std::string> notes;
  const auto note = [&notes](std::int64_t count, std::string_view noun, std::string_view sentence) {
    if (count > 0) notes.push_back(fmt::format(fmt::runtime(sentence), counted(count, noun)));
  };
  note(shortfalls.lost, "sample", "Lost {} to a full buffer. Raise --buffer, or lower -F.");
  note(shortfalls.lost_side_band, "record",
       "Lost {} of mappings, forks and names. Living processes were read again, but frames of short-lived "
       "ones may be missing or misnamed. Raise --buffer.");
  note(shortfalls.throttles, "time",
       "The kernel paused sampling {}, so busy threads weigh too little. Lower -F, or raise "
       "kernel.perf_event_max_sample_rate.");
  note(shortfalls.invisible, "sample",
       "Left out {} of processes outside the recorder's PID namespace. Record from the host to see them.");
  note(shortfalls.thinned, "sample",
       "Events came too fast to take each, so for {} the weight is an unbiased estimate. Raising -F takes "
       "more.");
  note(shortfalls.late_probes, "new program",
       "The probe was placed late in {}, whose first calls may be missing. With -a it is there from the "
       "start.");

  // A check that does not come down the same pipe as the samples.
  const std::int64_t period = kNanosPerSecond / frequency_hz;
  const std::int64_t unsampled =
      shortfalls.counted_nanos - shortfalls.sampled_nanos - shortfalls.lost * period;
  if (shortfalls.throttles == 0 && unsampled > 20 * period && unsampled > shortfalls.counted_nanos / 10) {
    notes.push_back(fmt::format(
        "Samples cover only {} of the {} of CPU time that the kernel counted. Each thread's last {} goes "
        "unsampled, which adds up when threads are many or short-lived: raise -F, or record their cgroup. "
        "A hypervisor that takes the CPU away has the same effect.",
        format_duration(static_cast<double>(shortfalls.sampled_nanos)),
        format_duration(static_cast<double>(shortfalls.counted_nanos)),
        format_duration(static_cast<double>(period))));
  }
  return notes;
}

}  // namespace flamewright
