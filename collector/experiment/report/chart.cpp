#include "collector/experiment/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/base/text.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

constexpr double kChartWidth = 1200;
constexpr double kPlotTop = 48;
constexpr double kBarPitch = 28;
constexpr double kCurveHeight = 280;
constexpr const char* kGridColour = "#dfe3ea";
constexpr const char* kInkColour = "#1b2230";
constexpr std::array kSeriesColours = {"#3b7dd8", "#e08214", "#7b5cc9", "#1b9e77", "#c2477f", "#6b7280"};

struct Panel {
  const char* title;
  double Step::* value;
  tuning::Interval Step::* interval;
};

constexpr std::array<Panel, 2> kPanels = {
    {{"Requests a second", &Step::requests_per_second, &Step::requests_per_second_interval},
     {"Server CPU per request, µs", &Step::cpu_us_per_request, &Step::cpu_us_per_request_interval}}};

// From 0 to a round number above every mean. A wide interval is cut off at the edge.
struct Axis {
  Axis(const tuning::Results& results, const Panel& panel) {
    double most = 1e-3;
    const bool with_ceiling = !results.curves.empty() && panel.value == &Step::requests_per_second;
    for (const Step& step : results.steps) {
      most = std::max({most, step.*panel.value * 1.1, with_ceiling ? step.ceiling.value_or(0) : 0});
    }
    const double power = std::pow(10, std::floor(std::log10(most / 5)));
    tick = power * (most / power <= 10 ? 2 : most / power <= 25 ? 5 : 10);
    ticks = static_cast<int>(std::ceil(most / tick));
  }
  double share(double value) const { return std::clamp(value / (tick * ticks), 0.0, 1.0); }

  double tick = 0;
  int ticks = 0;
};

std::string axis_number(double value) {
  return value >= 1000 ? with_commas(std::llround(value)) : fmt::format("{:.3g}", value);
}

class Canvas {
 public:
  void line(double x1, double y1, double x2, double y2, const char* colour, const char* more = "") {
    body_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" {}/>)", x1, y1, x2, y2, colour,
                         more);
  }
  void text(double x, double y, const char* anchor, const std::string& words, const char* more = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" {}>{}</text>\n", x, y, anchor,
                         more, escape_markup(words));
  }
  void heading(double x, const char* words) {
    text(x, 28, "start", words, R"(font-size="15" font-weight="bold")");
  }
  void dot(double x, double y, int radius, const char* colour) {
    body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", x, y, radius, colour);
  }
  std::string finish(double height) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" role="img" font-size="13" fill="{}" )"
        R"(font-family="system-ui, 'DejaVu Sans', sans-serif"><title>Throughput and CPU per request</title>)"
        "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}</svg>\n",
        kChartWidth, height, kInkColour, body_);
  }

 private:
  std::string body_;
};

std::string draw_bars(const tuning::Results& results) {
  constexpr double kLabels = 190, kLength = 400, kPanelPitch = 505;
  const double bottom = kPlotTop + kBarPitch * static_cast<double>(results.steps.size());
  Canvas canvas;
  for (std::size_t index = 0; index < kPanels.size(); ++index) {
    const Panel& panel = kPanels[index];
    const Axis axis(results, panel);
    const double left = kLabels + kPanelPitch * static_cast<double>(index);
    const auto x_of = [&](double value) { return left + kLength * axis.share(value); };
    canvas.heading(left, panel.title);
    for (int tick = 0; tick <= axis.ticks; ++tick) {
      canvas.line(x_of(tick * axis.tick), kPlotTop, x_of(tick * axis.tick), bottom, kGridColour);
      canvas.text(x_of(tick * axis.tick), bottom + 18, "middle", axis_number(tick * axis.tick));
    }
    double y = kPlotTop - kBarPitch / 2;
    for (const Step& step : results.steps) {
      y += kBarPitch;
      if (index == 0) canvas.text(left - 10, y + 4, "end", elide(printable(step.name), 22));
      if (!step.measured()) {
        canvas.text(left + 6, y + 4, "start", step.status, R"(fill="#5d6778" font-style="italic")");
        continue;
      }
      canvas.line(left, y, x_of(step.*panel.value), y, kSeriesColours[index], R"(stroke-width="18")");
      const double low = x_of((step.*panel.interval).low.value_or(step.*panel.value));
      const double high = x_of((step.*panel.interval).high.value_or(step.*panel.value));
      if (high > low) {
        canvas.line(low, y, high, y, kInkColour);
        for (const double end : {low, high}) canvas.line(end, y - 4, end, y + 4, kInkColour);
      }
      canvas.text(high + 6, y + 4, "start", axis_number(step.*panel.value));
    }
  }
  return canvas.finish(bottom + 32);
}

// One panel of a sweep. The knob's values stand evenly spaced, in the plan's order.
class CurvePanel {
 public:
  CurvePanel(const tuning::Results& results, const Panel& panel, double left, Canvas& canvas)
      : results_(results), panel_(panel), axis_(results, panel), left_(left), canvas_(canvas) {
    for (const Step& step : results.steps) {
      if (step.measured() && std::ranges::count(values_, value_of(step)) == 0)
        values_.push_back(value_of(step));
    }
  }

  void draw() {
    canvas_.heading(left_, panel_.title);
    for (int tick = 0; tick <= axis_.ticks; ++tick) {
      canvas_.line(left_, y_of(tick * axis_.tick), left_ + kWidth, y_of(tick * axis_.tick), kGridColour);
      canvas_.text(left_ - 8, y_of(tick * axis_.tick) + 4, "end", axis_number(tick * axis_.tick));
    }
    for (const std::string& value : values_)
      canvas_.text(x_of(value), y_of(0) + 20, "middle", elide(printable(value), 12));
    canvas_.text(left_ + kWidth / 2, y_of(0) + 40, "middle", results_.curves[0].knob,
                 R"(font-weight="bold")");
    for (std::size_t index = 0; index < results_.curves.size(); ++index) {
      draw_curve(results_.curves[index], kSeriesColours[index % kSeriesColours.size()]);
    }
  }

 private:
  static constexpr double kWidth = 490;

  std::string value_of(const Step& step) const { return step.knobs.at(results_.curves[0].knob); }
  double y_of(double figure) const { return kPlotTop + kCurveHeight * (1 - axis_.share(figure)); }
  double x_of(const std::string& value) const {
    const auto place = static_cast<double>(std::ranges::find(values_, value) - values_.begin());
    return left_ + kWidth * (place + 0.5) / static_cast<double>(values_.size());
  }

  void draw_curve(const tuning::Curve& curve, const char* colour) {
    const bool throughput = panel_.value == &Step::requests_per_second;
    const Step* last = nullptr;
    for (const std::string& name : curve.steps) {
      const Step& step = *results_.find(name);
      const double x = x_of(value_of(step)), y = y_of(step.*panel_.value);
      if (last != nullptr) {
        const double last_x = x_of(value_of(*last));
        canvas_.line(last_x, y_of(last->*panel_.value), x, y, colour, R"(stroke-width="2")");
        if (throughput && step.ceiling && last->ceiling) {
          canvas_.line(last_x, y_of(*last->ceiling), x, y_of(*step.ceiling), kInkColour,
                       R"(stroke-dasharray="4 4")");
        }
      }
      const tuning::Interval& interval = step.*panel_.interval;
      if (interval.low && interval.high)
        canvas_.line(x, y_of(*interval.low), x, y_of(*interval.high), colour);
      const bool marked = throughput && name == curve.best && curve.shape != "flat";
      canvas_.dot(x, y, marked ? 7 : 4, colour);
      if (marked) canvas_.text(x - 10, y - 8, "end", curve.shape == "choice" ? "best" : curve.shape);
      last = &step;
    }
  }

  const tuning::Results& results_;
  const Panel& panel_;
  const Axis axis_;
  const double left_;
  Canvas& canvas_;
  std::vector<std::string> values_;
};

std::string draw_curves(const tuning::Results& results) {
  Canvas canvas;
  CurvePanel(results, kPanels[0], 80, canvas).draw();
  CurvePanel(results, kPanels[1], 680, canvas).draw();
  double y = kPlotTop + kCurveHeight + 44;
  const auto key = [&](const std::string& label, const char* colour, const char* style) {
    y += 20;
    canvas.line(80, y - 4, 110, y - 4, colour, style);
    canvas.text(118, y, "start", label);
  };
  for (std::size_t index = 0; index < results.curves.size(); ++index) {
    const std::string& held = results.curves[index].held;
    key(held.empty() ? "measured" : held, kSeriesColours[index % kSeriesColours.size()],
        R"(stroke-width="2")");
  }
  if (results.find(results.curves[0].best)->ceiling) key("ceiling", kInkColour, R"(stroke-dasharray="4 4")");
  return canvas.finish(y + 14);
}

}  // namespace

std::string draw_chart(const tuning::Results& results) {
  return results.curves.empty() ? draw_bars(results) : draw_curves(results);
}

}  // namespace flamewright::lab
