#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>

#include "analyzer/resolve/binary_store.hpp"

namespace flamewright {

// The processes and threads that events have told of, with what each has mapped.
class ProcessTable {
 public:
  // `options` must outlive the table.
  explicit ProcessTable(const ResolverOptions& options)
      : options_(options), binaries_(options), detector_(options) {}

  bool seed(std::int32_t pid);
  // Returns null for anonymous memory.
  std::shared_ptr<Binary> on_mapping(const MappingEvent& event);
  void on_fork(const ForkEvent& event);
  void on_name(const NameEvent& event);
  // Returns whether that was the last thread of its process.
  bool on_exit(const ExitEvent& event);

  // The process and thread of a sample, made if they are new.
  std::pair<Process&, const Task&> sampled(std::int32_t pid, std::int32_t tid);

  // For an address outside every known mapping, since events can be lost, or in a file that could not be
  // opened for lack of descriptors. True when /proc had more to tell.
  bool read_missed_mappings(std::int32_t pid);

  // Called between profiles. Forgets what has gone.
  void trim();
  void release_binaries() { binaries_.trim(); }

 private:
  Process& process(std::int32_t pid);
  Process& seeded_process(std::int32_t pid);
  Task& running_task(Process& owner, std::int32_t tid);
  void forget_oldest_exit();
  void add_mapping(const MappingEvent& event, Mapping mapping, Process& owner);
  void add_mapping_from_proc(const proc::CodeMapping& code, Process& owner);

  const ResolverOptions& options_;
  BinaryStore binaries_;
  RuntimeDetector detector_;
  std::shared_ptr<const TargetRoot> our_root_ = std::make_shared<TargetRoot>();
  absl::flat_hash_map<std::int32_t, std::unique_ptr<Process>> processes_;
  // A thread is sampled for a moment after its exit event, so the latest to exit are kept.
  std::deque<ExitEvent> exits_;
  std::uint64_t profile_number_ = 0;
};

}  // namespace flamewright
