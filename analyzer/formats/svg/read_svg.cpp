#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <tuple>

#include "analyzer/base/text.hpp"
#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/svg/boxes.hpp"
#include "analyzer/formats/svg/svg.hpp"

namespace flamewright {
namespace svg {
namespace {

constexpr std::string_view kNarrowMarker = "[too narrow to draw]";

using Row = std::ranges::subrange<std::deque<Box>::const_iterator>;

bool is_whole_graph(const Row& row) {
  return row.size() == 1 && (*row[0].name == "all" || *row[0].name == "all samples" || row[0].name->empty());
}

// From the root outwards, whichever way up the picture is.
std::vector<Row> rows_of(std::deque<Box>& boxes) {
  std::ranges::stable_sort(boxes, {}, [](const Box& box) { return std::tuple(-box.y, box.left, box.right); });
  std::vector<Row> rows;
  for (auto first = boxes.begin(); first != boxes.end();) {
    const auto last = std::find_if(first, boxes.end(), [&](const Box& box) { return box.y != first->y; });
    rows.emplace_back(first, last);
    first = last;
  }
  if (rows.empty()) {
    throw Error({}, "is an SVG picture, but no flame graph's frames are in it",
                "Give one drawn by flamegraph.pl, Inferno or Flamewright, or the profile itself.");
  }
  const auto width = [](const Row& row) { return row[0].right - row[0].left; };
  if (is_whole_graph(rows.back()) &&
      (!is_whole_graph(rows.front()) || width(rows.back()) > width(rows.front()))) {
    std::ranges::reverse(rows);
  }
  if (!is_whole_graph(rows.front())) {
    throw Error({}, "is a flame graph without its bottom frame, 'all'",
                "It may be cut off: download it again.");
  }
  return rows;
}

// Tooltips have the unit and the decimals, which fg:w lacks. But under --factor they are rounded, and a
// diff's hold only shares.
bool tooltips_are_exact(const Box& root) {
  if (!root.amount || !root.weight) return root.amount.has_value();
  std::int64_t weight = *root.weight;
  while (weight > root.amount->digits && weight > 0 && weight % 10 == 0) weight /= 10;
  return weight == root.amount->digits;
}

// Stands each box on the one beneath it. What a box's children leave of its weight is its own.
class Stacker {
 public:
  Stacker(Reading& reading, const Box& root)
      : reading_(reading), rows_(reading), tooltips_weigh_(tooltips_are_exact(root)) {
    reading.builder.add_metric(metric_for_noun(tooltips_weigh_ ? *root.noun : "units of width"));
    below_.push_back({&root, StackId::root, weight_of(root)});
  }

  void add_row(const Row& row) {
    std::vector<Standing> placed;
    for (const Box& box : row) {
      const Decimal weight = weight_of(box);
      Standing* const parent = parent_of(box, weight);
      if (parent == nullptr) {
        ++floating_;
        continue;
      }
      parent->own = difference(parent->own, weight);
      const FrameId frame = folded_frame(reading_, *box.name, box.kind);
      placed.push_back({&box, reading_.builder.stack(parent->stack, frame), weight});
    }
    add_own_weights();
    below_ = std::move(placed);
  }

  void finish() {
    add_own_weights();
    rows_.finish();
    reading_.builder.metadata().notes.push_back(
        {"read-from-svg",
         "Read from a picture: frames that were too narrow to be drawn count as their callers' own weight."});
    if (floating_ > 0)
      reading_.caution("floating-frames", fmt::format("skipped {} that had no caller in the picture",
                                                      counted(floating_, "frame")));
    if (overfull_ > 0) {
      reading_.caution(
          "overfull-frames",
          fmt::format("in {} the callees weigh more than the caller, so totals are a little high",
                      counted(overfull_, "place")));
    }
  }

 private:
  struct Standing {
    const Box* box;
    StackId stack;
    Decimal own;
  };

  Decimal weight_of(const Box& box) const {
    return box.amount && (tooltips_weigh_ || !box.weight) ? *box.amount : Decimal{box.weight.value_or(0)};
  }

  // Coordinates are rounded, so a sliver may touch several boxes. It belongs to one that has room for it.
  Standing* parent_of(const Box& box, Decimal weight) {
    constexpr long double kRounding = 0.11L;
    constexpr int kMostCandidates = 64;
    const long double middle = (box.left + box.right) / 2;
    auto candidate = std::ranges::partition_point(
        below_, [&](const Standing& below) { return below.box->left <= middle + kRounding; });
    Standing* best = nullptr;
    std::pair<bool, long double> best_misfit;
    for (int tried = 0; tried < kMostCandidates && candidate != below_.begin(); ++tried) {
      const Box& below = *(--candidate)->box;
      if (below.right < middle - kRounding) break;
      const std::pair misfit(difference(candidate->own, weight).digits < 0,
                             std::max({below.left - box.left, box.right - below.right, 0.0L}));
      if (best == nullptr || misfit <= best_misfit) {
        best = &*candidate;
        best_misfit = misfit;
      }
    }
    return best;
  }

  void add_own_weights() {
    ProfileBuilder& builder = reading_.builder;
    for (Standing& standing : below_) {
      overfull_ += standing.own.digits < 0 ? 1 : 0;
      if (standing.own.digits <= 0 && !standing.own.too_large) continue;
      if (standing.stack == StackId::root) {
        standing.stack = builder.stack(StackId::root, builder.frame(kNarrowMarker, FrameKind::marker));
      }
      rows_.add(standing.stack, ThreadId::none, {&standing.own, 1});
    }
  }

  Reading& reading_;
  DecimalRows rows_;
  bool tooltips_weigh_;
  std::vector<Standing> below_;
  std::int64_t floating_ = 0;
  std::int64_t overfull_ = 0;
};

}  // namespace
}  // namespace svg

bool sniff_svg(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  if (head.starts_with("<svg ") || head.starts_with("<svg\n") || head.starts_with("<svg\r") ||
      head.starts_with("<svg>"))
    return true;
  return (head.starts_with("<?xml") || head.starts_with("<!DOCTYPE svg") || head.starts_with("<!--")) &&
         scan::contains(head, "<svg");
}

void read_svg(Reading& reading) {
  svg::Picture picture = svg::read_picture(reading);
  const std::vector<svg::Row> rows = svg::rows_of(picture.boxes);
  if (rows.size() > limits::kStackDepth + 1) throw stack_too_deep();
  svg::Stacker stacker(reading, rows.front().front());
  for (const svg::Row& row : std::span(rows).subspan(1)) stacker.add_row(row);
  stacker.finish();
}

}  // namespace flamewright
