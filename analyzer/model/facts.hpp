#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace flamewright {

// What became of every sample that a recorder was due.
struct SampleAccount {
  std::int64_t kept = 0;        // in the profile, the next two included
  std::int64_t truncated = 0;   // cut at the depth or copy limit, under kTruncatedMarker
  std::int64_t incomplete = 0;  // unwinding stopped short, under kIncompleteMarker
  std::int64_t lost = 0;        // taken, but not in the profile

  std::int64_t whole() const { return kept - truncated - incomplete; }
  double whole_share() const {
    return kept == 0 ? 0 : static_cast<double>(whole()) / static_cast<double>(kept);
  }
  bool operator==(const SampleAccount&) const = default;
};

// The facts of a run. Whatever the input does not say stays empty or 0.
struct RunFacts {
  std::string command;
  std::string host;
  std::string kernel;
  std::string cpu_model;
  std::string commit;
  std::string event;  // "cpu-clock", "page-faults", "uprobe:libc:malloc"
  std::string mode;   // "cpu", "off-cpu" or "wall"
  std::int64_t frequency_hz = 0;
  std::int64_t start_time = 0;  // nanoseconds since the Unix epoch; sample times count from here
  std::int64_t duration = 0;    // nanoseconds
  std::int64_t work_done = 0;   // requests or iterations
  std::string work_unit;        // what one of them is called: "request"
  std::optional<SampleAccount> account;
  std::map<std::string, std::string> labels;  // service, container, the user's own
  // Whatever limits trust in the profile, in whole sentences: missing symbols, a fallback, unread lines.
  std::vector<std::string> notes;

  bool operator==(const RunFacts&) const = default;
};

// What notes that differ only in their figures, and so in their plurals, have in common.
std::string gist_of(std::string note);

}  // namespace flamewright
