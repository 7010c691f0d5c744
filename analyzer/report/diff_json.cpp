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
          {"points", json_estimate(change.percent)},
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
                    {"former_name", json_text_or_null(row.former_name)},
                    {"self", json_change(row.self)},
                    {"total", json_change(row.total)}});
  }
  return list;
}

Json json_line(const SourceLine& source) { return source.line == 0 ? Json() : Json(source.line); }

Json json_causes(const Comparison& comparison, bool offsets) {
  Json list = Json::array();
  for (const Cause& cause : comparison.causes) {
    if ((cause.role == Role::offset) != offsets) continue;
    Json paths = Json::array();
    for (const CallPath& path : cause.paths)
      paths.push_back({{"frames", json_strings(path.names)}, {"points", path.percent}});
    const NamedChange& function = comparison.functions[cause.function];
    list.push_back({{"name", valid_utf8(function.name)},
                    {"kernel", function.kind == FrameKind::kernel},
                    {"cost", cause.in_self ? "self" : "total"},
                    {"points", cause.percent},
                    {"moved", cause.neutral()},
                    {"role", name_of(cause.role)},
                    {"file", json_text_or_null(cause.source.file)},
                    {"line", json_line(cause.source)},
                    {"machine_code", name_of(cause.machine_code)},
                    {"paths", paths}});
  }
  return list;
}

Json json_waits(const std::vector<Wait>& waits) {
  Json list = Json::array();
  for (const Wait& wait : waits) {
    list.push_back({{"name", valid_utf8(wait.function)},
                    {"file", json_text_or_null(wait.path.own_line.file)},
                    {"line", json_line(wait.path.own_line)},
                    {"base", wait.base_nanos},
                    {"head", wait.head_nanos},
                    {"frames", json_strings(wait.path.names)}});
  }
  return list;
}

Json json_total(const std::optional<Total>& total) {
  if (!total) return {};
  Json object = json_change(total->change);
  object["base"] = json_estimate(total->base);
  object["head"] = json_estimate(total->head);
  return object;
}

Json json_gate(const std::optional<Gate>& gate) {
  if (!gate) return {};
  return {{"limit", gate->limit},
          {"worst", gate->worst},
          {"failed", gate->failed()},
          {"outcome", name_of(gate->outcome)},
          {"criterion", name_of(gate->criterion)},
          {"upper_bound", gate->upper_bound}};
}

Json json_design(const Design& design) {
  return {{"paired", design.paired},
          {"interleaved", design.schedule == Schedule::interleaved},
          {"sequential", design.look != Look::fixed},
          {"exact", design.exact}};
}

Json json_side(const SideSummary& side) {
  return {{"runs", json_strings(side.runs)},
          {"samples", side.samples ? Json(*side.samples) : Json()},
          {"metric", valid_utf8(side.metric.name)},
          {"unit", valid_utf8(side.metric.unit)},
          {"cost", json_estimate(side.cost)},
          {"work_unit", json_text_or_null(side.metadata.work_unit)},
          {"command", json_text_or_null(side.metadata.command)},
          {"commit", json_text_or_null(side.metadata.commit)}};
}

}  // namespace

std::string diff_json(const Comparison& comparison) { return to_text(diff_document(comparison)); }

Json diff_document(const Comparison& comparison) {
  Json report{{"version", kDiffJsonVersion},
              {"verdict", name_of(comparison.verdict)},
              {"summary", verdict_line(comparison)},
              {"gate", json_gate(comparison.gate)},
              {"design", json_design(comparison.design)},
              {"basis", name_of(comparison.basis)},
              {"steady_share", comparison.reference_share ? Json(*comparison.reference_share) : Json()},
              {"samples_needed", comparison.samples_needed},
              {"warnings", json_strings(comparison.warnings)},
              {"base", json_side(comparison.base)},
              {"head", json_side(comparison.head)},
              {"whole", comparison.totals.cost ? json_change(*comparison.totals.cost) : Json()},
              {"elapsed", json_total(comparison.totals.elapsed)},
              {"blocked", json_total(comparison.totals.blocked)},
              {"peak_memory", json_total(comparison.totals.peak_memory)},
              {"causes", json_causes(comparison, false)},
              {"offsets", json_causes(comparison, true)},
              {"waits", json_waits(comparison.waits)},
              {"spaces", json_rows(comparison.spaces)},
              {"modules", json_rows(comparison.modules)}};
  report["functions"] = json_rows(comparison.functions);
  return report;
}

}  // namespace flamewright
