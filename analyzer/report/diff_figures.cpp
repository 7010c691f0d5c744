#include "analyzer/report/diff_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/diff/gate.hpp"

namespace flamewright {
namespace {

// Smaller changes round to nothing.
constexpr double kLeastShownPercent = 0.005;
constexpr double kBytesPerMebibyte = 1 << 20;

int decimals_for(double percent) { return std::abs(percent) < 0.995 ? 2 : 1; }

std::string format_count(double count) {
  return count >= 100 && count < 1e18 ? with_commas(std::llround(count)) : fmt::format("{:.3g}", count);
}

bool is_timed(const SideSummary& side) { return side.metric.unit == kNanosecondsUnit; }

bool parts_are_times(const Comparison& comparison) {
  return comparison.basis != Basis::share && is_timed(comparison.base);
}

// Nothing for a run, which is what readers assume.
std::string per_basis(const Comparison& comparison) {
  const std::string noun = basis_noun(comparison);
  return noun == "run" ? "" : " per " + noun;
}

TotalRow cost_row(const Comparison& comparison, const Change& change) {
  const SideSummary& base = comparison.base;
  const double head = comparison.head.cost.value;
  const std::string per = per_basis(comparison);
  if (!is_timed(base)) {
    return {Criterion::total, "Total" + per,
            fmt::format("{} → {} {}", format_count(base.cost.value), format_count(head), base.metric.noun()),
            per, change};
  }
  const bool cpu = base.metric.name == "cpu";
  return {Criterion::total, (cpu ? "CPU time" : "Total") + per, format_durations(base.cost.value, head),
          (cpu ? " of CPU" : " of " + base.metric.name + " time") + per, change};
}

DiffSection section_of(std::string_view title, std::string_view noun, const std::vector<NamedChange>& rows,
                       const std::function<bool(const NamedChange&)>& wanted) {
  DiffSection section{title, noun};
  for (const NamedChange& row : rows) {
    if (wanted(row)) section.rows.push_back(&row);
  }
  return section;
}

// Rare stacks come and go by chance, and are not marked as new or gone.
Presence marked_presence(const Change& change) {
  return change.stands_out() || std::abs(change.percent.value) >= 1 ? change.presence() : Presence::both;
}

}  // namespace

std::string format_size(double percent) {
  return fmt::format("{:.{}f}%", std::abs(percent), decimals_for(percent));
}

std::string format_signed(double percent) {
  if (std::abs(percent) < kLeastShownPercent) return "0.00%";
  return (percent < 0 ? "−" : "+") + format_size(percent);
}

std::string format_marked(const Change& change) {
  constexpr std::array kMarks{" ", "?", "*"};
  return format_signed(change.percent.value) + kMarks.at(index_of(change.evidence));
}

std::string format_margin(const Estimate& percent) {
  if (!std::isfinite(percent.margin())) return {};
  return fmt::format(" (±{:.{}f})", percent.margin(),
                     decimals_for(std::max(std::abs(percent.value), percent.margin())));
}

std::string format_interval(const Estimate& percent) {
  if (!std::isfinite(percent.margin())) return "unknown";
  return fmt::format("{} to {}", format_signed(percent.low), format_signed(percent.high));
}

std::string_view describe_evidence(const Change& change) {
  return change.stands_out() ? name_of(change.evidence) : "may be noise";
}

std::string format_durations(double base_nanos, double head_nanos) {
  std::string base = base_nanos == 0 ? "0" : format_duration(base_nanos);
  const std::string head = head_nanos == 0 ? "0" : format_duration(head_nanos);
  if (const std::size_t unit = base.find(' '); unit != std::string::npos && head.ends_with(base.substr(unit)))
    base.resize(unit);
  return fmt::format("{} → {}", base, head);
}

double percent_before(const Change& change) { return 100 * change.base_share; }

double percent_after(const Change& change) {
  return change.head_share == 0 ? 0 : std::max(0.0, percent_before(change) + change.percent.value);
}

std::string format_part(const Comparison& comparison, double percent) {
  if (percent == 0) return "0";
  return parts_are_times(comparison) ? format_duration(percent / 100 * comparison.base.cost.value)
                                     : format_size(percent);
}

std::string format_before_after(const Comparison& comparison, const Change& change) {
  const double before = percent_before(change), after = percent_after(change);
  const double nanos = comparison.base.cost.value / 100;
  if (parts_are_times(comparison)) return format_durations(before * nanos, after * nanos);
  return fmt::format("{} → {}", format_part(comparison, before), format_part(comparison, after));
}

std::string basis_noun(const Comparison& comparison) {
  if (comparison.basis == Basis::second) return "second";
  if (comparison.basis != Basis::work) return "run";
  return comparison.base.metadata.work_unit.empty() ? "unit of work" : comparison.base.metadata.work_unit;
}

std::string describe_side(const SideSummary& side) {
  const std::string runs = counted(static_cast<std::int64_t>(side.runs.size()), "run");
  return side.samples ? fmt::format("{}, {}", runs, counted(*side.samples, "sample")) : runs;
}

std::string describe_cost(const Comparison& comparison, const SideSummary& side) {
  const double cost = side.cost.value;
  return fmt::format(
      "{} per {}",
      is_timed(side) ? format_duration(cost) : format_count(cost) + " " + std::string(side.metric.noun()),
      basis_noun(comparison));
}

std::vector<TotalRow> total_rows(const Comparison& comparison) {
  const Totals& totals = comparison.totals;
  std::vector<TotalRow> rows;
  if (totals.cost) rows.push_back(cost_row(comparison, *totals.cost));
  if (const auto& elapsed = totals.elapsed) {
    const std::string per = per_basis(comparison);
    rows.push_back({Criterion::elapsed, "Elapsed time" + per,
                    format_durations(elapsed->base.value, elapsed->head.value), " elapsed" + per,
                    elapsed->change});
  }
  if (only_blocked_time_grew(totals)) {
    const std::string per = per_basis(comparison);
    rows.push_back({Criterion::blocked, "Blocked time" + per,
                    format_durations(totals.blocked->base.value, totals.blocked->head.value),
                    " blocked" + per, totals.blocked->change});
  }
  if (const auto& memory = totals.peak_memory) {
    rows.push_back({Criterion::peak_memory, "Peak memory",
                    fmt::format("{:.1f} → {:.1f} MiB", memory->base.value / kBytesPerMebibyte,
                                memory->head.value / kBytesPerMebibyte),
                    " at its peak", memory->change});
  }
  return rows;
}

BoxPaint paint_change(const Change& change, FrameKind kind) {
  BoxPaint paint{change_colour(change.percent.value / 100, change.stands_out())};
  if (kind == FrameKind::kernel) paint.underline = kKernelUnderline;
  if (marked_presence(change) == Presence::added) paint.mark = "+";
  if (marked_presence(change) == Presence::removed) paint.mark = "−";
  return paint;
}

std::vector<std::string_view> tags_of(const NamedChange& row) {
  std::vector<std::string_view> tags;
  if (row.total.presence() != Presence::both) tags.push_back(name_of(row.total.presence()));
  if (!row.former_name.empty()) tags.push_back(name_of(Role::renamed));
  if (row.kind != FrameKind::user && row.name != kind_name(row.kind)) tags.push_back(kind_name(row.kind));
  return tags;
}

std::vector<std::string_view> tags_of(const Comparison& comparison, const Cause& cause) {
  std::vector<std::string_view> tags = tags_of(comparison.functions[cause.function]);
  if (cause.in_self) tags.emplace_back("self");
  return tags;
}

std::vector<CauseSection> cause_sections(const Comparison& comparison) {
  std::vector<CauseSection> sections{{"Causes", Role::cause},
                                     {"Changes that others make up for", Role::offset}};
  for (CauseSection& section : sections)
    section.causes = std::ranges::equal_range(comparison.causes, section.role, {}, &Cause::role);
  std::erase_if(sections, [](const CauseSection& section) { return section.causes.empty(); });
  return sections;
}

std::vector<DiffSection> diff_sections(const Comparison& comparison, std::size_t limit) {
  const auto changed = [](const Change& change) {
    return std::abs(change.percent.value) >= kLeastShownPercent;
  };
  const auto came_or_went = [](const NamedChange& row) {
    return marked_presence(row.total) != Presence::both;
  };
  const auto any_change = [&](const NamedChange& row) { return changed(row.self) || changed(row.total); };
  std::vector<DiffSection> sections{
      section_of("New and gone", "Function", comparison.functions, came_or_went),
      section_of("Largest changes in self cost", "Function", comparison.functions,
                 [&](const NamedChange& row) { return changed(row.self) && !came_or_went(row); }),
      section_of("User and kernel", "Space", comparison.spaces, any_change),
      section_of("Modules", "Module", comparison.modules, any_change)};
  std::ranges::stable_sort(sections[1].rows, {}, [](const NamedChange* row) {
    return std::pair(!row->self.stands_out(), -std::abs(row->self.percent.value));
  });
  for (DiffSection& section : sections) {
    section.left_out = section.rows.size() - std::min(limit, section.rows.size());
    section.rows.resize(section.rows.size() - section.left_out);
  }
  std::erase_if(sections, [](const DiffSection& section) { return section.rows.empty(); });
  return sections;
}

}  // namespace flamewright
