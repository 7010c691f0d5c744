#include "analyzer/model/importer.hpp"

#include <algorithm>

namespace flamewright {

ProfileImporter::ProfileImporter(const Profile& source, ProfileBuilder& target)
    : source_(source), target_(target), frames_(source.frames().size()), threads_(source.threads().size()) {}

FrameId ProfileImporter::frame(FrameId id) {
  std::optional<FrameId>& imported = frames_[index_of(id)];
  if (!imported) {
    Frame copy = source_.frame(id);
    const Module& module = source_.module(copy.module);
    copy.function = string(copy.function);
    copy.file = string(copy.file);
    copy.module = target_.module(source_.string(module.path), source_.string(module.build_id), module.range);
    if (copy.location != LocationId::none) copy.location = target_.location(source_.location(copy.location));
    imported = target_.frame(copy);
  }
  return *imported;
}

ThreadId ProfileImporter::thread(ThreadId id) {
  std::optional<ThreadId>& imported = threads_[index_of(id)];
  if (!imported) {
    const Thread& from = source_.thread(id);
    imported =
        target_.thread({string(from.name), string(from.process), string(from.cgroup), from.pid, from.tid});
  }
  return *imported;
}

LabelSetId ProfileImporter::labels(LabelSetId id) {
  if (index_of(id) >= label_sets_.size()) label_sets_.resize(index_of(id) + 1);
  std::optional<LabelSetId>& imported = label_sets_[index_of(id)];
  if (!imported) {
    LabelSet copy = common_labels_;
    for (const Label& label : source_.labels(id)) {
      const Label own{string(label.key), string(label.text), label.number, string(label.unit)};
      if (std::ranges::count(common_labels_, own) == 0) copy.push_back(own);
    }
    imported = target_.labels(std::move(copy));
  }
  return *imported;
}

std::span<std::int64_t> ProfileImporter::values(std::size_t row) {
  values_.resize(source_.metrics().size());
  for (std::size_t metric = 0; metric < values_.size(); ++metric)
    values_[metric] = source_.row_values(static_cast<MetricId>(metric))[row];
  return values_;
}

void ProfileImporter::add_row(std::size_t row, StackId stack, std::span<const std::int64_t> values,
                              std::optional<std::int64_t> time) {
  target_.add_row(stack, thread(source_.row_threads()[row]), values, time, labels(source_.row_labels(row)));
}

}  // namespace flamewright
