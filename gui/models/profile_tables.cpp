#include "gui/models/profile_tables.hpp"

#include <algorithm>

#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

constexpr const char* kSelfMeaning = "Spent in the function itself";
constexpr const char* kTotalMeaning = "Spent in the function and all that it calls";

}  // namespace

Column name_column(const QString& heading, const std::function<RowSubject(std::size_t)>& subject) {
  return {
      heading, {}, CellStyle::name, [subject](std::size_t row) { return std::string(subject(row).name); }};
}

Column share_column(const QString& heading, const QString& meaning,
                    const std::function<double(std::size_t)>& share) {
  const auto text = [share](std::size_t row) { return share(row) == 0 ? "" : format_share(share(row)); };
  return {heading, meaning, CellStyle::share, text, share};
}

SharedTable function_table(const SharedAnalysis& analysis, Breadth breadth) {
  const std::vector<Cost>& costs = analysis->costs();
  const auto ranked = std::make_shared<std::vector<std::uint32_t>>();
  for (std::uint32_t index = 0; index < costs.size(); ++index) {
    if (costs[index].total > 0) ranked->push_back(index);
  }
  std::stable_sort(ranked->begin(), ranked->end(), [&](std::uint32_t one, std::uint32_t other) {
    if (costs[one].self != costs[other].self) return costs[one].self > costs[other].self;
    return costs[one].total > costs[other].total;
  });
  const auto function = [analysis, ranked](std::size_t row) {
    return analysis->functions.all()[(*ranked)[row]];
  };

  Table table{.row_count = ranked->size(), .subject = [function](std::size_t row) {
                return RowSubject{function(row).name, function(row).kind};
              }};
  const auto add_cost = [&](const QString& heading, const QString& meaning, std::int64_t Cost::* part) {
    const auto weight = [analysis, ranked, part](std::size_t row) {
      return analysis->costs()[(*ranked)[row]].*part;
    };
    const auto share = [analysis, weight](std::size_t row) { return analysis->share(weight(row)); };
    const auto amount = [analysis, weight](std::size_t row) {
      return weight(row) == 0 ? "" : format_value(weight(row), analysis->metric());
    };
    table.columns.push_back(share_column(heading, meaning, share));
    if (breadth == Breadth::full)
      table.columns.push_back({heading + " amount", meaning, CellStyle::number, amount, share});
  };
  add_cost("Self", kSelfMeaning, &Cost::self);
  add_cost("Total", kTotalMeaning, &Cost::total);
  table.columns.push_back(
      name_column(breadth == Breadth::full ? "Function" : "Hottest functions", table.subject));
  if (breadth == Breadth::full && analysis->profile->modules().size() > 1) {
    table.columns.push_back({"Module", {}, CellStyle::text, [analysis, function](std::size_t row) {
                               std::string module(module_basename(analysis->module_path(function(row))));
                               return function(row).inlined ? "inlined in " + module : module;
                             }});
  }
  return std::make_shared<Table>(std::move(table));
}

SharedTable neighbour_table(const SharedAnalysis& analysis, std::vector<Neighbour> neighbours,
                            const QString& heading) {
  const auto rows = std::make_shared<std::vector<Neighbour>>(std::move(neighbours));
  const auto subject = [analysis, rows](std::size_t row) {
    const Function& function = analysis->functions[(*rows)[row].function];
    return RowSubject{function.name, function.kind};
  };
  const auto share = [analysis, rows](std::size_t row) { return analysis->share((*rows)[row].weight); };
  return std::make_shared<Table>(
      Table{rows->size(),
            {share_column("Share", "Of the whole profile, spent in this call", share),
             name_column(heading, subject)},
            subject});
}

SharedTable source_table(const SharedAnalysis& analysis, SourceListing listing) {
  const auto source = std::make_shared<SourceListing>(std::move(listing));
  const auto lines = std::make_shared<std::vector<std::uint32_t>>();
  for (std::uint32_t line = 1; line <= source->text.size(); ++line) lines->push_back(line);
  for (const auto& [line, cost] : source->costs) {
    if (line > source->text.size()) lines->push_back(line);
  }
  const auto share = [&](std::int64_t Cost::* part) {
    return [analysis, source, lines, part](std::size_t row) {
      const auto found = source->costs.find((*lines)[row]);
      return found == source->costs.end() ? 0 : analysis->share(found->second.*part);
    };
  };
  const auto number = [lines](std::size_t row) { return std::to_string((*lines)[row]); };
  const auto code = [source](std::size_t row) {
    return row < source->text.size() ? displayed_source(source->text[row]) : "";
  };
  return std::make_shared<Table>(
      Table{lines->size(),
            {share_column("Total", "Spent on this line and in all that it calls", share(&Cost::total)),
             share_column("Self", "Spent on this line itself", share(&Cost::self)),
             {"Line", {}, CellStyle::number, number},
             {"Source", {}, CellStyle::source, code}}});
}

}  // namespace flamewright::gui
