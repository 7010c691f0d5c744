#include "analyzer/report/top_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/query/filter.hpp"
#include "analyzer/query/heap.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/query/summary.hpp"
#include "analyzer/report/metric_json.hpp"
#include "analyzer/report/waits_json.hpp"
#include "analyzer/report/waits_report.hpp"

namespace flamewright {
namespace {

constexpr int kTopJsonVersion = 1;

Json function_json(const Profile& profile, const Function& function) {
  Json entry{{"name", valid_utf8(function.name)}, {"kernel", function.kind == FrameKind::kernel}};
  if (function.module != ModuleId::none)
    entry["module"] = valid_utf8(profile.string(profile.module(function.module).path));
  if (function.file != StringId::empty) entry["file"] = valid_utf8(profile.string(function.file));
  if (function.line != 0) entry["line"] = function.line;
  return entry;
}

Json cost_json(const Profile& profile, const Function& function, const Cost& cost) {
  const Metric& metric = profile.metric(profile.default_metric());
  const std::int64_t total = profile.total(profile.default_metric());
  Json entry = function_json(profile, function);
  entry["self"] = value_json(cost.self, metric);
  entry["total"] = value_json(cost.total, metric);
  entry["self_share"] = share_of(cost.self, total);
  entry["total_share"] = share_of(cost.total, total);
  return entry;
}

Json caveats_json(const Profile& profile, Grouping grouping) {
  Json sentences = Json::array();
  for (const std::string& sentence : caveats(profile, summarise(profile), grouping))
    sentences.push_back(valid_utf8(sentence));
  return sentences;
}

// Of a recording: what it lost, and whatever else limits trust in the figures.
std::string footnotes(const Profile& profile, Grouping grouping) {
  if (!profile.metadata().counters) return {};
  std::string text;
  for (const std::string& sentence : caveats(profile, summarise(profile), grouping))
    text += fmt::format("- {}\n", printable(sentence));
  return text.empty() ? text : "\n" + text;
}

// With the profile's total above it, and what it leaves out below.
std::string framed_table(const Profile& profile, const TextTable& table, std::size_t available,
                         const TopOptions& options) {
  std::string text =
      printable(describe_total(profile, profile.default_metric())) + "\n\n" + table.render(options.width);
  if (const std::size_t more = available - options.shown(available); more > 0)
    text += fmt::format("… and {} more; -n 0 lists all\n", with_commas(static_cast<std::int64_t>(more)));
  return text + footnotes(profile, options.grouping);
}

std::string framed_json(const Profile& profile, Json entries, Grouping grouping) {
  Json document{{"version", kTopJsonVersion},
                {"metric", metric_json(profile, profile.default_metric())},
                {"functions", std::move(entries)},
                {"caveats", caveats_json(profile, grouping)}};
  if (const auto waits = summarise_waits(profile)) document["waiting"] = waits_json(*waits);
  return to_text(document);
}

}  // namespace

std::string groups_table(const Profile& profile, std::span<const SampleGroup> groups,
                         const std::string& heading, const TopOptions& options) {
  constexpr auto kRight = TextTable::Align::right;
  TextTable table({{"total%", kRight}, {"total", kRight}, {"pid", kRight}, {"tid", kRight}, {heading}});
  const auto id = [](std::int32_t number) { return number == 0 ? "" : std::to_string(number); };
  for (const SampleGroup& group : groups.first(options.shown(groups.size()))) {
    table.add_row({format_percent(share_of(group.weight, profile.total(profile.default_metric()))),
                   format_amount(group.weight, profile.metric(profile.default_metric())), id(group.pid),
                   id(group.tid), group.name.empty() ? "(none)" : group.name});
  }
  return framed_table(profile, table, groups.size(), options);
}

std::string groups_json(const Profile& profile, std::span<const SampleGroup> groups,
                        const TopOptions& options) {
  Json entries = Json::array();
  for (const SampleGroup& group : groups.first(options.shown(groups.size()))) {
    Json& entry =
        entries.emplace_back(cost_json(profile, {.name = group.name}, {group.weight, group.weight}));
    entry.erase("kernel");
    if (group.pid != 0) entry["pid"] = group.pid;
    if (group.tid != 0) entry["tid"] = group.tid;
  }
  return framed_json(profile, std::move(entries), options.grouping);
}

TopReport::TopReport(const Profile& profile, const TopOptions& options)
    : profile_(profile),
      options_(options),
      stacks_(profile),
      functions_(profile, options.grouping, options.unsymbolized),
      costs_(function_costs(stacks_, functions_)) {
  for (std::size_t index = 0; index < costs_.size(); ++index) {
    // A thread or a marker is listed only for samples that have no other frame, so that self adds up.
    const std::int64_t weight =
        is_code(functions_.all()[index].kind) ? costs_[index].total : costs_[index].self;
    if (weight > 0) ranked_.push_back(static_cast<FunctionId>(index));
  }
  std::ranges::stable_sort(ranked_, std::greater(),
                           [&](FunctionId id) { return rank_of(costs_[index_of(id)], options.by_total); });
}

std::string TopReport::label(FunctionId id) const {
  const Function& function = functions_[id];
  std::string text = options_.short_names ? short_name(function.name) : std::string(function.name);
  if (function.line != 0)
    text += fmt::format(" ({}:{})", module_basename(profile_.string(function.file)), function.line);
  return function.kind == FrameKind::kernel && options_.grouping != Grouping::module ? text + " [k]" : text;
}

std::string TopReport::module_of(FunctionId id) const {
  constexpr std::size_t kWidest = 24;
  if (options_.grouping == Grouping::module) return {};
  return elide(printable(module_basename(profile_.string(profile_.module(functions_[id].module).path))),
               kWidest);
}

std::string TopReport::percent(std::int64_t weight) const {
  return format_percent(share_of(weight, stacks_.total()));
}

std::string TopReport::table() const {
  constexpr auto kRight = TextTable::Align::right;
  TextTable table({{"self%", kRight},
                   {"self", kRight},
                   {"total%", kRight},
                   {"total", kRight},
                   {"module"},
                   {options_.grouping == Grouping::module ? "module" : "function"}});
  for (const FunctionId id : std::span(ranked_).first(options_.shown(ranked_.size()))) {
    const Cost& cost = costs_[index_of(id)];
    table.add_row({percent(cost.self), amount(cost.self), percent(cost.total), amount(cost.total),
                   module_of(id), label(id)});
  }
  return framed_table(profile_, table, ranked_.size(), options_);
}

std::string TopReport::overview() const {
  if (const std::string heap = describe_heap(profile_); !heap.empty()) return heap + "\n" + table();
  const auto waits = summarise_waits(profile_);
  if (!waits) return table();
  const std::string lead = waits_text(*waits, options_.limit, options_.width);
  if (waits->running.value_or(0) == 0) return lead + footnotes(profile_, options_.grouping);
  const Profile running =
      apply_filter(profile_, {.ignore = {Pattern::exactly(kOffCpuMarker)}}, RowDetail::summed);
  return lead + "\nRunning: " + TopReport(running, options_).table();
}

std::string TopReport::json() const {
  Json entries = Json::array();
  for (const FunctionId id : std::span(ranked_).first(options_.shown(ranked_.size()))) {
    entries.push_back(cost_json(profile_, functions_[id], costs_[index_of(id)]));
  }
  return framed_json(profile_, std::move(entries), options_.grouping);
}

std::string TopReport::calls_table(FunctionId function) const {
  const Cost& cost = costs_[index_of(function)];
  std::string text =
      fmt::format("{}\nself {} ({}), total {} ({})\n", printable(label(function)), percent(cost.self),
                  amount(cost.self), percent(cost.total), amount(cost.total));
  const Neighbours neighbours = neighbours_of(function, stacks_, functions_);
  for (const auto& [heading, list] :
       {std::pair("called by", &neighbours.callers), {"calls", &neighbours.callees}}) {
    if (list->empty()) continue;
    TextTable table(
        {{"total%", TextTable::Align::right}, {"total", TextTable::Align::right}, {"module"}, {heading}});
    for (const Neighbour& other : std::span(*list).first(options_.shown(list->size()))) {
      table.add_row(
          {percent(other.weight), amount(other.weight), module_of(other.function), label(other.function)});
    }
    text += "\n" + table.render(options_.width);
  }
  return text + footnotes(profile_, options_.grouping);
}

std::string TopReport::calls_json(FunctionId function) const {
  const auto list_json = [&](const std::vector<Neighbour>& list) {
    Json entries = Json::array();
    for (const Neighbour& other : std::span(list).first(options_.shown(list.size()))) {
      Json entry = function_json(profile_, functions_[other.function]);
      entry["total"] = value_json(other.weight, profile_.metric(stacks_.metric()));
      entry["total_share"] = share_of(other.weight, stacks_.total());
      entries.push_back(std::move(entry));
    }
    return entries;
  };
  const Neighbours neighbours = neighbours_of(function, stacks_, functions_);
  return to_text({{"version", kTopJsonVersion},
                  {"metric", metric_json(profile_, stacks_.metric())},
                  {"function", cost_json(profile_, functions_[function], costs_[index_of(function)])},
                  {"callers", list_json(neighbours.callers)},
                  {"callees", list_json(neighbours.callees)},
                  {"caveats", caveats_json(profile_, options_.grouping)}});
}

}  // namespace flamewright
