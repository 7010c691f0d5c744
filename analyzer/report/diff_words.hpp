#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"

// What every report says of a comparison, so that all say the same.
namespace flamewright {

inline constexpr std::string_view kDiffGraphKey = "Widths are of the costlier side; + is new, − is gone.";

// Makes a function's name fit the medium.
using QuoteName = std::function<std::string(std::string_view)>;

// "Regression", "No significant change"
std::string_view verdict_title(const Comparison& comparison);
// "validate_token (new) adds 3.6 points." Nothing in it but the names needs escaping.
std::string verdict_sentence(const Comparison& comparison, const QuoteName& quote);
// Both, as plain text.
std::string verdict_line(const Comparison& comparison);

// Each is empty when it does not apply.
std::string gate_sentence(const Comparison& comparison);
std::string whole_sentence(const Comparison& comparison);

// How the sides were made comparable, and what a point is.
std::string method_sentence(const Comparison& comparison);
// What the marks of format_change() mean.
std::string_view marks_sentence(const Comparison& comparison);

// "5 runs, 61,234 samples"
std::string describe_side(const SideSummary& side);
// "13.2 µs per request"
std::string describe_cost(const Comparison& comparison, const SideSummary& side, double cost);
// What its change comes to, as "+460 ns per request", and how much of it is its own. May be empty.
std::string cause_remark(const Comparison& comparison, const Cause& cause);

// Whether a graph marks a stack as new or removed. Rare ones come and go by chance, and are not worth a mark.
Presence marked_presence(const Change& change);

// "+3.6", "−0.25"
std::string format_points(double points);
// The same, marked by its evidence.
std::string format_change(const Change& change);
// "+3.2 to +4.0", or "unknown"
std::string format_interval(const Estimate& points);
// "1.2% → 3.4%"
std::string format_shares(const Change& change);

// Those that apply of "new", "gone", "moved", "self" and "kernel".
std::vector<std::string_view> tags_of(const NamedChange& row);
std::vector<std::string_view> tags_of(const Comparison& comparison, const Cause& cause);

struct ShownPath {
  const CallPath* path;
  std::string text;  // "main › … › handle › parse". It keeps the program's innermost function
};

// The cause's paths, shortened. Of those that then read alike, the first.
std::vector<ShownPath> shown_paths(const Cause& cause);

struct DiffSection {
  std::string_view title;
  std::string_view noun;  // the heading over the names
  std::vector<const NamedChange*> rows;
  std::size_t left_out = 0;
};

// The tables that follow the causes, none of them empty, with at most `limit` rows each.
std::vector<DiffSection> diff_sections(const Comparison& comparison, std::size_t limit);

}  // namespace flamewright
