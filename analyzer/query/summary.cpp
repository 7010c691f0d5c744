#include "analyzer/query/summary.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/homonyms.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kFewSamples = 100;

struct StackShape {
  std::uint32_t depth : 25 = 0;
  bool in_waker : 1 = false;
  bool in_kernel : 1 = false;  // this and the next are of the thread's own innermost frame
  bool unnamed : 1 = false;
  bool off_cpu : 1 = false;
  bool truncated : 1 = false;
  bool incomplete : 1 = false;
  bool counted : 1 = false;
};

std::vector<StackShape> stack_shapes(const Profile& profile) {
  const auto find = [&](std::string_view marker) { return profile.strings().find(marker); };
  const auto off_cpu = find(kOffCpuMarker);
  const auto truncated = find(kTruncatedMarker);
  const auto incomplete = find(kIncompleteMarker);
  const auto woken_by = find(kWokenByMarker);
  const StackTree& tree = profile.stacks();
  std::vector<StackShape> shapes(tree.size());
  for (std::size_t node = 1; node < shapes.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const StringId name = profile.frame(tree.frame(stack)).function;
    StackShape shape = shapes[index_of(tree.parent(stack))];
    ++shape.depth;
    shape.in_waker = shape.in_waker || woken_by == name;
    if (const Frame& frame = profile.frame(tree.frame(stack)); !shape.in_waker) {
      shape.in_kernel = frame.kind() == FrameKind::kernel;
      shape.unnamed = frame.unsymbolized;
    }
    shape.off_cpu = shape.off_cpu || off_cpu == name;
    shape.truncated = shape.truncated || truncated == name;
    shape.incomplete = shape.incomplete || incomplete == name;
    shapes[node] = shape;
  }
  return shapes;
}

std::vector<ThreadWeight> thread_weights(const Profile& profile) {
  std::vector<ThreadWeight> threads(profile.threads().size());
  const auto values = profile.row_values(profile.default_metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const ThreadId thread = profile.row_threads()[row];
    threads[index_of(thread)].thread = thread;
    threads[index_of(thread)].weight += values[row];
  }
  std::erase_if(threads, [](const ThreadWeight& entry) { return entry.thread == ThreadId::none; });
  std::ranges::stable_sort(threads, std::greater(), &ThreadWeight::weight);
  return threads;
}

// Never rounds something to nothing.
std::string some_percent(std::int64_t part, std::int64_t total) {
  const double percent = 100 * share_of(part, total);
  return percent < 0.1 ? "Under 0.1%" : fmt::format("{:.1f}%", percent);
}

}  // namespace

Summary summarise(const Profile& profile) {
  Summary summary{.total = profile.total(profile.default_metric()), .threads = thread_weights(profile)};
  std::vector<StackShape> shapes = stack_shapes(profile);
  const auto values = profile.row_values(profile.default_metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    if (stack == StackId::root || values[row] == 0) continue;
    StackShape& shape = shapes[index_of(stack)];
    if (shape.in_kernel) summary.kernel += values[row];
    if (shape.unnamed) summary.unnamed += values[row];
    if (shape.off_cpu) summary.off_cpu += values[row];
    if (shape.truncated) summary.truncated += values[row];
    if (shape.incomplete) summary.incomplete += values[row];
    if (!shape.counted) ++summary.distinct_stacks;
    shape.counted = true;
    summary.deepest_stack = std::max<std::size_t>(summary.deepest_stack, shape.depth);
  }
  return summary;
}

std::vector<std::string> caveats(const Profile& profile, const Summary& summary, Grouping grouping) {
  std::vector<std::string> sentences;
  if (const auto& counters = profile.metadata().counters; counters && counters->lost > 0) {
    sentences.push_back(fmt::format("The recording lost {} and kept {}.", counted(counters->lost, "sample"),
                                    with_commas(counters->kept)));
  }
  const auto mention = [&](std::int64_t weight, std::string_view what) {
    if (weight > 0)
      sentences.push_back(
          fmt::format("{} of the profile is in {}.", some_percent(weight, summary.total), what));
  };
  mention(summary.truncated, "stacks cut at the recorder's limit, shown under [truncated]");
  mention(summary.incomplete, "stacks whose callers could not be found, shown under [incomplete]");
  mention(summary.unnamed, "functions with no symbol, shown by their module in brackets");
  if (const auto count = profile.metric(profile.default_metric()).sample_count) {
    if (const std::int64_t samples = profile.total(*count); samples > 0 && samples < kFewSamples) {
      sentences.push_back(
          fmt::format("With only {}, shares are rough. Record for longer or at a higher rate.",
                      counted(samples, "sample")));
    }
  }
  if (auto homonyms = homonym_warning(profile, grouping)) {
    homonyms->what.front() = absl::ascii_toupper(homonyms->what.front());
    sentences.push_back(fmt::format("{}. {}", homonyms->what, homonyms->remedy));
  }
  for (const Note& note : profile.metadata().notes) sentences.push_back(note.text);
  return sentences;
}

std::string describe_total(const Profile& profile, MetricId id) {
  const Metric& metric = profile.metric(id);
  std::string text = format_value(profile.total(id), metric);
  if (metric.noun() != metric.name) text += " of " + metric.name;
  if (metric.sample_count && metric.sample_count != id)
    text += " in " + counted(profile.total(*metric.sample_count), "sample");
  return text;
}

}  // namespace flamewright
