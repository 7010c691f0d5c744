#include "analyzer/report/diff_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kShortNameCharacters = 48;
// Smaller changes round to nothing.
constexpr double kLeastShownPoints = 0.005;
constexpr double kMostOfACause = 0.8;

std::string brief_name(std::string_view name) {
  return elide(printable(short_name(name)), kShortNameCharacters);
}

std::string unsigned_points(double points) {
  return fmt::format("{:.{}f}", std::abs(points), std::abs(points) < 0.995 ? 2 : 1);
}

const Cause* largest_cause(const Comparison& comparison, bool costs_more) {
  const auto found = std::ranges::find_if(comparison.causes, [&](const Cause& cause) {
    return !cause.moved && (cause.points > 0) == costs_more;
  });
  return found == comparison.causes.end() ? nullptr : &*found;
}

// For a cause in a library or the kernel: the program's one function that leads there, if there is one.
std::optional<std::string_view> own_caller(const Cause& cause) {
  std::optional<std::string_view> caller;
  double points = 0;
  for (const CallPath& path : cause.paths) {
    if (!path.own_code || *path.own_code + 1 == path.names.size()) return std::nullopt;
    if (!caller) caller = path.names[*path.own_code];
    if (caller == path.names[*path.own_code]) points += path.points;
  }
  return points / cause.points >= kMostOfACause ? caller : std::nullopt;
}

std::string describe_path(const CallPath& path) {
  constexpr std::size_t kOutermost = 2;
  constexpr std::size_t kInnermost = 4;
  const std::size_t depth = path.names.size();
  const bool own_is_far = path.own_code && *path.own_code + kInnermost < depth;
  const auto kept = [&](std::size_t at) {
    return at < (own_is_far ? 1 : kOutermost) || at + kInnermost >= depth || at == path.own_code;
  };
  std::vector<std::string> shown;
  for (std::size_t at = 0; at < depth; ++at) {
    if (kept(at) || (kept(at - 1) && kept(at + 1))) {
      shown.push_back(brief_name(path.names[at]));
    } else if (kept(at - 1)) {
      shown.emplace_back("…");
    }
  }
  return fmt::format("{}", fmt::join(shown, " › "));
}

std::string cause_clause(const Comparison& comparison, const Cause& cause, const QuoteName& quote) {
  const NamedChange& function = comparison.functions[cause.function];
  const Presence presence = function.total.presence();
  const auto caller = own_caller(cause);
  return fmt::format("{}{} {} {} points{}", quote(brief_name(function.name)),
                     presence == Presence::both ? "" : fmt::format(" ({})", name_of(presence)),
                     cause.points > 0 ? "adds" : "saves", unsigned_points(cause.points),
                     caller ? " under " + quote(brief_name(*caller)) : "");
}

// What stands out, in the order of the verdict.
std::vector<std::string> finding_clauses(const Comparison& comparison, const QuoteName& quote) {
  std::vector<std::string> clauses;
  if (comparison.whole && comparison.whole->stands_out()) {
    const double points = comparison.whole->points.value;
    clauses.push_back(fmt::format("the whole costs {}% {}{}", unsigned_points(points),
                                  points > 0 ? "more" : "less",
                                  comparison.causes.empty() ? ", and no one function explains it" : ""));
  }
  const Cause* loss = largest_cause(comparison, true);
  const Cause* gain = largest_cause(comparison, false);
  if (loss != nullptr && comparison.verdict != Verdict::improvement)
    clauses.push_back(cause_clause(comparison, *loss, quote));
  if (gain != nullptr && comparison.verdict != Verdict::regression)
    clauses.push_back(cause_clause(comparison, *gain, quote));
  return clauses;
}

std::string basis_noun(const Comparison& comparison) {
  if (comparison.basis == Basis::second) return "second";
  if (comparison.basis != Basis::work) return "run";
  return comparison.base.facts.work_unit.empty() ? "unit of work" : comparison.base.facts.work_unit;
}

DiffSection section_of(std::string_view title, std::string_view noun, const std::vector<NamedChange>& rows,
                       const std::function<bool(const NamedChange&)>& wanted) {
  DiffSection section{title, noun};
  for (const NamedChange& row : rows) {
    if (wanted(row)) section.rows.push_back(&row);
  }
  return section;
}

}  // namespace

std::string_view verdict_title(const Comparison& comparison) {
  constexpr std::array kTitles{"No significant change", "Improvement", "Regression", "Mixed", "Inconclusive"};
  return kTitles.at(index_of(comparison.verdict));
}

std::string verdict_sentence(const Comparison& comparison, const QuoteName& quote) {
  const std::string findings = fmt::format("{}", fmt::join(finding_clauses(comparison, quote), "; "));
  if (comparison.verdict == Verdict::inconclusive && comparison.single_runs())
    return findings + (findings.empty() ? "" : ", but ") + "one run a side can't tell change from noise.";
  if (!findings.empty()) return findings + ".";
  if (comparison.verdict == Verdict::inconclusive)
    return fmt::format("nothing stands out, but there are too few {}.",
                       comparison.samples_needed > 0 ? "samples" : "runs");
  if (!comparison.causes.empty()) return "some work moved to other functions, at no cost that stands out.";
  const bool differ = std::ranges::any_of(comparison.functions, [](const NamedChange& function) {
    return std::abs(function.self.points.value) > 1e-9;
  });
  return differ ? "every difference is within the noise between runs." : "the two sides are alike.";
}

std::string verdict_line(const Comparison& comparison) {
  return fmt::format("{}: {}", verdict_title(comparison),
                     verdict_sentence(comparison, [](std::string_view name) { return std::string(name); }));
}

std::string gate_sentence(const Comparison& comparison) {
  if (!comparison.gate) return {};
  const Gate& gate = *comparison.gate;
  if (gate.failed) {
    return fmt::format("The gate failed: a regression of {} points is above the limit of {:g}.",
                       unsigned_points(gate.worst), gate.limit);
  }
  if (comparison.single_runs() && comparison.verdict == Verdict::inconclusive)
    return "The gate passed: one run a side fails it only with --gate-single-runs.";
  return fmt::format("The gate passed: no significant regression is above the limit of {:g}.", gate.limit);
}

std::string whole_sentence(const Comparison& comparison) {
  if (!comparison.whole) return {};
  const Change& whole = *comparison.whole;
  const std::string interval =
      comparison.single_runs() ? "" : fmt::format(" ({})", format_interval(whole.points));
  return fmt::format("The whole went from {} to {}: {}%{}, {}.",
                     describe_cost(comparison, comparison.base, comparison.base.cost.value),
                     describe_cost(comparison, comparison.head, comparison.head.cost.value),
                     format_points(whole.points.value), interval,
                     comparison.single_runs() ? "with unknown noise"
                     : whole.significant()    ? "which is significant"
                                              : "within noise");
}

std::string method_sentence(const Comparison& comparison) {
  std::string text = comparison.basis == Basis::share
                         ? "Compared by share, which can't show everything slowing alike."
                         : fmt::format("Compared by cost per {}.", basis_noun(comparison));
  if (comparison.steady_share.value_or(1) < 0.9995) {
    text += fmt::format(" Functions are measured against the {} of the base that stayed the same.",
                        format_percent(*comparison.steady_share));
  }
  return text + " A point is 1% of the base's whole.";
}

std::string_view marks_sentence(const Comparison& comparison) {
  return comparison.single_runs() ? "? marks a change that is large, but unconfirmed."
                                  : "* marks a significant change. The others may be noise.";
}

std::string describe_side(const SideSummary& side) {
  const std::string runs = counted(static_cast<std::int64_t>(side.runs.size()), "run");
  return side.samples ? fmt::format("{}, {}", runs, counted(*side.samples, "sample")) : runs;
}

std::string describe_cost(const Comparison& comparison, const SideSummary& side, double cost) {
  const std::string number =
      cost >= 100 && cost < 1e18 ? with_commas(std::llround(cost)) : fmt::format("{:.3g}", cost);
  return fmt::format("{} per {}",
                     side.metric.unit == kNanosecondsUnit ? format_duration(cost)
                                                          : fmt::format("{} {}", number, side.metric.noun()),
                     basis_noun(comparison));
}

std::string cause_remark(const Comparison& comparison, const Cause& cause) {
  const double points = comparison.change_of(cause).points.value;
  std::vector<std::string> parts;
  if (comparison.basis != Basis::share) {
    parts.push_back(
        (points < 0 ? "−" : "+") +
        describe_cost(comparison, comparison.base, std::abs(points) / 100 * comparison.base.cost.value));
  }
  if (std::abs(points - cause.points) >= 0.05)
    parts.push_back(fmt::format("{} points beyond other causes", format_points(cause.points)));
  return fmt::format("{}", fmt::join(parts, "; "));
}

Presence marked_presence(const Change& change) {
  return change.stands_out() || std::abs(change.points.value) >= 1 ? change.presence() : Presence::both;
}

std::string format_points(double points) {
  if (std::abs(points) < kLeastShownPoints) return "0.00";
  return (points < 0 ? "−" : "+") + unsigned_points(points);
}

std::string format_change(const Change& change) {
  constexpr std::array kMarks{" ", "?", "*"};
  return format_points(change.points.value) + kMarks.at(index_of(change.evidence));
}

std::string format_interval(const Estimate& points) {
  if (!std::isfinite(points.margin())) return "unknown";
  return fmt::format("{} to {}", format_points(points.low), format_points(points.high));
}

std::string format_shares(const Change& change) {
  return fmt::format("{} → {}", format_percent(change.base_share), format_percent(change.head_share));
}

std::vector<std::string_view> tags_of(const NamedChange& row) {
  std::vector<std::string_view> tags;
  if (row.total.presence() != Presence::both) tags.push_back(name_of(row.total.presence()));
  if (row.kind != FrameKind::user && row.name != kind_name(row.kind)) tags.push_back(kind_name(row.kind));
  return tags;
}

std::vector<std::string_view> tags_of(const Comparison& comparison, const Cause& cause) {
  std::vector<std::string_view> tags = tags_of(comparison.functions[cause.function]);
  if (cause.moved) tags.emplace_back("moved");
  if (cause.in_self) tags.emplace_back("self");
  return tags;
}

std::vector<ShownPath> shown_paths(const Cause& cause) {
  std::vector<ShownPath> shown;
  for (const CallPath& path : cause.paths) {
    std::string text = describe_path(path);
    if (std::ranges::find(shown, text, &ShownPath::text) == shown.end())
      shown.push_back({&path, std::move(text)});
  }
  return shown;
}

std::vector<DiffSection> diff_sections(const Comparison& comparison, std::size_t limit) {
  const auto changed = [](const Change& change) {
    return std::abs(change.points.value) >= kLeastShownPoints;
  };
  // Rare functions come and go by chance.
  const auto came_or_went = [](const NamedChange& row) {
    return row.total.presence() != Presence::both &&
           (row.total.stands_out() || std::abs(row.total.points.value) >= 1);
  };
  const auto any_change = [&](const NamedChange& row) { return changed(row.self) || changed(row.total); };
  std::vector<DiffSection> sections{
      section_of("New and gone", "Function", comparison.functions, came_or_went),
      section_of("Largest changes in self cost", "Function", comparison.functions,
                 [&](const NamedChange& row) { return changed(row.self) && !came_or_went(row); }),
      section_of("User and kernel", "Space", comparison.spaces, any_change),
      section_of("Modules", "Module", comparison.modules, any_change)};
  std::ranges::stable_sort(sections[1].rows, {}, [](const NamedChange* row) {
    return std::pair(!row->self.stands_out(), -std::abs(row->self.points.value));
  });
  for (DiffSection& section : sections) {
    section.left_out = section.rows.size() - std::min(limit, section.rows.size());
    section.rows.resize(section.rows.size() - section.left_out);
  }
  std::erase_if(sections, [](const DiffSection& section) { return section.rows.empty(); });
  return sections;
}

}  // namespace flamewright
