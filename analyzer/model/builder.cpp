#include "analyzer/model/builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kNoRow = UINT32_MAX;

template <class Id, class Item>
Id intern_item(const Item& item, std::vector<Item>& items, absl::flat_hash_map<Item, Id>& ids) {
  const auto [entry, is_new] = ids.try_emplace(item, static_cast<Id>(items.size()));
  if (is_new) items.push_back(item);
  return entry->second;
}

Error total_overflows(const Metric& metric) {
  return {{},
          fmt::format("the total of '{}' is over the limit of 2^63 - 1{}", metric.name,
                      metric.scale == 0 ? "" : " units of its last decimal place"),
          "Write the weights in a larger unit or with fewer decimals, or read fewer files at once."};
}

}  // namespace

ProfileBuilder::ProfileBuilder(RowDetail detail) : detail_(detail) {
  module({});
  location({});
  thread({});
  labels({});
}

ProfileBuilder ProfileBuilder::like(const Profile& profile, RowDetail detail) {
  ProfileBuilder builder(detail);
  for (const Metric& metric : profile.metrics()) builder.add_metric(metric);
  builder.set_default_metric(profile.default_metric());
  builder.metadata() = profile.metadata();
  return builder;
}

ModuleId ProfileBuilder::module(std::string_view path, std::string_view build_id, AddressRange range) {
  return intern_item(Module{string(path), string(build_id), range}, profile_.modules_, module_ids_);
}

ModuleId ProfileBuilder::distinct_module(std::string_view path, std::string_view build_id,
                                         AddressRange range) {
  profile_.modules_.push_back({string(path), string(build_id), range});
  return static_cast<ModuleId>(profile_.modules_.size() - 1);
}

LocationId ProfileBuilder::location(const Location& location) {
  return intern_item(location, profile_.locations_, location_ids_);
}

LabelSetId ProfileBuilder::labels(LabelSet labels) {
  std::ranges::sort(labels);
  return intern_item(labels, profile_.label_sets_, label_set_ids_);
}

FrameId ProfileBuilder::frame(const Frame& frame) { return intern_item(frame, profile_.frames_, frame_ids_); }

FrameId ProfileBuilder::frame(std::string_view function, FrameKind kind, ModuleId module) {
  return frame(Frame{.function = string(function), .module = module, .type = FrameType::of(kind)});
}

ThreadId ProfileBuilder::thread(const Thread& thread) {
  return intern_item(thread, profile_.threads_, thread_ids_);
}

StackId ProfileBuilder::thread_root(ThreadId thread) {
  const StringId name = profile_.thread(thread).name;
  if (name == StringId::empty) return StackId::root;
  return stack(StackId::root, frame(Frame{.function = name, .type = {.role = FrameRole::thread}}));
}

MetricId ProfileBuilder::add_metric(Metric metric) {
  profile_.metrics_.push_back(std::move(metric));
  profile_.row_values_.emplace_back(profile_.row_count(), 0);
  profile_.totals_.push_back(0);
  return static_cast<MetricId>(profile_.metrics_.size() - 1);
}

void ProfileBuilder::raise_scale(MetricId id, int scale) {
  Metric& metric = profile_.metrics_[index_of(id)];
  std::int64_t& total = profile_.totals_[index_of(id)];
  while (metric.scale < scale) {
    std::int64_t raised = 0;
    if (metric.scale == kMaxScale || __builtin_mul_overflow(total, 10, &raised))
      throw total_overflows(metric);
    total = raised;
    ++metric.scale;
    for (std::int64_t& value : profile_.row_values_[index_of(id)]) value *= 10;
  }
}

void ProfileBuilder::clear_values(MetricId id) {
  std::ranges::fill(profile_.row_values_[index_of(id)], 0);
  profile_.totals_[index_of(id)] = 0;
}

std::uint32_t& ProfileBuilder::summed_row(StackId stack, ThreadId thread, LabelSetId labels) {
  if (index_of(stack) >= first_rows_.size()) first_rows_.resize(profile_.stacks_.size(), kNoRow);
  std::uint32_t& first = first_rows_[index_of(stack)];
  if (first == kNoRow || (profile_.row_threads_[first] == thread && profile_.row_labels(first) == labels))
    return first;
  return further_rows_.try_emplace({stack, thread, labels}, kNoRow).first->second;
}

std::size_t ProfileBuilder::row_for(StackId stack, ThreadId thread, LabelSetId labels) {
  const std::size_t next = profile_.row_count();
  if (detail_ == RowDetail::summed) {
    std::uint32_t& row = summed_row(stack, thread, labels);
    if (row != kNoRow) return row;
    row = static_cast<std::uint32_t>(next);
  }
  profile_.row_stacks_.push_back(stack);
  profile_.row_threads_.push_back(thread);
  if (labels != LabelSetId::none) {
    profile_.row_labels_.resize(next);
    profile_.row_labels_.push_back(labels);
  }
  for (auto& column : profile_.row_values_) column.push_back(0);
  return next;
}

void ProfileBuilder::add_row(StackId stack, ThreadId thread, std::span<const std::int64_t> values,
                             std::optional<std::int64_t> time, LabelSetId labels) {
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    std::int64_t total = 0;
    if (values[metric] < 0) {
      throw Error({}, "a weight is negative, as in one profile subtracted from another",
                  "Give the two original profiles to 'flamewright diff'.");
    }
    if (__builtin_add_overflow(profile_.totals_.at(metric), values[metric], &total)) {
      throw total_overflows(profile_.metrics_[metric]);
    }
  }
  const std::size_t row = row_for(stack, thread, labels);
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    profile_.row_values_[metric][row] += values[metric];
    profile_.totals_[metric] += values[metric];
  }
  every_row_timed_ = every_row_timed_ && time && detail_ == RowDetail::per_sample;
  if (every_row_timed_) {
    profile_.row_times_.push_back(*time);
  } else {
    profile_.row_times_.clear();
  }
}

Profile ProfileBuilder::build() && {
  if (profile_.metrics_.empty()) add_metric({.name = "samples", .unit = std::string(kCountUnit)});
  profile_.stacks_.seal();
  first_rows_ = std::vector<std::uint32_t>();
  further_rows_ = {};
  return std::move(profile_);
}

}  // namespace flamewright
