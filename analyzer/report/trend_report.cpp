#include "analyzer/report/trend_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_places.hpp"
#include "analyzer/report/html_page.hpp"
#include "analyzer/report/markdown.hpp"
#include "analyzer/report/trend_chart.hpp"

namespace flamewright {
namespace {

constexpr int kTrendJsonVersion = 1;
constexpr std::string_view kTrendTemplate =
#include "trend.mustache.inc"
    ;

std::int64_t count_changes(const std::vector<Trend>& trends, bool creep) {
  std::int64_t count = 0;
  for (const Trend& trend : trends) count += std::ranges::count(trend.changes, creep, &TrendChange::creep);
  return count;
}

std::string trend_headline(const std::vector<Trend>& trends) {
  const std::int64_t steps = count_changes(trends, false), creeps = count_changes(trends, true);
  if (steps + creeps == 0) return "No change point and no creep stands out from the noise.";
  return fmt::format("Found {}{}{}.", steps > 0 ? counted(steps, "change point") : "",
                     steps > 0 && creeps > 0 ? " and " : "", creeps > 0 ? counted(creeps, "slow creep") : "");
}

std::string range_sentence(const Trend& trend) {
  return fmt::format("{} to {} per {}, over {}.", format_cost(trend, trend.points.front().cost),
                     format_cost(trend, trend.points.back().cost), trend.per,
                     counted(std::ssize(trend.points), "point"));
}

std::string change_sentence(const Trend& trend, const TrendChange& change, const QuoteName& quote) {
  const TrendPoint &from = trend.points[change.from], &to = trend.points[change.to];
  std::string text = format_signed(change.percent.value) + format_margin(change.percent);
  text += change.creep
              ? fmt::format(" crept in from {} to {}", quote(point_label(from)), quote(point_label(to)))
              : " at " + quote(point_label(to));
  if (!change.creep && !to.description.empty())
    text += fmt::format(" ({})", quote(elide(printable(to.description), 60)));
  Strings functions;
  for (const auto& [name, percent] : change.functions)
    functions.push_back(quote(brief_name(name)) + ' ' + format_signed(percent));
  return functions.empty() ? text : fmt::format("{}: {}", text, fmt::join(functions, ", "));
}

std::set<std::string> trend_warnings(const std::vector<Trend>& trends) {
  std::set<std::string> warnings;
  for (const Trend& trend : trends) warnings.insert(trend.warnings.begin(), trend.warnings.end());
  return warnings;
}

std::string trend_lines(const std::vector<Trend>& trends, const QuoteName& quote, const QuoteName& escape) {
  std::string text = trend_headline(trends) + '\n';
  for (const Trend& trend : trends) {
    text += fmt::format("\n{}: {}\n", quote(trend.name), escape(range_sentence(trend)));
    for (const TrendChange& change : trend.changes)
      text += "- " + change_sentence(trend, change, quote) + '\n';
  }
  for (const std::string& warning : trend_warnings(trends)) text += "\nNote: " + escape(warning) + '\n';
  return text;
}

Json trend_json(const Trend& trend) {
  Json json{{"name", valid_utf8(trend.name)},
            {"unit", valid_utf8(trend.unit)},
            {"per", trend.per},
            {"warnings", trend.warnings},
            {"changes", Json::array()}};
  for (const TrendChange& change : trend.changes) {
    Json functions = Json::array();
    for (const auto& [name, percent] : change.functions)
      functions.push_back({{"name", valid_utf8(name)}, {"points", percent}});
    json["changes"].push_back(
        {{"kind", change.creep ? "creep" : "step"},
         {"from", trend.points[change.from].label},
         {"to", trend.points[change.to].label},
         {"points",
          {{"value", change.percent.value}, {"low", change.percent.low}, {"high", change.percent.high}}},
         {"functions", functions}});
  }
  for (const TrendPoint& point : trend.points)
    json["series"].push_back(
        {{"at", point.label}, {"description", valid_utf8(point.description)}, {"cost", point.cost}});
  return json;
}

Trend trend_from(const Json& json) {
  Trend trend{json.at("name"), json.at("unit"), json.at("per"), {}, {}, json.at("warnings")};
  std::map<std::string, std::size_t> places;
  for (const Json& point : json.at("series")) {
    places[point.at("at")] = trend.points.size();
    trend.points.push_back({point.at("at"), point.at("description"), point.at("cost")});
  }
  if (trend.points.empty()) throw std::out_of_range("a series has no points");
  for (const Json& one : json.at("changes")) {
    const Json& size = one.at("points");
    TrendChange& change =
        trend.changes.emplace_back(TrendChange{one.at("kind") == "creep",
                                               places.at(one.at("from")),
                                               places.at(one.at("to")),
                                               {size.at("value"), size.at("low"), size.at("high")}});
    for (const Json& function : one.at("functions"))
      change.functions.emplace_back(function.at("name"), function.at("points"));
  }
  return trend;
}

void write_trend_html(const std::vector<Trend>& trends, Sink& sink) {
  const std::set<std::string> warnings = trend_warnings(trends);
  Json page{{"page_title", "Trend · Flamewright"},
            {"headline", trend_headline(trends)},
            {"has_warnings", !warnings.empty()},
            {"warnings", warnings}};
  for (const Trend& trend : trends) {
    Json& section = page["trends"].emplace_back(Json{
        {"name", trend.name}, {"range", range_sentence(trend)}, {"chart", draw_trends({&trend, 1}, false)}});
    for (const TrendChange& change : trend.changes)
      section["changes"].push_back(change_sentence(trend, change, html_code));
  }
  write_html_page(kTrendTemplate, page, sink);
}

}  // namespace

std::vector<Trend> trends_of_report(const Json& report) {
  if (report.at("version") != kTrendJsonVersion)
    throw Error({}, "is from a later Flamewright", "Upgrade Flamewright.");
  std::vector<Trend> trends;
  for (const Json& trend : report.at("trends")) trends.push_back(trend_from(trend));
  return trends;
}

void write_trend_report(const std::vector<Trend>& trends, DiffFormat format, Sink& sink) {
  switch (format) {
    case DiffFormat::text:
      return sink.write(trend_lines(trends, printable, printable));
    case DiffFormat::markdown:
      return sink.write(trend_lines(trends, markdown_code, markdown_text));
    case DiffFormat::svg:
      return sink.write(draw_trends(trends, true));
    case DiffFormat::html:
      return write_trend_html(trends, sink);
    case DiffFormat::json:
      Json report{{"version", kTrendJsonVersion}, {"trends", Json::array()}};
      for (const Trend& trend : trends) report["trends"].push_back(trend_json(trend));
      return sink.write(to_text(report));
  }
}

}  // namespace flamewright
