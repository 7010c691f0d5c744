#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "analyzer/base/error.hpp"
#include "analyzer/base/subprocess.hpp"
#include "collector/experiment/plan/knobs.hpp"

// What conditions are applied with.
namespace flamewright::lab {

// A step can't be set up on this machine. The place is the condition at fault, or "server".
class Unavailable : public Error {
 public:
  using Error::Error;
};

// Calls `apply` with the condition's value, if it has one. Any Error becomes an Unavailable that names it.
void if_set(const Knobs& knobs, const std::string& condition,
            const std::function<void(const std::string&)>& apply);

// The same for a condition that is true.
void if_true(const Knobs& knobs, const std::string& condition, const std::function<void()>& apply);

// A file of /proc or /sys, without its last newline. Empty when it can't be read.
std::string read_setting(const std::string& path);

// Throws Error.
void write_setting(const std::string& path, const std::string& value);

// Returns standard output. Throws Error with the tool's own words when it fails.
std::string run_tool(const Words& command, const SpawnOptions& options = {});

// The first group of the pattern's first match, in which ^ and $ match at each line. Empty without one.
std::string first_match(const std::string& text, const std::string& pattern);

// The end of a program's messages, on one line.
std::string last_words(const std::string& messages);

Words split_words(const std::string& text);

// The names in a folder, sorted. None when it can't be read.
Words names_in(const std::string& folder);

// Where a thread may run; 0 is this one.
std::vector<int> cpus_of(pid_t thread);

// The values of {cpus} and {half_cpus}.
Knobs cpu_counts();

// "0-2,5" -> {0, 1, 2, 5}. The halves are of the CPUs that the lab may use.
std::vector<int> parse_cpu_list(std::string_view text);

}  // namespace flamewright::lab
