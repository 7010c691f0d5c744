#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"
#include "analyzer/render/palette.hpp"

// A comparison's numbers as text, and the rows of its tables, so that all reports show the same.
namespace flamewright {

// "4.7%", "0.25%"
std::string format_size(double percent);
// "+4.7%", "−0.25%"
std::string format_signed(double percent);
// The same, with "*" when it is significant, "?" when unconfirmed, and else a space.
std::string format_marked(const Change& change);
// " (±0.2)", or nothing when the interval is unbounded.
std::string format_margin(const Estimate& percent);
// "+3.2% to +4.0%", or "unknown"
std::string format_interval(const Estimate& percent);
// "significant", "unconfirmed" or "may be noise"
std::string_view describe_evidence(const Change& change);

// "452 → 473 ms"
std::string format_durations(double base_nanos, double head_nanos);
// A part of the total before and after: as time, or else in per cent of the base's total. Both are on the
// base's scale, so their difference is the change.
std::string format_before_after(const Comparison& comparison, const Change& change);
// One side of that.
std::string format_part(const Comparison& comparison, double percent);
double percent_before(const Change& change);
double percent_after(const Change& change);

// "run", "second", "request"
std::string basis_noun(const Comparison& comparison);
// "5 runs, 61,234 samples"
std::string describe_side(const SideSummary& side);
// "13.2 µs per request"
std::string describe_cost(const Comparison& comparison, const SideSummary& side);

struct TotalRow {
  Criterion criterion;
  std::string label;   // "CPU time"
  std::string values;  // "452 → 473 ms"
  std::string suffix;  // " of CPU per request", for a sentence without the label
  Change change;
};

// Those that were measured of the total, elapsed time and peak memory.
std::vector<TotalRow> total_rows(const Comparison& comparison);

// How a box of a differential graph shows its change, in SVG and in the viewer.
BoxPaint paint_change(const Change& change, FrameKind kind);

// Those that apply of "new", "gone", "renamed", "self" and "kernel".
std::vector<std::string_view> tags_of(const NamedChange& row);
std::vector<std::string_view> tags_of(const Comparison& comparison, const Cause& cause);

struct CauseSection {
  std::string_view title;
  Role role;
  std::span<const Cause> causes;
};

// The causes, then the changes that cancel out. Neither is empty.
std::vector<CauseSection> cause_sections(const Comparison& comparison);

struct DiffSection {
  std::string_view title;
  std::string_view noun;  // the heading over the names
  std::vector<const NamedChange*> rows;
  std::size_t left_out = 0;
};

// The tables that follow the causes, none of them empty, with at most `limit` rows each.
std::vector<DiffSection> diff_sections(const Comparison& comparison, std::size_t limit);

}  // namespace flamewright
