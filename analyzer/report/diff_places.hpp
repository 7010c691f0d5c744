#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"

// Where in the code a change is: names, source lines and call paths, shortened for a report.
namespace flamewright {

// Makes text from a profile, such as a function's name, fit the medium.
using QuoteName = std::function<std::string(std::string_view)>;

inline std::string unquoted(std::string_view name) { return std::string(name); }

// Printable, without arguments, and cut to a part of a line.
std::string brief_name(std::string_view name);

// "deflate.c:1240", or empty.
std::string format_source(const SourceLine& source);

// "longest_match, deflate.c:1240". For a function of a library or the kernel, its caller in the program too.
std::string locate_cause(const Comparison& comparison, const Cause& cause, const QuoteName& quote);
std::string locate_wait(const Wait& wait, const QuoteName& quote);

// "main › … › handle › parse". It keeps the program's innermost function.
std::string describe_path(const CallPath& path);

struct ShownPath {
  const CallPath* path;
  std::string text;
  double percent;
};

// The cause's paths. Those that read alike when shortened are added up under the first.
std::vector<ShownPath> shown_paths(const Cause& cause);

}  // namespace flamewright
