#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/builder.hpp"
#include "analyzer/query/time_slice.hpp"

namespace flamewright {

enum class Space : std::uint8_t {
  both,
  user,    // kernel frames are hidden, so their cost falls to the user code that called them
  kernel,  // user frames are hidden, and samples with no kernel frame are left out
};

// Which samples and frames to keep. Strings are Patterns. A list is met when any of its entries is.
struct Filter {
  std::vector<std::string> focus;      // keep samples with a matching function
  std::vector<std::string> ignore;     // leave out samples with a matching function
  std::vector<std::string> hide;       // take matching frames out, keeping their samples
  std::vector<std::string> modules;    // keep samples with a frame in a matching module
  std::vector<std::string> threads;    // a name's pattern, or a tid
  std::vector<std::string> processes;  // a name's pattern, or a pid
  std::vector<std::string> excluded_threads;
  std::vector<std::string> excluded_processes;
  std::vector<std::string> labels;  // selectors, as rows_with_labels() takes them
  std::vector<std::string> excluded_labels;
  std::optional<TimeRange> time;  // from the start of the profile; the result starts with it
  Space space = Space::both;
  bool fold_recursion = false;    // a function that calls itself appears once
  bool fold_interpreter = false;  // its own frames are hidden, so their cost falls to the script that it ran
  bool merge_threads = false;     // stacks lose the thread's name
  std::string metric;             // becomes the default
  // Whole names, not patterns. Keep samples with one of these functions, and start their stacks at the
  // innermost.
  std::vector<std::string> bases;

  bool operator==(const Filter&) const = default;
};

bool has_interpreter_frames(const Profile& profile);
// For a picture or a format that can't fold them away later.
Profile fold_interpreter(Profile profile);

// Throws Error when the filter asks for what the profile does not hold: a metric, times, threads or a label.
// Filters stack by applying one to the result of another.
Profile apply_filter(const Profile& profile, const Filter& filter, RowDetail detail);

}  // namespace flamewright
