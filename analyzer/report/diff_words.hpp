#pragma once

#include <string>
#include <vector>

#include "analyzer/report/diff_places.hpp"

// The sentences that every report says of a comparison, so that all say the same.
namespace flamewright {

inline constexpr std::string_view kDiffGraphKey =
    "Each frame has the width of its costlier side; + is new, − is gone.";

// "Regression", "No significant change"
std::string_view verdict_title(const Comparison& comparison);
std::string_view verdict_title(Verdict verdict);
// Its class in page.css.
std::string_view verdict_class(Verdict verdict);

// "parse is 4.7% slower (±0.2), 452 → 473 ms of CPU. Cause: longest_match, deflate.c:1240". `escape` is
// applied to the parts that may hold a unit or a metric's name from the profile.
std::string verdict_line(const Comparison& comparison, const QuoteName& quote = unquoted,
                         const QuoteName& escape = unquoted);

// What follows it, of those that apply: the gate or what could hide, unchanged machine code, and moved work.
// Nothing in them but the names needs escaping.
std::vector<std::string> verdict_details(const Comparison& comparison, const QuoteName& quote = unquoted);

// "CPU time: 452 → 473 ms, +4.7% (±0.2), significant. Elapsed time: ...", or empty.
std::string totals_sentence(const Comparison& comparison);

// How the sides were measured and made comparable, and what the percentages are of.
std::string method_sentence(const Comparison& comparison);
// What the marks of format_marked() mean.
std::string_view marks_sentence(const Comparison& comparison);

}  // namespace flamewright
