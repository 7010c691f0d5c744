#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/render/flame_graph.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kTitleCharacters = 88;
constexpr std::size_t kCausesInPicture = 5;

std::string change_details(const Comparison& comparison, const Change& change) {
  // Readers of an SVG take the last opening parenthesis for the end of the name.
  const std::string interval =
      std::isfinite(change.percent.margin()) ? fmt::format(" [{}]", format_interval(change.percent)) : "";
  const Presence presence = change.presence();
  return fmt::format("{}{}, {} of the total{}, {}",
                     presence == Presence::both ? "" : fmt::format("{}: ", name_of(presence)),
                     format_before_after(comparison, change), format_signed(change.percent.value), interval,
                     describe_evidence(change));
}

}  // namespace

void write_diff_graph(const Comparison& comparison, DiffView view, SvgOptions options, Sink& sink) {
  DiffTree diff(comparison, view);
  CallTree& tree = diff.tree();
  const std::vector<Box> boxes = lay_out(tree, NodeId::root, {.least_share = kDefaultLeastShare});
  options.frames_left_out = std::ranges::any_of(boxes, [&](const Box& box) {
    const CallTree::Children children = tree.children(box.node_id());
    const double least = kDefaultLeastShare * static_cast<double>(boxes.front().width);
    for (std::size_t child = 0; child < children.count; ++child) {
      if (static_cast<double>(tree[children[child]].total) < least) return true;
    }
    return false;
  });
  options.legend = view == DiffView::both
                       ? change_legend(comparison.single_runs() ? "may be noise" : "within noise")
                       : std::vector{kind_legend(FrameKind::user), kind_legend(FrameKind::kernel)};

  const Metric& metric = tree.profile().metric(tree.stacks().metric());
  const auto look_of = [&](const Box& box) {
    FrameLook look{.name = "all", .fill = kRootColour};
    if (box.depth > 0) {
      const Function& function = tree.function(box.node_id());
      look = {.name = std::string(function.name),
              .kind = function.kind,
              .fill = frame_colour(function.name, function.kind)};
    }
    if (view == DiffView::both) {
      const Change& change = diff.change(box.node_id());
      const BoxPaint paint = paint_change(change, look.kind);
      look.details = change_details(comparison, change);
      look.sides = {change.base_share, change.head_share};
      look.fill = paint.fill;
      look.underline = paint.underline;
      look.label = paint.mark + look.name;
    } else {
      look.details = describe_weight(box.width, boxes.front().width, metric);
    }
    return look;
  };
  write_svg(boxes, look_of, options, sink);
}

void write_diff_svg(const Comparison& comparison, Sink& sink) {
  const std::string verdict = verdict_line(comparison);
  const std::string first_sentence = verdict.substr(0, verdict.find(". "));
  const bool fits = count_characters(verdict) <= kTitleCharacters;
  const std::string short_title(
      count_characters(first_sentence) <= kTitleCharacters ? first_sentence : verdict_title(comparison));
  SvgOptions options{.title = fits ? verdict : short_title,
                     .subtitle = fmt::format("Base: {}. Head: {}. {}", describe_side(comparison.base),
                                             describe_side(comparison.head), kDiffGraphKey)};
  if (!fits) options.caveats.push_back(verdict);
  std::ranges::move(verdict_details(comparison), std::back_inserter(options.caveats));
  for (const Cause& cause :
       std::span(comparison.causes).first(std::min(comparison.causes.size(), kCausesInPicture))) {
    if (cause.neutral()) break;
    for (const ShownPath& path : shown_paths(cause)) {
      options.caveats.push_back(fmt::format("{}{}: {}", format_signed(path.percent),
                                            cause.role == Role::offset ? ", made up for elsewhere" : "",
                                            path.text));
    }
  }
  if (std::string totals = totals_sentence(comparison); !totals.empty())
    options.caveats.push_back(std::move(totals));
  options.caveats.push_back(method_sentence(comparison));
  options.caveats.insert(options.caveats.end(), comparison.warnings.begin(), comparison.warnings.end());
  write_diff_graph(comparison, DiffView::both, std::move(options), sink);
}

}  // namespace flamewright
