#include "analyzer/report/advice_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/wrap.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kWidestAdvice = 110;
constexpr std::size_t kAdviceLabelWidth = 12;

// The later lines of a bullet are indented.
std::vector<std::string> hanging_lines(const std::string& item, std::size_t width) {
  const std::size_t indent = item.starts_with("- ") ? 2 : 0;
  std::vector<std::string> lines = wrap_words(printable(item), width - indent);
  for (std::size_t line = 1; line < lines.size(); ++line) lines[line].insert(0, indent, ' ');
  return lines;
}

// Each item starts a line, and the label stands before the first.
std::string labelled(std::string_view label, const std::vector<std::string>& items, std::size_t width) {
  std::string text;
  for (const std::string& item : items) {
    for (const std::string& line : hanging_lines(item, width - kAdviceLabelWidth))
      text += fmt::format("   {:{}}{}\n", std::exchange(label, ""), kAdviceLabelWidth - 3, line);
  }
  return text;
}

// What a rule's shares are of: in JSON, and in words.
std::pair<const char*, const char*> whole_of(const Rule& rule) {
  if (rule.heap == HeapPattern::growth) return {"live_bytes", "live bytes"};
  if (rule.heap == HeapPattern::churn) return {"allocations", "allocations"};
  return rule.waiting ? std::pair("waiting", "waiting time") : std::pair("cpu", "CPU time");
}

std::string finding_text(const Finding& finding, std::size_t number, std::size_t width) {
  const Rule& rule = finding.rule;
  std::vector<std::string> evidence;
  evidence.reserve(finding.evidence.size());
  for (const CostSource& item : finding.evidence)
    evidence.push_back(
        fmt::format("{} {}{}", format_percent(item.share), item.function, item.kernel ? " [k]" : ""));
  std::vector<std::string> suggestions;
  suggestions.reserve(rule.suggestions.size());
  for (const std::string& suggestion : rule.suggestions) suggestions.push_back("- " + suggestion);
  return fmt::format("{}. {}: {} of {} [{}]\n", number, printable(rule.title), format_percent(finding.share),
                     whole_of(rule).second, printable(rule.name)) +
         labelled("Why", {rule.explanation}, width) + labelled("Evidence", evidence, width) +
         labelled("Set now", finding.settings, width) + labelled("Gain", {describe_gain(finding)}, width) +
         labelled("Try", suggestions, width) + labelled("Risk", {describe_risk(rule)}, width);
}

Json finding_json(const Finding& finding) {
  Json evidence = Json::array();
  for (const CostSource& item : finding.evidence)
    evidence.push_back({{"name", valid_utf8(item.function)}, {"kernel", item.kernel}, {"share", item.share}});
  const Rule& rule = finding.rule;
  return {{"rule", rule.name},
          {"title", rule.title},
          {"share", finding.share},
          {"share_of", whole_of(rule).first},
          {"minor", finding.is_minor()},
          {"most_throughput_gain", finding.most_throughput_gain()},
          {"spreads", rule.spreads},
          {"explanation", rule.explanation},
          {"evidence", std::move(evidence)},
          {"settings", finding.settings},
          {"try", rule.suggestions},
          {"risk", rule.risk},
          {"weakens_security", rule.weakens_security}};
}

}  // namespace

std::string describe_gain(const Finding& finding) {
  const std::string share = format_percent(finding.share);
  if (finding.rule.heap) return fmt::format("at most {} fewer {}", share, whole_of(finding.rule).second);
  if (finding.rule.waiting) return fmt::format("at most {} less waiting", share);
  const double gain = finding.most_throughput_gain();
  if (!std::isfinite(gain)) return fmt::format("at most {} less CPU", share);
  return fmt::format("at most {} less CPU, or {} more throughput{}", share, format_percent(gain),
                     finding.rule.spreads ? ", from these frames; other code may gain too" : "");
}

std::string describe_risk(const Rule& rule) {
  return rule.weakens_security ? "Turning the protection off weakens security. " + rule.risk : rule.risk;
}

std::string advice_text(const Advice& advice, std::size_t width) {
  width = width == 0 ? kWidestAdvice : std::clamp<std::size_t>(width, 40, kWidestAdvice);
  std::string text;
  for (std::size_t place = 0; place < advice.findings.size(); ++place) {
    if (advice.findings[place].is_minor() && (place == 0 || !advice.findings[place - 1].is_minor()))
      text += place == 0 ? "No known cost reaches 1%. These are smaller:\n\n" : "Under 1% each:\n\n";
    text += finding_text(advice.findings[place], place + 1, width) + "\n";
  }
  const char* const closing =
      advice.findings.empty()
          ? "No known cost was found. 'flamewright top' shows where the time goes."
          : "Findings may overlap. Change one thing, then measure it with 'flamewright diff'.";
  for (const std::string& line : wrap_words(closing, width)) text += line + "\n";
  for (const std::string& note : advice.notes) {
    for (const std::string& line : hanging_lines("- " + note, width)) text += line + "\n";
  }
  return text;
}

std::string advice_json(const Advice& advice) {
  Json findings = Json::array();
  for (const Finding& finding : advice.findings) findings.push_back(finding_json(finding));
  return to_text({{"version", 1}, {"findings", std::move(findings)}, {"notes", advice.notes}});
}

}  // namespace flamewright
