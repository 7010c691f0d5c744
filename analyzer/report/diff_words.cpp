#include "analyzer/report/diff_words.hpp"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/gate.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kSubjectCharacters = 40;
constexpr std::size_t kMostMovesNamed = 3;
// With no limit set, a report says what could hide in the noise from this many per cent.
constexpr double kNotableBound = 1;
// The first line names a second cause when the first has less than this of what they all explain.
constexpr double kMostOfTheCauses = 0.6;

// "old/bench -n 10" -> "bench -n 10"
std::string without_directories(const std::string& command) {
  // Profiles of format 1.0 have the shell that `compare` ran.
  std::vector<std::string> words =
      absl::StrSplit(absl::StripPrefix(command, "/bin/sh -c exec >/dev/null; "), ' ', absl::SkipEmpty());
  for (std::string& word : words) {
    const std::size_t slash = word.rfind('/');
    if (!word.starts_with('-') && slash != std::string::npos && slash + 1 < word.size())
      word.erase(0, slash + 1);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

class Headline {
 public:
  Headline(const Comparison& comparison, const QuoteName& quote, const QuoteName& escape)
      : comparison_(comparison), quote_(quote), escape_(escape), totals_(total_rows(comparison)) {}

  std::string text() const {
    const Metadata& head = comparison_.head.metadata;
    const auto label =
        head.labels.find(comparison_.design.suite_size > 0 ? kBenchmarkLabel : kTuningStepLabel);
    const std::string command =
        label != head.labels.end() ? label->second : without_directories(head.command);
    return (command.empty() ? "The head" : quote_(elide(printable(command), kSubjectCharacters))) + " " +
           predicate();
  }

 private:
  std::string predicate() const {
    const Verdict verdict = comparison_.verdict;
    if (verdict == Verdict::unchanged || verdict == Verdict::inconclusive) return no_change();
    const bool memory_failed = comparison_.gate && comparison_.gate->failed() &&
                               comparison_.gate->criterion == Criterion::peak_memory;
    if (memory_failed) return change_in(*row(Criterion::peak_memory)) + ".";
    const TotalRow *cost = row(Criterion::total), *elapsed = row(Criterion::elapsed);
    if (const TotalRow* blocked = row(Criterion::blocked)) return change_in(*blocked) + "." + wait_clause();
    if (waits_longer(comparison_.totals))
      return change_in(*elapsed) + (verdict == Verdict::mixed ? ", but uses less CPU." : ".") + wait_clause();
    if (verdict == Verdict::mixed) return mixed();
    for (const TotalRow* total : {cost, elapsed}) {
      if (total != nullptr && total->change.stands_out() &&
          (total->change.percent.value > 0) == (verdict == Verdict::regression))
        return change_in(*total) + "." + cause_clause();
    }
    const Estimate& explained = comparison_.explained;
    return fmt::format("{}{}, judged by its functions.{}", slower_or_faster(explained.value),
                       format_margin(explained), cause_clause());
  }

  const TotalRow* row(Criterion criterion) const {
    const auto found = std::ranges::find(totals_, criterion, &TotalRow::criterion);
    return found == totals_.end() ? nullptr : &*found;
  }

  // A cost for each second says how busy a program is, not how fast.
  std::string slower_or_faster(double percent, bool sure = true) const {
    if (comparison_.basis != Basis::second && comparison_.base.metric.name == "cpu")
      return fmt::format("{} {} {}", sure ? "is" : "may be", format_size(percent),
                         percent > 0 ? "slower" : "faster");
    return fmt::format("{} {} {}", sure ? "costs" : "may cost", format_size(percent),
                       percent > 0 ? "more" : "less");
  }

  std::string change_in(const TotalRow& total) const {
    const double percent = total.change.percent.value;
    std::string text = slower_or_faster(percent);
    if (total.criterion == Criterion::elapsed || total.criterion == Criterion::blocked)
      text = fmt::format("takes {} {}", format_size(percent), percent > 0 ? "longer" : "less time");
    if (total.criterion == Criterion::peak_memory)
      text = fmt::format("needs {} more memory", format_size(percent));
    return fmt::format("{}{}, {}", text, format_margin(total.change.percent),
                       escape_(total.values + total.suffix));
  }

  std::string cause_clause() const {
    const auto causes = std::ranges::equal_range(comparison_.causes, Role::cause, {}, &Cause::role);
    if (causes.empty()) return " No one function explains it.";
    const std::string first = locate_cause(comparison_, causes[0], quote_);
    if (!comparison_.change_of(causes[0]).significant()) return " Likely cause: " + first;
    if (causes.size() == 1 || causes[0].percent / comparison_.explained.value >= kMostOfTheCauses) {
      const std::optional<Change>& total = comparison_.totals.cost;
      const bool partly =
          total && total->significant() && causes[0].percent / total->percent.value < kMostOfTheCauses / 2;
      return (partly ? " Largest cause: " : " Cause: ") + first;
    }
    return fmt::format(" Causes: {}; {}{}", first, locate_cause(comparison_, causes[1], quote_),
                       causes.size() > 2 ? "; and more" : "");
  }

  std::string wait_clause() const {
    return comparison_.waits.empty() ? "" : " It waits in " + locate_wait(comparison_.waits[0], quote_);
  }

  std::string mixed() const {
    const auto largest = [&](double sign) {
      const Cause& cause = *std::ranges::max_element(comparison_.causes, {}, [&](const Cause& each) {
        return each.neutral() ? 0 : sign * each.percent;
      });
      return fmt::format("{} {} {}", quote_(brief_name(comparison_.functions[cause.function].name)),
                         sign > 0 ? "adds" : "saves", format_size(cause.percent));
    };
    return fmt::format("has losses and gains that cancel out: {} and {}.", largest(1), largest(-1));
  }

  std::string no_change() const {
    const TotalRow* cost = row(Criterion::total);
    const bool unsure = comparison_.verdict == Verdict::inconclusive;
    if (unsure && comparison_.single_runs()) {
      constexpr std::string_view kWhy = ", but one run a side can't tell change from noise.";
      const double percent = cost != nullptr && cost->change.stands_out() ? cost->change.percent.value
                                                                          : comparison_.explained.value;
      if (percent == 0) return fmt::format("shows no clear change{}", kWhy);
      return fmt::format("{}{}{}", slower_or_faster(percent, false), kWhy, cause_clause());
    }
    std::string text = "shows no significant change";
    if (cost != nullptr) {
      text += fmt::format(": {}{}, {}", format_signed(cost->change.percent.value),
                          format_margin(cost->change.percent), escape_(cost->values + cost->suffix));
    }
    return text + (unsure ? fmt::format(", but there are too few {}.",
                                        comparison_.samples_needed > 0 ? "samples" : "runs")
                          : ".");
  }

  const Comparison& comparison_;
  const QuoteName& quote_;
  const QuoteName& escape_;
  std::vector<TotalRow> totals_;
};

std::string_view way_to_decide(const Comparison& comparison) {
  if (comparison.design.schedule != Schedule::plain)
    return "More runs, or a longer --max-time, would tell more.";
  return comparison.design.paired ? "Add --interleave, which cancels most noise."
                                  : "'flamewright compare --interleave' cancels most noise.";
}

std::string gate_sentence(const Comparison& comparison, const Gate& gate) {
  constexpr std::array kOf{"", " in elapsed time", "", " in peak memory", " in elapsed time"};
  const std::string_view of = kOf.at(index_of(gate.criterion));
  if (gate.failed())
    return fmt::format("The gate failed: a regression of {}{} is above the limit of {:g}%.",
                       format_size(gate.worst), of, gate.limit);
  if (gate.outcome == Outcome::passed)
    return fmt::format("The gate passed: a regression above {:g}% is ruled out.", gate.limit);
  if (comparison.single_runs())
    return "The gate is undecided: one run a side rules nothing out, and fails it only with "
           "--gate-single-runs.";
  if (!comparison.totals.cost && comparison.explained.value > gate.limit)
    return "The gate is undecided: without a total, these shares could also come from a speed-up.";
  if (std::isfinite(gate.upper_bound)) {
    return fmt::format(
        "The gate is undecided: a regression of up to {}{} could hide in the noise, and the limit is {:g}%. "
        "{}",
        format_size(gate.upper_bound), of, gate.limit, way_to_decide(comparison));
  }
  if (gate.criterion == Criterion::peak_memory && !comparison.totals.peak_memory)
    return "The gate is undecided: these runs have no peak memory. 'flamewright compare' measures it.";
  if (comparison.totals.cost)
    return fmt::format("The gate is undecided: the runs are too few. {}", way_to_decide(comparison));
  return fmt::format(
      "The gate is undecided: no function shows a regression above {:g}%, but shares can't show a uniform "
      "slowdown of any size. 'flamewright compare --interleave' measures the total.",
      gate.limit);
}

std::string hidden_sentence(const Comparison& comparison) {
  const std::optional<Change>& total = comparison.totals.cost;
  if (!total || total->significant() || comparison.verdict == Verdict::regression ||
      !std::isfinite(total->percent.high) || total->percent.high < kNotableBound)
    return {};
  return fmt::format("A regression of up to {} could hide in the noise. {}", format_size(total->percent.high),
                     way_to_decide(comparison));
}

std::string machine_code_sentence(const Comparison& comparison, const QuoteName& quote) {
  if (comparison.causes.empty()) return {};
  const Cause& cause = comparison.causes[0];
  if (cause.role != Role::cause || cause.machine_code != MachineCode::same) return {};
  return fmt::format(
      "The machine code of {} is the same in both builds, so look for {} calls, other data, or a change in "
      "code layout.",
      quote(brief_name(comparison.functions[cause.function].name)), cause.percent > 0 ? "more" : "fewer");
}

std::string moves_sentence(const Comparison& comparison, const QuoteName& quote) {
  std::vector<std::string> moves;
  for (const Cause& cause : comparison.causes) {
    if (!cause.neutral()) continue;
    const NamedChange& function = comparison.functions[cause.function];
    const std::string name = quote(brief_name(function.name));
    if (cause.role == Role::renamed) {
      moves.push_back(fmt::format("{} was renamed to {}", quote(brief_name(function.former_name)), name));
    } else if (cause.role == Role::moved) {
      moves.push_back(fmt::format("work moved {} {}", cause.percent > 0 ? "to" : "from", name));
    } else {
      moves.push_back(
          fmt::format("{} was {}{}", name, name_of(cause.role), cause.role == Role::split ? " off" : ""));
    }
  }
  if (moves.empty()) return {};
  const std::size_t named = std::min(moves.size(), kMostMovesNamed);
  return fmt::format("Neither a loss nor a gain: {}{}.", fmt::join(std::span(moves).first(named), "; "),
                     moves.size() > named ? fmt::format("; and {} more", moves.size() - named) : "");
}

}  // namespace

std::string_view verdict_class(Verdict verdict) {
  if (verdict == Verdict::unchanged) return "";
  if (verdict == Verdict::improvement) return "good";
  return verdict == Verdict::regression ? "bad" : "unsure";
}

std::string_view verdict_title(const Comparison& comparison) { return verdict_title(comparison.verdict); }

std::string_view verdict_title(Verdict verdict) {
  constexpr std::array kTitles{"No significant change", "Improvement", "Regression", "Mixed", "Inconclusive"};
  return kTitles.at(index_of(verdict));
}

std::string verdict_line(const Comparison& comparison, const QuoteName& quote, const QuoteName& escape) {
  return Headline(comparison, quote, escape).text();
}

std::vector<std::string> verdict_details(const Comparison& comparison, const QuoteName& quote) {
  std::vector<std::string> sentences{
      comparison.gate ? gate_sentence(comparison, *comparison.gate) : hidden_sentence(comparison),
      machine_code_sentence(comparison, quote), moves_sentence(comparison, quote)};
  std::erase(sentences, "");
  return sentences;
}

std::string totals_sentence(const Comparison& comparison) {
  std::vector<std::string> sentences;
  for (const TotalRow& row : total_rows(comparison)) {
    sentences.push_back(fmt::format("{}: {}, {}{}, {}.", row.label, row.values,
                                    format_signed(row.change.percent.value),
                                    format_margin(row.change.percent), describe_evidence(row.change)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string method_sentence(const Comparison& comparison) {
  std::string text = comparison.basis == Basis::share
                         ? "Shares of the total are compared, so a uniform slowdown would not show."
                         : fmt::format("Compared by cost per {}.", basis_noun(comparison));
  if (comparison.design.schedule == Schedule::interleaved) text += " The sides ran in short turns.";
  if (comparison.reference_share.value_or(1) < 0.9995) {
    text += fmt::format(" Functions are measured against the {} of the base that stayed the same.",
                        format_percent(*comparison.reference_share));
  } else if (comparison.functions_by_share && comparison.totals.cost) {
    text += " Functions are measured against each run's total, which cancels the machine's speed.";
  }
  return text + " Their percentages are of the base's total.";
}

std::string_view marks_sentence(const Comparison& comparison) {
  return comparison.single_runs() ? "? marks a change that is large, but unconfirmed."
                                  : "* marks a significant change. The others may be noise.";
}

}  // namespace flamewright
