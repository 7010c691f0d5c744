#include "analyzer/render/flame_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <future>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/query/summary.hpp"
#include "analyzer/render/box_painter.hpp"
#include "analyzer/render/classic_palette.hpp"
#include "analyzer/render/drawing.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kCommandCharacters = 60;
constexpr double kLeftOutWorthSaying = 0.02;

std::string describe_amount(std::int64_t weight, const Metric& metric, const FlameOptions& options) {
  std::string number = options.factor == 1
                           ? format_decimal(weight, metric.scale)
                           : fmt::format("{:.0f}", std::round(to_real(weight, metric) * options.factor));
  for (std::size_t end = std::min(number.find('.'), number.size()); end > 3; end -= 3)
    number.insert(end - 3, ",");
  return fmt::format("{} {}", number, options.count_name.empty() ? metric.noun() : options.count_name);
}

std::string describe_run(const Profile& profile, const FlameOptions& options) {
  const MetricId id = profile.default_metric();
  const Metadata& metadata = profile.metadata();
  std::vector<std::string> parts;
  if (!metadata.command.empty()) parts.push_back(elide(printable(metadata.command), kCommandCharacters));
  parts.push_back(options.count_name.empty() && options.factor == 1
                      ? describe_total(profile, id)
                      : describe_amount(profile.total(id), profile.metric(id), options));
  if (metadata.duration > 0)
    parts.back() += " over " + format_duration(static_cast<double>(metadata.duration));
  if (options.direction == Direction::bottom_up) parts.emplace_back("stacks reversed");
  return fmt::format("{}", fmt::join(parts, " · "));
}

std::int64_t greatest_change(const Profile& profile, MetricId before) {
  const auto weights = profile.row_values(profile.default_metric());
  std::int64_t greatest = 1;
  for (std::size_t row = 0; row < weights.size(); ++row)
    greatest = std::max(greatest, std::abs(weights[row] - profile.row_values(before)[row]));
  return greatest;
}

class ProfilePicture {
 public:
  ProfilePicture(const Profile& profile, const FlameOptions& options)
      : profile_(profile),
        options_(options),
        functions_(profile, Grouping::function_and_kind),
        drawing_(arrange(profile, functions_, options)),
        total_(drawing_.boxes.front().width),
        greatest_change_(options.before ? greatest_change(profile, *options.before) : 1),
        fills_(drawing_.items.size()) {
    BoxPainter painter(profile, options.by_module);
    for (const Box& box : std::span(drawing_.boxes).subspan(1))
      fills_[box.node] = painter.fill(box, function_of(box));
    legend_ = painter.legend();
  }

  const Drawing& drawing() const { return drawing_; }

  FrameLook look_of(const Box& box) const {
    FrameLook look = box.depth == 0 ? root_look() : function_look(box);
    if (options_.before) {
      const std::int64_t change = drawing_.items[box.node].self_change * (options_.negate ? -1 : 1);
      look.fill = two_column_colour(change, greatest_change_);
      if (box.depth > 0)
        look.details += change == 0 ? "; 0.00%" : fmt::format("; {:+.2f}%", 100 * share_of(change, total_));
    }
    if (options_.restyle) options_.restyle(look, share_of(box.width, total_));
    if (box.depth == 0) look.name = "all";
    return look;
  }

  std::vector<LegendEntry> legend() const {
    if (options_.before) {
      return {{options_.negate ? "own weight rose" : "own weight fell", two_column_colour(-1, 1)},
              {"unchanged", two_column_colour(0, 1)},
              {options_.negate ? "fell" : "rose", two_column_colour(1, 1)}};
    }
    return legend_;
  }

 private:
  const Metric& metric() const { return profile_.metric(profile_.default_metric()); }
  const Function& function_of(const Box& box) const { return functions_[drawing_.items[box.node].function]; }

  FrameLook root_look() const {
    return {.details = describe_amount(total_, metric(), options_) + ", 100%", .fill = kRootColour};
  }

  FrameLook function_look(const Box& box) const {
    const Function& function = function_of(box);
    return {.name = std::string(function.name),
            .label = options_.short_names ? short_name(function.name) : "",
            .details = describe_weight(box.width, total_, metric(), options_),
            .kind = function.kind,
            .fill = fills_[box.node]};
  }

  const Profile& profile_;
  const FlameOptions& options_;
  FunctionTable functions_;
  Drawing drawing_;
  std::int64_t total_;
  std::int64_t greatest_change_;
  std::vector<Colour> fills_;
  std::vector<LegendEntry> legend_;
};

}  // namespace

std::string describe_weight(std::int64_t weight, std::int64_t total, const Metric& metric,
                            const FlameOptions& options) {
  return fmt::format("{}, {:.2f}%", describe_amount(weight, metric, options), 100 * share_of(weight, total));
}

void write_flame_graph(const Profile& profile, const FlameOptions& options, Sink& sink) {
  SvgOptions svg = options.svg;
  auto summary = std::async(summarise, std::cref(profile));
  if (svg.subtitle.empty() && options.describe_run) svg.subtitle = describe_run(profile, options);

  const ProfilePicture picture(profile, options);
  for (std::string& caveat : caveats(profile, summary.get())) svg.caveats.push_back(std::move(caveat));
  const Drawing& drawing = picture.drawing();
  if (options.legend) std::ranges::copy(picture.legend(), std::back_inserter(svg.legend));
  svg.frames_left_out = drawing.left_out > 0;
  if (const double share = share_of(drawing.left_out, drawing.boxes.front().width);
      share >= kLeftOutWorthSaying) {
    svg.caveats.push_back(
        fmt::format("Frames narrower than {:.3g}% are not drawn; {:.1f}% of the profile ends in them.",
                    100 * options.least_share, 100 * share));
  }
  write_svg(drawing.boxes, [&](const Box& box) { return picture.look_of(box); }, svg, sink);
}

}  // namespace flamewright
