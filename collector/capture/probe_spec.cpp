#include "collector/capture/probe_spec.hpp"

#include <algorithm>
#include <array>

#include "analyzer/base/error.hpp"

namespace flamewright {

bool is_probe(const std::string& event) {
  return std::ranges::any_of(std::array{"uprobe:", "usdt:", "kprobe:", "tracepoint:"},
                             [&](const char* prefix) { return event.starts_with(prefix); });
}

// Only these two endings are looked for, since a C++ name may hold commas.
ProbeSpec parse_probe(const std::string& event) {
  constexpr std::string_view kTimed = ",timed", kWeight = ",weight=";
  ProbeSpec spec{
      .family = event.substr(0, event.find(':')), .probe = event, .timed = event.ends_with(kTimed)};
  if (spec.timed) spec.probe.resize(event.size() - kTimed.size());
  if (const std::size_t at = spec.probe.rfind(kWeight); at != std::string::npos) {
    spec.weight = spec.probe.substr(at + kWeight.size());
    spec.probe.resize(at);
    if (spec.timed || spec.probe.ends_with(kTimed))
      throw Error(event, "can't be both timed and weighted", "Give two events.");
    if (spec.weight.empty())
      throw Error(event, "names no weight", "Write weight=arg0, or a tracepoint's field.");
    if (spec.family == "usdt")
      throw Error(event, "a USDT probe can't be weighted", "Probe a function that takes the value.");
  }
  if (spec.timed && spec.family != "uprobe" && spec.family != "kprobe")
    throw Error(event, "only a function's calls can be timed", "Use a uprobe or a kprobe.");
  return spec;
}

}  // namespace flamewright
