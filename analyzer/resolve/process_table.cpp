#include "analyzer/resolve/process_table.hpp"

#include <algorithm>

#include "analyzer/base/process_tree.hpp"
#include "analyzer/resolve/moved_text.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kExitsRemembered = 1024;
constexpr std::chrono::milliseconds kBetweenReadings{250};
// An exit event can be lost, so /proc is asked about a thread that has been idle for this many profiles.
constexpr std::uint64_t kProfilesUntilChecked = 6;

}  // namespace

Process& ProcessTable::process(std::int32_t pid) {
  std::unique_ptr<Process>& entry = processes_[pid];
  if (!entry) {
    entry = std::make_unique<Process>();
    entry->identity = {.own_pid = pid, .user = ::geteuid()};
    entry->root = our_root_;
  }
  return *entry;
}

Process& ProcessTable::seeded_process(std::int32_t pid) {
  Process& found = process(pid);
  if (options_.live && !found.history_known) seed(pid);
  return found;
}

Task& ProcessTable::running_task(Process& owner, std::int32_t tid) {
  Task& task = owner.tasks[tid];
  task.exited = false;
  task.last_seen = profile_number_;
  return task;
}

void ProcessTable::add_mapping(const MappingEvent& event, Mapping mapping, Process& owner) {
  // What it takes to find a perf map must be learned while the process lives.
  if (!mapping.binary && options_.live && !owner.identity_read) {
    const DescriptorShortageWatch shortage;
    owner.identity = proc::identity(event.pid).value_or(owner.identity);
    owner.root = TargetRoot::of(event.pid, owner.root);
    owner.identity_read = !shortage.happened();
    owner.edit_address_space().jit.reset();  // which was made without them
  }
  if (const RuntimeKind* kind = detector_.kind_at(mapping, event.start))
    owner.runtimes.add(*kind, mapping, event.pid, options_);
  owner.edit_address_space().mappings.assign(event.start, event.start + event.length, std::move(mapping));
}

void ProcessTable::add_mapping_from_proc(const proc::CodeMapping& code, Process& owner) {
  const Mapping mapping = binaries_.map(code.event, owner, true);
  add_mapping(code.event, mapping, owner);
  if (mapping.elf() != nullptr) return;
  for (const MappingEvent& neighbour : code.neighbours) {
    const auto text = text_beside(code.event, neighbour, binaries_.map(neighbour, owner, true).binary);
    if (!text) continue;
    owner.edit_address_space().mappings.assign(text->start, text->end, text->mapping);
    return;
  }
}

bool ProcessTable::seed(std::int32_t pid) {
  Process& seeded = process(pid);
  seeded.history_known = true;
  for (const std::int32_t tid : threads_of(pid)) {
    if (seeded.tasks.contains(tid) && !seeded.tasks[tid].name.empty()) continue;
    const std::string& name = running_task(seeded, tid).name = proc::thread_name(pid, tid);
    if (tid == pid) seeded.name = name;
  }
  const auto mappings = proc::executable_mappings(pid);
  for (const proc::CodeMapping& code : mappings) add_mapping_from_proc(code, seeded);
  return !mappings.empty();
}

bool ProcessTable::read_missed_mappings(std::int32_t pid) {
  Process& owner = process(pid);
  const auto now = std::chrono::steady_clock::now();
  if (!options_.live || now < owner.next_reading) return false;
  const DescriptorShortageWatch shortage;
  bool added = false;
  const auto is_known = [&](std::uint64_t address) {
    const Mapping* known = owner.mappings().find(address);
    return known != nullptr && !(known->binary && known->binary->lacks_descriptor());
  };
  // /proc is ahead of the events, so it only fills gaps.
  for (const proc::CodeMapping& code : proc::executable_mappings(pid)) {
    if (is_known(code.event.start) && is_known(code.event.start + code.event.length - 1)) continue;
    add_mapping_from_proc(code, owner);
    added = true;
  }
  if (!shortage.happened()) owner.next_reading = now + kBetweenReadings;
  return added;
}

std::shared_ptr<Binary> ProcessTable::on_mapping(const MappingEvent& event) {
  Process& owner = process(event.pid);
  const Mapping mapping = binaries_.map(event, owner, false);
  const auto covered = mapping.elf() == nullptr ? text_under(event, owner) : std::nullopt;
  add_mapping(event, mapping, owner);
  if (!covered) return mapping.binary;
  if (covered->mapping.elf()->is_program()) {
    owner.edit_address_space().mappings.assign(covered->start, covered->end, covered->mapping);
  } else if (options_.live) {
    // No event tells that a library was unloaded, after which JIT code may take its place. /proc does.
    for (const proc::CodeMapping& code : proc::executable_mappings(event.pid)) {
      if (event.start - code.event.start < code.event.length) add_mapping_from_proc(code, owner);
    }
  }
  return mapping.binary;
}

void ProcessTable::on_fork(const ForkEvent& event) {
  Process& parent = seeded_process(event.parent_pid);
  const auto forking = parent.tasks.find(event.parent_tid);
  const std::string name = forking == parent.tasks.end() ? parent.name : forking->second.name;
  if (event.pid != event.parent_pid) {
    processes_.erase(event.pid);
    Process& child = process(event.pid);
    child.name = name;
    child.identity.user = parent.identity.user;
    child.root = parent.root;
    child.edit_address_space().mappings = parent.edit_address_space().mappings.share();
    child.runtimes = parent.runtimes.forked();
    child.history_known = !parent.mappings().empty();
  }
  running_task(process(event.pid), event.tid).name = name;
}

void ProcessTable::on_name(const NameEvent& event) {
  Process& owner = process(event.pid);
  if (event.exec) {
    owner.edit_address_space() = {};
    owner.runtimes = {};
    owner.tasks.clear();
    owner.history_known = true;
    owner.identity_read = false;
  }
  running_task(owner, event.tid).name = event.name;
  if (event.tid == event.pid) owner.name = event.name;
}

bool ProcessTable::on_exit(const ExitEvent& event) {
  const auto owner = processes_.find(event.pid);
  if (owner == processes_.end()) return false;
  running_task(*owner->second, event.tid).exited = true;
  const bool was_last =
      std::ranges::all_of(owner->second->tasks, [](const auto& thread) { return thread.second.exited; });
  exits_.push_back(event);
  if (exits_.size() > kExitsRemembered) forget_oldest_exit();
  return was_last;
}

void ProcessTable::forget_oldest_exit() {
  const ExitEvent oldest = exits_.front();
  exits_.pop_front();
  const auto old_owner = processes_.find(oldest.pid);
  if (old_owner == processes_.end()) return;
  auto& tasks = old_owner->second->tasks;
  if (const auto task = tasks.find(oldest.tid); task != tasks.end() && task->second.exited) tasks.erase(task);
  if (tasks.empty()) processes_.erase(old_owner);
}

std::pair<Process&, const Task&> ProcessTable::sampled(std::int32_t pid, std::int32_t tid) {
  Process& owner = seeded_process(pid);
  const auto known = owner.tasks.find(tid);
  Task& task = known != owner.tasks.end() ? known->second : running_task(owner, tid);
  if (task.name.empty() && options_.live) task.name = proc::thread_name(pid, tid);
  if (task.name.empty()) task.name = owner.name.empty() ? "[unknown]" : owner.name;
  task.last_seen = profile_number_;
  return {owner, task};
}

void ProcessTable::trim() {
  absl::erase_if(processes_, [&](const auto& entry) {
    const std::int32_t pid = entry.first;
    entry.second->runtimes.trim();
    absl::erase_if(entry.second->tasks, [&](const auto& thread) {
      const std::uint64_t idle = profile_number_ - thread.second.last_seen;
      if (idle == 0 || thread.second.exited) return idle != 0;
      return options_.live && idle % kProfilesUntilChecked == 0 && !proc::thread_exists(pid, thread.first);
    });
    return entry.second->tasks.empty() && !(options_.live && proc::thread_exists(pid, pid));
  });
  ++profile_number_;
}

}  // namespace flamewright
