#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

// A profile whose frames are still addresses.
class AddressProfile {
 public:
  // What a FrameId in rows() stands for: an address, or the text of a thread's name or a marker.
  struct Location {
    CodeAddress code;
    StringId text = StringId::empty;
    FrameKind kind = FrameKind::user;
  };

  explicit AddressProfile(RowDetail detail) : detail_(detail), rows_(detail) {}

  MetricId add_metric(Metric metric) { return rows_.add_metric(std::move(metric)); }
  ThreadId thread(std::string_view name, std::string_view process, std::string_view cgroup, std::int32_t pid,
                  std::int32_t tid);
  StackId thread_root(ThreadId thread);
  StackId under_marker(StackId caller, std::string_view marker) {
    return under_text(caller, rows_.string(marker), FrameKind::marker);
  }
  StackId under_code(StackId caller, const CodeAddress& code);
  void add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time, std::int64_t samples);
  void add_note(std::string note) { rows_.metadata().notes.push_back(std::move(note)); }

  // One with the same metrics and no rows, to which `carried` is moved over.
  AddressProfile successor(std::span<UnwoundSample* const> carried) const;

  RowDetail detail() const { return detail_; }
  const Profile& rows() const { return rows_.peek(); }
  std::span<const Location> locations() const { return locations_; }
  const SampleCounters& counters() const { return counters_; }
  // How many samples have just this stack.
  std::int64_t samples_at(StackId stack) const {
    return index_of(stack) < samples_by_stack_.size() ? samples_by_stack_[index_of(stack)] : 0;
  }

 private:
  StackId under_text(StackId caller, StringId text, FrameKind kind);

  RowDetail detail_;
  ProfileBuilder rows_;
  std::vector<Location> locations_;
  absl::flat_hash_map<std::pair<const CodeSource*, std::uint64_t>, FrameId> code_ids_;
  absl::flat_hash_map<std::pair<StringId, FrameKind>, FrameId> text_ids_;
  // Keeps each source alive for as long as an address refers to it.
  absl::flat_hash_map<const CodeSource*, std::shared_ptr<CodeSource>> sources_;
  std::vector<std::int64_t> samples_by_stack_;
  SampleCounters counters_;
};

}  // namespace flamewright
