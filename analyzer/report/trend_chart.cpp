#include "analyzer/report/trend_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/diff/suite_result.hpp"
#include "analyzer/report/diff_figures.hpp"

namespace flamewright {
namespace {

constexpr double kChartWidth = 1'100, kChartHeight = 220, kPlotLeft = 90, kPlotRight = kChartWidth - 50,
                 kPlotTop = 46, kPlotBottom = kChartHeight - 30;

std::string chart_text(double x, double y, std::string_view anchor, std::string_view text,
                       std::string_view colour = "#5d6778") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)", x, y, anchor,
                     colour, escape_markup(text));
}

std::string draw_trend(const Trend& trend) {
  const auto [least, most] = std::ranges::minmax(trend.points, {}, &TrendPoint::cost);
  // A range of at least 10%, so that noise looks as small as it is.
  const double margin =
      std::max({(most.cost - least.cost) / 10, most.cost * 0.05 - (most.cost - least.cost) / 2, 1e-9});
  const double low = std::max(0.0, least.cost - margin), high = most.cost + margin;
  const auto x_of = [&](double at) {
    return std::lerp(kPlotLeft, kPlotRight, at / std::max(1.0, static_cast<double>(trend.points.size() - 1)));
  };
  const auto y_of = [&](double cost) {
    return std::lerp(kPlotBottom, kPlotTop, (cost - low) / (high - low));
  };
  std::string svg;
  for (const double share : {0.0, 0.5, 1.0}) {
    const double cost = std::lerp(low, high, share);
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#dfe3ea"/>)", kPlotLeft, y_of(cost), kPlotRight) +
           chart_text(kPlotLeft - 8, y_of(cost) + 4, "end", format_cost(trend, cost));
  }
  for (const TrendChange& change : trend.changes) {
    const char* colour = change.percent.value > 0 ? "#a84e00" : "#5f3fb0";
    const double from = x_of(static_cast<double>(change.from)), to = x_of(static_cast<double>(change.to));
    const std::string size = format_signed(change.percent.value);
    if (change.creep) {
      svg += fmt::format(R"(<path d="M{:.1f} {}H{:.1f}" stroke="{}" stroke-dasharray="4 3"/>)", from,
                         kPlotTop - 20, to, colour) +
             chart_text((from + to) / 2, kPlotTop - 25, "middle", size + " creep", colour);
    } else {
      svg += fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}" opacity=".15"/>)",
                         from, kPlotTop, to - from, kPlotBottom - kPlotTop, colour) +
             chart_text((from + to) / 2, kPlotTop - 5, "middle", size, colour);
    }
  }
  std::string line, dots;
  for (std::size_t at = 0; at < trend.points.size(); ++at) {
    const TrendPoint& point = trend.points[at];
    const double x = x_of(static_cast<double>(at)), y = y_of(point.cost);
    line += fmt::format("{:.1f},{:.1f} ", x, y);
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="#1f62bd"><title>{}</title></circle>)",
                        x, y, trend.points.size() > 100 ? 1.5 : 3,
                        escape_markup(fmt::format("{} {}: {}", point_label(point), point.description,
                                                  format_cost(trend, point.cost))));
  }
  return svg +
         fmt::format(R"(<polyline points="{}" fill="none" stroke="#1f62bd" stroke-width="1.5"/>)", line) +
         dots + chart_text(kPlotLeft, kPlotBottom + 20, "start", point_label(trend.points.front())) +
         chart_text(kPlotRight, kPlotBottom + 20, "end", point_label(trend.points.back()));
}

}  // namespace

std::string point_label(const TrendPoint& point) {
  return point.label.ends_with('Z') ? point.label : point.label.substr(0, kShortCommit);
}

std::string format_cost(const Trend& trend, double cost) {
  return trend.unit == kNanosecondsUnit ? format_duration(cost) : fmt::format("{:.3g} {}", cost, trend.unit);
}

std::string draw_trends(std::span<const Trend> trends, bool titled) {
  const double title = titled ? 24 : 0;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" style="min-width: 700px" font-family="system-ui, 'DejaVu Sans', sans-serif" font-size="12">)"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>)",
      kChartWidth, (kChartHeight + title) * static_cast<double>(trends.size()));
  double top = title;
  for (const Trend& trend : trends) {
    svg += fmt::format(
        R"svg(<g transform="translate(0 {})">{}{}</g>)svg", top,
        titled ? chart_text(10, -2, "start", fmt::format("{}, per {}", trend.name, trend.per), "#1b2230")
               : "",
        draw_trend(trend));
    top += kChartHeight + title;
  }
  return svg + "</svg>\n";
}

}  // namespace flamewright
