#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flamewright {

// What became of every sample that a recorder was due.
struct SampleCounters {
  std::int64_t kept = 0;        // in the profile, the next two included
  std::int64_t truncated = 0;   // cut at the depth or copy limit, under kTruncatedMarker
  std::int64_t incomplete = 0;  // unwinding stopped short, under kIncompleteMarker
  std::int64_t lost = 0;        // taken, but not in the profile

  std::int64_t complete() const { return kept - truncated - incomplete; }
  double complete_share() const {
    return kept == 0 ? 0 : static_cast<double>(complete()) / static_cast<double>(kept);
  }
  bool operator==(const SampleCounters&) const = default;
};

// What one run of a command used, for its whole process tree. Times are in nanoseconds.
struct ResourceUsage {
  std::int64_t cpu_time = 0;       // as the kernel counted it, process exit included
  std::int64_t elapsed = 0;        // of an interleaved run, only its own turns
  std::int64_t blocked_time = 0;   // the part of `elapsed` in which no thread was runnable
  std::int64_t parallel_time = 0;  // and in which several were
  std::int64_t peak_memory = 0;    // the largest resident set of any one process, in bytes
  std::int64_t sampled = 0;        // the profile's total as recorded, which a later selection may have cut

  bool operator==(const ResourceUsage&) const = default;
};

// How the number of pairs is chosen, which decides the test that is valid for them.
enum class Look : std::uint8_t {
  fixed,    // it was set beforehand
  interim,  // more pairs follow unless the result decides the limit
  last,     // the time for that is used up
};

enum class Schedule : std::uint8_t {
  plain,        // one side at a time
  interleaved,  // both at once, in short turns
  fallback,     // plain, because turns would distort the command
};

// A run's place in a comparison that `compare` made.
struct Pairing {
  std::string experiment;  // random, and the same in all its runs
  std::int64_t pair = 0;   // from 1
  Schedule schedule = Schedule::plain;
  Look look = Look::fixed;  // at the result after this pair

  bool operator==(const Pairing&) const = default;
};

// Something that limits trust in a profile: missing symbols, a fallback, unread lines.
struct Note {
  std::string code;     // what kind it is, such as "lost-samples". Codes are stored in files
  std::string text;     // whole sentences
  std::string subject;  // what it is about, such as a module. Notes of one code and subject are alike
  std::optional<std::int64_t> samples;  // how many it affects

  bool operator==(const Note&) const = default;
};

// A later symbolization replaces the notes of these codes. Their subject is modules' paths, one to a line.
inline constexpr std::string_view kMissingSymbolsNote = "missing-symbols";
inline constexpr std::string_view kMissingLinesNote = "missing-lines";

// The metadata of a run. Whatever the input does not say stays empty or 0.
struct Metadata {
  std::string command;
  std::string host;
  std::string kernel;
  std::string cpu_model;
  std::string commit;
  std::string event;  // "cpu-clock", "page-faults", "uprobe:libc:malloc"
  std::string mode;   // "cpu", "off-cpu", "wall" or "heap"
  std::int64_t frequency_hz = 0;
  std::int64_t start_time = 0;  // nanoseconds since the Unix epoch; sample times count from here
  std::int64_t duration = 0;    // nanoseconds
  std::int64_t work_done = 0;   // requests or iterations
  std::string work_unit;        // what one of them is called: "request"
  std::optional<SampleCounters> counters;
  std::optional<ResourceUsage> usage;
  std::optional<Pairing> pairing;
  // By function: a hash of its machine code that does not depend on where the linker put it.
  std::map<std::string, std::string> code_digests;
  std::map<std::string, std::string> labels;  // service, container, the user's own
  std::vector<Note> notes;

  bool operator==(const Metadata&) const = default;
};

}  // namespace flamewright
