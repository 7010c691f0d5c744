#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/bpf_tools/bpf_tools.hpp"
#include "analyzer/formats/bpf_tools/printed_stack.hpp"
#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright {
namespace {

// Removes "@name[" from `line`, and returns the name.
std::optional<std::string_view> take_map_name(std::string_view& line) {
  std::string_view rest = line;
  scan::take_prefix(rest, "^C");
  if (!scan::take_prefix(rest, "@") || !scan::contains(rest, "[")) return std::nullopt;
  const std::string_view name = scan::take_until(rest, '[');
  if (name.find_first_of(" ;:") != std::string_view::npos) return std::nullopt;
  line = rest;
  return name;
}

// An entry of a map whose keys are stacks and words, in any order:
//   @name[word,
//       innermost+12
//       outermost+40
//   , word]: 7
class BpftraceReader {
 public:
  explicit BpftraceReader(Reading& reading) : reading_(reading), rows_(reading) {}

  void add_line(std::string_view line, std::uint64_t number) {
    if (line.empty() || line.starts_with('#')) return;
    if (const auto name = take_map_name(line)) {
      abandon_entry();
      entry_ = Entry{std::string(*name), number};
      return add_keys(line);
    }
    if (!entry_) {
      if (line.starts_with("Attach") || line == "^C") return;
      return reading_.unread.add(number, line, "is not part of a map's entry");
    }
    const std::string_view text = scan::trim_start(line);
    if (text.starts_with(',') || text.starts_with("]:")) return add_keys(text);
    if (!entry_->in_stack) entry_->stacks.emplace_back();
    entry_->in_stack = true;
    if (++entry_->depth > limits::kStackDepth) throw stack_too_deep();
    entry_->stacks.back().add(text);
  }

  void finish() {
    abandon_entry();
    rows_.finish();
    if (maps_.size() < 2) return;
    reading_.observer.warn({reading_.input.name(),
                            fmt::format("holds {} maps, which are kept as separate metrics: @{}",
                                        maps_.size(), fmt::join(maps_, ", @")),
                            "The first that has stacks is used unless you choose another."});
  }

 private:
  struct Entry {
    std::string map;
    std::uint64_t line;
    std::vector<std::string> words;
    std::vector<PrintedStack> stacks;
    bool in_stack = false;
    std::size_t depth = 0;  // of all its stacks
  };

  void add_keys(std::string_view text) {
    entry_->in_stack = false;
    const std::size_t close = text.rfind("]:");
    for (std::string_view keys = text.substr(0, close); !keys.empty();) {
      const std::string_view word = scan::trim(scan::take_until(keys, ','));
      if (!word.empty()) entry_->words.emplace_back(word);
    }
    if (entry_->words.size() + entry_->stacks.size() > limits::kNestingDepth) throw nested_too_deeply();
    if (close == std::string_view::npos) return;
    const auto weight = parse_decimal(scan::trim(text.substr(close + 2)));
    if (!weight || weight->digits < 0) return abandon_entry();
    add_entry(*entry_, *weight);
    entry_.reset();
  }

  void abandon_entry() {
    if (entry_)
      reading_.unread.add(entry_->line, '@' + entry_->map + '[', "starts an entry that has no count or sum");
    entry_.reset();
  }

  std::size_t metric_of(const std::string& map) {
    const auto index = static_cast<std::size_t>(std::ranges::find(maps_, map) - maps_.begin());
    if (index < maps_.size()) return index;
    if (index == limits::kMetrics) throw too_many_metrics();
    maps_.push_back(map);
    // The map's name is all there is to tell the unit by: @usecs, @bytes.
    Metric metric = metric_for_noun(map);
    if (!map.empty()) metric.name = map;
    if (index > 0) metric.scale = reading_.builder.peek().metrics().front().scale;
    reading_.builder.add_metric(metric);
    return index;
  }

  void add_entry(Entry& entry, Decimal weight) {
    ProfileBuilder& builder = reading_.builder;
    std::vector<Decimal> weights(metric_of(entry.map) + 1);
    weights.back() = weight;
    if (!entry.stacks.empty() && !std::exchange(has_stacks_, true)) {
      builder.set_default_metric(static_cast<MetricId>(weights.size() - 1));
    }
    // The first word that is not a number is nearly always `comm`.
    ThreadId thread = ThreadId::none;
    if (const auto name = std::ranges::find_if_not(entry.words, scan::all_digits);
        name != entry.words.end()) {
      thread = builder.thread({.name = builder.string(*name)});
      entry.words.erase(name);
    }
    StackId stack = builder.thread_root(thread);
    for (const std::string& word : entry.words)
      stack = builder.stack(stack, builder.frame(word, FrameKind::marker));
    // The usual order is kstack, ustack. Where the kernel's stack can be told, it goes last in any case.
    std::ranges::reverse(entry.stacks);
    std::ranges::stable_partition(entry.stacks,
                                  [](const PrintedStack& printed) { return printed.kernel_frames() == 0; });
    for (PrintedStack& printed : entry.stacks) {
      if (printed.kernel_frames() > 0) printed.end_kernel_part();
      stack = printed.append_to(stack, reading_);
    }
    rows_.add(stack, thread, weights);
    reading_.lines_read += static_cast<std::int64_t>(entry.depth + entry.stacks.size()) + 1;
  }

  Reading& reading_;
  DecimalRows rows_;
  std::vector<std::string> maps_;  // by metric
  std::optional<Entry> entry_;
  bool has_stacks_ = false;
};

}  // namespace

bool sniff_bpftrace(std::string_view head) {
  while (!head.empty()) {
    std::string_view line = scan::trim_end(scan::take_line(head));
    if (take_map_name(line) && (line.empty() || line.ends_with(',') || scan::contains(line, "]: ")))
      return true;
  }
  return false;
}

void read_bpftrace(Reading& reading) {
  BpftraceReader reader(reading);
  read_line_by_line(reading,
                    [&](std::string_view line, std::uint64_t number) { reader.add_line(line, number); });
  reader.finish();
}

}  // namespace flamewright
