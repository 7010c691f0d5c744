#include <algorithm>
#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/folded/folded_line.hpp"
#include "analyzer/formats/folded/prefix_order.hpp"
#include "analyzer/formats/folded/stack_batch.hpp"
#include "analyzer/formats/input/piece_table.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright {
namespace {

// Turns lines into rows. A file has two columns only if all its lines do, since a name may end in a number.
// Until one line settles that, the ends of the lines wait here.
class FoldedRows {
 public:
  explicit FoldedRows(Reading& reading) : reading_(reading), rows_(reading) {}

  void add(StackId stack, Decimal weight) {
    if (!settled_) settle(false);
    rows_.add(stack, ThreadId::none, {&weight, 1});
  }

  // `leaf` is a name and a number. They may be a name and the first column.
  void add_doubtful(StackId caller, std::string_view leaf, Decimal weight) {
    if (settled_) return add(reading_.builder.stack(caller, folded_frame(reading_, leaf)), weight);
    waiting_.push_back({caller, static_cast<std::uint32_t>(leaf.size()), weight});
    waiting_leaves_ += leaf;
  }

  void finish() {
    if (!settled_) settle(!waiting_.empty());
    rows_.finish();
  }

 private:
  struct Waiting {
    StackId caller;
    std::uint32_t leaf_size;
    Decimal weight;
  };

  void settle(bool two_columns) {
    ProfileBuilder& builder = reading_.builder;
    settled_ = true;
    reading_.differential = two_columns;
    if (two_columns) builder.add_metric({.name = "samples before", .unit = std::string(kCountUnit)});
    builder.set_default_metric(builder.add_metric({.name = "samples", .unit = std::string(kCountUnit)}));
    std::size_t offset = 0;
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const Waiting& row = waiting_.front();
      std::string_view leaf = std::string_view(waiting_leaves_).substr(offset, row.leaf_size);
      offset += row.leaf_size;
      std::array weights{row.weight, row.weight};
      if (two_columns) weights[0] = parse_decimal(scan::take_last_word(leaf)).value();
      rows_.add(builder.stack(row.caller, folded_frame(reading_, leaf)), ThreadId::none,
                std::span(weights).first(two_columns ? 2 : 1));
    }
    std::string().swap(waiting_leaves_);
  }

  Reading& reading_;
  DecimalRows rows_;
  bool settled_ = false;
  std::deque<Waiting> waiting_;
  std::string waiting_leaves_;
};

// Takes a chunk's stacks in an order in which each has most of its text in common with the one before, so
// that only the frames after that need looking up. Rows are still added in the order of the file.
class FoldedParser final : public ChunkParser {
 public:
  FoldedParser(Reading& reading, FoldedRows& rows) : reading_(reading), rows_(rows) {}

  std::uint64_t parse(std::string_view text) override {
    lines_.clear();
    ordered_.clear();
    std::uint32_t number = 0;
    while (!text.empty()) {
      ++number;
      const std::string_view line = folded_content(scan::take_line(text));
      if (!line.empty()) parse_line(line, number);
    }
    order_by_prefix(ordered_);
    new_texts_.clear();
    new_names_.clear();
    frame_ends_.clear();
    batch_.clear();
    for (const OrderedText& stack : ordered_) split_frames(stack);
    names_.intern_all(new_texts_, new_names_);
    return number;
  }

  void commit(std::uint64_t lines_before) override {
    reading_.unread.take(unread_, lines_before);
    reading_.lines_read += std::ssize(lines_);
    add_stacks();
    for (const Line& line : lines_) {
      try {
        if (line.depth > limits::kStackDepth) throw stack_too_deep();
        if (line.doubtful_leaf.empty()) {
          rows_.add(batch_.stack(line.node), line.weight);
        } else {
          rows_.add_doubtful(batch_.stack(line.node), line.doubtful_leaf, line.weight);
        }
      } catch (const Error& error) {
        throw Error(file_line(reading_.input.name(), lines_before + line.number), error.problem().what,
                    error.problem().remedy);
      }
    }
  }

 private:
  static constexpr auto kUnseen = static_cast<FrameId>(UINT32_MAX);

  struct Line {
    std::uint32_t number;
    Decimal weight;
    std::string_view doubtful_leaf;
    std::uint32_t depth = 0;
    StackBatch::Node node = 0;
  };

  void parse_line(std::string_view line, std::uint32_t number) {
    std::string_view stack = line;
    const auto weight = take_folded_weight(stack);
    if (!weight) return unread_.add(number, line, "is not a stack followed by a weight");
    if (weight->digits < 0) return unread_.add(number, line, "has a negative weight");
    // heaptrack ends each stack with a semicolon.
    if (stack.back() == ';' && stack.size() > 1) stack.remove_suffix(1);
    Line& parsed = lines_.emplace_back(Line{number, *weight});
    std::string_view shorter = stack;
    const bool ends_in_number = scan::is_digit(stack.back()) && line[stack.size()] != ';';
    const auto first_column = ends_in_number ? take_folded_weight(shorter) : std::nullopt;
    if (first_column && first_column->digits >= 0) {
      const std::size_t leaf = stack.rfind(';') + 1;
      parsed.doubtful_leaf = stack.substr(leaf);
      if (leaf == 0) return;
      stack = stack.substr(0, leaf - 1);
    }
    ordered_.push_back({stack, static_cast<std::uint32_t>(lines_.size() - 1)});
  }

  void split_frames(const OrderedText& stack) {
    const std::string_view text = stack.text;
    const std::size_t shared_end =
        stack.same + (stack.same == text.size() || text[stack.same] == ';' ? 1 : 0);
    while (!frame_ends_.empty() && frame_ends_.back() >= shared_end) frame_ends_.pop_back();
    Line& line = lines_[stack.index];
    const std::size_t shared = frame_ends_.size();
    std::size_t start = frame_ends_.empty() ? 0 : frame_ends_.back() + 1;
    while (start <= text.size() && frame_ends_.size() <= limits::kStackDepth) {
      const std::size_t end = std::min(text.find(';', start), text.size());
      new_texts_.push_back(text.substr(start, end - start));
      frame_ends_.push_back(end);
      start = end + 1;
    }
    line.depth = static_cast<std::uint32_t>(frame_ends_.size());
    line.node = batch_.add(shared, line.depth);
  }

  void add_stacks() {
    frames_.resize(names_.size(), kUnseen);
    // In a loop of their own, these look-ups do not wait for each other.
    new_frames_.resize(new_names_.size());
    std::ranges::transform(new_names_, new_frames_.begin(),
                           [this](PieceTable::Id name) { return frame_of(name); });
    batch_.add_to(reading_.builder, new_frames_);
  }

  FrameId frame_of(PieceTable::Id name) {
    if (frames_[name] == kUnseen) frames_[name] = folded_frame(reading_, names_[name]);
    return frames_[name];
  }

  Reading& reading_;
  FoldedRows& rows_;
  PieceTable names_;
  std::vector<FrameId> frames_;  // by name
  std::vector<Line> lines_;
  std::vector<OrderedText> ordered_;  // the lines' stacks, without their doubtful leaves
  // The frames of each ordered stack in turn, after those that it shares:
  std::vector<std::string_view> new_texts_;
  std::vector<PieceTable::Id> new_names_;
  std::vector<FrameId> new_frames_;
  std::vector<std::size_t> frame_ends_;  // in the stack split last
  StackBatch batch_;
  UnreadLines unread_;
};

// Any list of names and numbers, such as /proc/vmstat, reads as stacks of one frame. A few are taken on
// trust.
void warn_if_flat(Reading& reading) {
  constexpr std::size_t kLeastFramesToDoubt = 8;
  const StackTree& tree = reading.builder.peek().stacks();
  if (!reading.options.format.empty() || tree.size() <= kLeastFramesToDoubt) return;
  for (std::size_t node = 1; node < tree.size(); ++node) {
    if (tree.parent(static_cast<StackId>(node)) != StackId::root) return;
  }
  reading.observer.warn({reading.input.name(), "is read as folded stacks, though no line has a ';'",
                         "Check that it is a profile. '--format folded' says that it is."});
}

}  // namespace

FrameId folded_frame(Reading& reading, std::string_view name, FrameKind kind) {
  ProfileBuilder& builder = reading.builder;
  if (name == kTruncatedMarker || name == kIncompleteMarker || name == kOffCpuMarker) {
    return builder.frame(name, FrameKind::marker);
  }
  for (const FrameKind marked : {FrameKind::kernel, FrameKind::jit, FrameKind::inlined, FrameKind::waker}) {
    if (!scan::take_suffix(name, kind_suffix(marked))) continue;
    kind = marked;
    break;
  }
  return builder.frame({.function = reading.function_name(name),
                        .type = FrameType::of(kind),
                        .unsymbolized = is_code(kind) && looks_like_placeholder(name, {})});
}

void read_folded(Reading& reading) {
  FoldedRows rows(reading);
  // Unsorted stacks have more in common with their neighbours in a larger chunk.
  read_in_chunks(
      reading, {whole_lines, [&] { return std::make_unique<FoldedParser>(reading, rows); }, 8 * kChunkBytes});
  rows.finish();
  warn_if_flat(reading);
}

}  // namespace flamewright
