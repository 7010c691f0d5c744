#include "collector/agent/push/parts.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "analyzer/formats/save.hpp"
#include "analyzer/model/importer.hpp"
#include "collector/agent/labels.hpp"

namespace flamewright {
namespace {

// Of profiles with the same labels and millisecond Pyroscope shows only one, taking the others for replicas.
constexpr std::int64_t kNanosBetweenParts = 1'000'000;

// Both servers make a metric's name part of a Prometheus name.
ProfileBuilder builder_like(const Profile& profile) {
  ProfileBuilder builder;
  for (Metric metric : profile.metrics()) {
    std::ranges::replace_if(metric.name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    builder.add_metric(std::move(metric));
  }
  builder.set_default_metric(profile.default_metric());
  builder.metadata() = profile.metadata();
  return builder;
}

std::vector<std::int64_t> values_in_row(const Profile& profile, std::size_t row) {
  std::vector<std::int64_t> values(profile.metrics().size());
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    values[metric] = profile.row_values(static_cast<MetricId>(metric))[row];
  }
  return values;
}

// Each set of labels is a series to the server, which allows only so many. So threads get no label, and
// their names stay at the roots of their stacks.
ThreadId coarse_thread(const Profile& slice, ThreadId id, ProfileBuilder& builder) {
  const Thread& thread = slice.thread(id);
  const bool slice_has_cgroup = builder.metadata().labels.contains("cgroup");
  return builder.thread({.process = builder.string(slice.string(thread.process)),
                         .cgroup = builder.string(slice_has_cgroup ? "" : slice.string(thread.cgroup))});
}

// Pyroscope would cut off the innermost frames, and so give their time to a caller without a word.
StackId shallow_stack(std::span<const FrameId> frames, ProfileImporter& importer, ProfileBuilder& builder) {
  StackId stack = builder.stack(StackId::root, importer.frame(frames.front()));
  stack = builder.stack(stack, builder.frame(kTruncatedMarker, FrameKind::marker));
  for (const FrameId frame : frames.last(kMostPushedDepth - 2)) {
    stack = builder.stack(stack, importer.frame(frame));
  }
  return stack;
}

std::string encode_rows(const Profile& prepared, const PushMark& mark, std::span<const std::size_t> rows,
                        bool with_labels) {
  ProfileBuilder builder = builder_like(prepared);
  builder.metadata().start_time += mark.parts * kNanosBetweenParts;
  if (rows.size() < prepared.row_count()) builder.metadata().counters.reset();
  ProfileImporter importer(prepared, builder);
  for (const std::size_t row : rows) {
    const ThreadId thread = with_labels ? importer.thread(prepared.row_threads()[row]) : ThreadId::none;
    builder.add_row(importer.stack(prepared.row_stacks()[row]), thread, values_in_row(prepared, row));
  }
  StringSink encoded;
  save_profile(std::move(builder).build(), "pprof", encoded);
  return std::move(encoded.text);
}

// In a prepared slice a thread is no more than a process's name and a cgroup.
std::vector<Series> encode_series(const Profile& prepared, const PushMark& mark, std::int64_t row_count,
                                  bool keeps_sample_labels) {
  std::map<ThreadId, std::vector<std::size_t>> rows_by_thread;
  for (auto row = static_cast<std::size_t>(mark.rows); row_count > 0; ++row, --row_count)
    rows_by_thread[keeps_sample_labels ? ThreadId::none : prepared.row_threads()[row]].push_back(row);
  std::vector<Series> series;
  for (const auto& [id, rows] : rows_by_thread) {
    const Thread& thread = prepared.thread(id);
    Labels labels{{"process", std::string(prepared.string(thread.process))},
                  {"cgroup", std::string(prepared.string(thread.cgroup))}};
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    series.push_back({std::move(labels), encode_rows(prepared, mark, rows, keeps_sample_labels)});
  }
  return series;
}

// gzip ends with it, lowest byte first.
std::int64_t unpacked_size(std::string_view gzip) {
  std::int64_t size = 0;
  for (std::size_t back = 1; back <= 4; ++back) {
    size = size << 8 | static_cast<unsigned char>(gzip[gzip.size() - back]);
  }
  return size;
}

}  // namespace

Profile prepare_for_push(const Profile& slice) {
  ProfileBuilder builder = builder_like(slice);
  // A command line may hold secrets, and the servers show none.
  builder.metadata().command.clear();
  // The slice's label would hide those of its samples.
  if (shared_cgroup(slice).empty()) builder.metadata().labels.erase("cgroup");
  ProfileImporter importer(slice, builder);
  std::vector<FrameId> frames;
  for (std::size_t row = 0; row < slice.row_count(); ++row) {
    slice.stacks().frames_of(slice.row_stacks()[row], frames);
    const StackId stack = frames.size() > kMostPushedDepth ? shallow_stack(frames, importer, builder)
                                                           : importer.stack(slice.row_stacks()[row]);
    builder.add_row(stack, coarse_thread(slice, slice.row_threads()[row], builder),
                    values_in_row(slice, row));
  }
  return std::move(builder).build();
}

Part part_after(const Profile& prepared, const PushMark& mark, std::int64_t most_rows,
                std::int64_t most_bytes, bool keeps_sample_labels) {
  Part part{.rows = std::min(most_rows, static_cast<std::int64_t>(prepared.row_count()) - mark.rows)};
  for (;; part.rows /= 2) {
    part.series = encode_series(prepared, mark, part.rows, keeps_sample_labels);
    std::int64_t bytes = 0;
    for (const Series& series : part.series) bytes += unpacked_size(series.pprof);
    if (part.rows == 1 || bytes <= most_bytes) return part;
  }
}

}  // namespace flamewright
