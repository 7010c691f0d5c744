#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"

namespace flamewright {
namespace {

constexpr int kDiffJsonVersion = 1;

Json json_strings(const std::vector<std::string>& strings) {
  Json list = Json::array();
  for (const std::string& text : strings) list.push_back(valid_utf8(text));
  return list;
}

Json json_text_or_null(const std::string& text) { return text.empty() ? Json() : Json(valid_utf8(text)); }

// An end that is infinite is written as null.
Json json_estimate(const Estimate& estimate) {
  return {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

Json json_change(const Change& change) {
  return {{"base_share", change.base_share},
          {"head_share", change.head_share},
          {"points", json_estimate(change.points)},
          {"p_value", change.p_value},
          {"evidence", name_of(change.evidence)}};
}

Json json_rows(const std::vector<NamedChange>& rows) {
  Json list = Json::array();
  for (const NamedChange& row : rows) {
    list.push_back({{"name", valid_utf8(row.name)},
                    {"kernel", row.kind == FrameKind::kernel},
                    {"base_share", row.total.base_share},
                    {"head_share", row.total.head_share},
                    {"significant", row.significant()},
                    {"presence", name_of(row.total.presence())},
                    {"module", json_text_or_null(row.module)},
                    {"self", json_change(row.self)},
                    {"total", json_change(row.total)}});
  }
  return list;
}

Json json_causes(const Comparison& comparison) {
  Json list = Json::array();
  for (const Cause& cause : comparison.causes) {
    Json paths = Json::array();
    for (const CallPath& path : cause.paths)
      paths.push_back({{"frames", json_strings(path.names)}, {"points", path.points}});
    const NamedChange& function = comparison.functions[cause.function];
    list.push_back({{"name", valid_utf8(function.name)},
                    {"kernel", function.kind == FrameKind::kernel},
                    {"cost", cause.in_self ? "self" : "total"},
                    {"points", cause.points},
                    {"moved", cause.moved},
                    {"paths", paths}});
  }
  return list;
}

Json json_side(const SideSummary& side) {
  return {{"runs", json_strings(side.runs)},
          {"samples", side.samples ? Json(*side.samples) : Json()},
          {"metric", valid_utf8(side.metric.name)},
          {"unit", valid_utf8(side.metric.unit)},
          {"cost", json_estimate(side.cost)},
          {"work_unit", json_text_or_null(side.facts.work_unit)},
          {"command", json_text_or_null(side.facts.command)},
          {"commit", json_text_or_null(side.facts.commit)}};
}

}  // namespace

std::string diff_json(const Comparison& comparison) {
  const auto& gate = comparison.gate;
  Json report{{"version", kDiffJsonVersion},
              {"verdict", name_of(comparison.verdict)},
              {"summary", verdict_line(comparison)},
              {"gate", gate ? Json{{"limit", gate->limit}, {"worst", gate->worst}, {"failed", gate->failed}}
                            : Json()},
              {"basis", name_of(comparison.basis)},
              {"steady_share", comparison.steady_share ? Json(*comparison.steady_share) : Json()},
              {"samples_needed", comparison.samples_needed},
              {"warnings", json_strings(comparison.warnings)},
              {"base", json_side(comparison.base)},
              {"head", json_side(comparison.head)},
              {"whole", comparison.whole ? json_change(*comparison.whole) : Json()},
              {"causes", json_causes(comparison)},
              {"spaces", json_rows(comparison.spaces)},
              {"modules", json_rows(comparison.modules)}};
  report["functions"] = json_rows(comparison.functions);
  return to_text(report);
}

}  // namespace flamewright
