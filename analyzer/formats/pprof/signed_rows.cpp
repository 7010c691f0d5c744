#include "analyzer/formats/pprof/signed_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright::pprof {

void SignedRows::add(StackId stack, ThreadId thread, LabelSetId labels,
                     std::span<const std::int64_t> values) {
  const auto [position, is_new] = positions_.try_emplace({stack, thread}, rows_.size());
  if (is_new) rows_.push_back({stack, thread, labels, std::vector<std::int64_t>(values.size())});
  if (rows_[position->second].labels != labels) rows_[position->second].labels = LabelSetId::none;
  std::vector<std::int64_t>& sums = rows_[position->second].sums;
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    if (__builtin_add_overflow(sums[metric], values[metric], &sums[metric]) || sums[metric] == INT64_MIN)
      throw Error({}, "a stack's weight is over the limit of 2^63 - 1", "Check that the file is a profile.");
  }
}

void SignedRows::finish(Reading& reading) const {
  ProfileBuilder& builder = reading.builder;
  std::vector<std::pair<MetricId, MetricId>> splits;  // a metric, and that of its decreases
  for (std::size_t index = 0, count = builder.peek().metrics().size(); index < count; ++index) {
    if (std::ranges::none_of(rows_, [index](const Row& row) { return row.sums[index] < 0; })) continue;
    if (builder.peek().metrics().size() == limits::kMetrics) throw too_many_metrics();
    Metric decrease = builder.peek().metrics()[index];
    decrease.name += " decrease";
    splits.emplace_back(static_cast<MetricId>(index), builder.add_metric(std::move(decrease)));
  }
  for (const Row& row : rows_) {
    std::vector<std::int64_t> values = row.sums;
    for (const auto& split : splits) {
      const std::int64_t sum = row.sums[index_of(split.first)];
      values[index_of(split.first)] = std::max<std::int64_t>(sum, 0);
      values.push_back(std::max<std::int64_t>(-sum, 0));
    }
    builder.add_row(row.stack, row.thread, values, std::nullopt, row.labels);
  }
  const Profile& profile = builder.peek();
  for (const auto& [increase, decrease] : splits) {
    const Metric& metric = profile.metric(increase);
    reading.caution(
        "negative-values",
        fmt::format("the metric '{0}' has negative values, so it holds only the stacks that grew, by {1}; "
                    "those that shrank, by {2}, are in '{0} decrease'",
                    metric.name, format_value(profile.total(increase), metric),
                    format_value(profile.total(decrease), metric)),
        fmt::format("{} chooses between them.", Setting::metric));
  }
}

}  // namespace flamewright::pprof
