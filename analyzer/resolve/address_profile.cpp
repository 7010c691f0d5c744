#include "analyzer/resolve/address_profile.hpp"

namespace flamewright {

ThreadId AddressProfile::thread(std::string_view name, std::string_view process, std::string_view cgroup,
                                std::int32_t pid, std::int32_t tid) {
  return rows_.thread({rows_.string(name), rows_.string(process), rows_.string(cgroup), pid, tid});
}

StackId AddressProfile::thread_root(ThreadId thread) {
  return under_text(StackId::root, rows_.peek().thread(thread).name, FrameKind::thread);
}

StackId AddressProfile::under_text(StackId caller, StringId text, FrameKind kind) {
  const auto [entry, is_new] = text_ids_.try_emplace({text, kind}, static_cast<FrameId>(locations_.size()));
  if (is_new) locations_.push_back({.text = text, .kind = kind});
  return rows_.stack(caller, entry->second);
}

StackId AddressProfile::under_code(StackId caller, const CodeAddress& code) {
  const auto [entry, is_new] =
      code_ids_.try_emplace({code.source, code.address}, static_cast<FrameId>(locations_.size()));
  if (is_new) {
    locations_.push_back({.code = code});
    if (code.source != nullptr && !sources_.contains(code.source))
      sources_[code.source] = code.source->shared_from_this();
  }
  return rows_.stack(caller, entry->second);
}

void AddressProfile::add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
                             std::optional<std::int64_t> time, std::int64_t samples) {
  rows_.add_row(sample.stack, sample.thread, values, time);
  samples_by_stack_.resize(rows_.peek().stacks().size());
  samples_by_stack_[index_of(sample.stack)] += samples;
  counters_.kept += samples;
  if (sample.quality == StackQuality::truncated) counters_.truncated += samples;
  if (sample.quality == StackQuality::incomplete) counters_.incomplete += samples;
}

AddressProfile AddressProfile::successor(std::span<UnwoundSample* const> carried) const {
  const Profile& old = rows_.peek();
  AddressProfile next(detail_);
  for (const Metric& metric : old.metrics()) next.add_metric(metric);
  std::vector<FrameId> frames;
  for (UnwoundSample* sample : carried) {
    const Thread& owner = old.thread(sample->thread);
    sample->thread = next.thread(old.string(owner.name), old.string(owner.process), old.string(owner.cgroup),
                                 owner.pid, owner.tid);
    old.stacks().frames_of(sample->stack, frames);
    sample->stack = StackId::root;
    for (const FrameId frame : frames) {
      const Location& location = locations_[index_of(frame)];
      sample->stack =
          is_code(location.kind)
              ? next.under_code(sample->stack, location.code)
              : next.under_text(sample->stack, next.rows_.string(old.string(location.text)), location.kind);
    }
  }
  return next;
}

}  // namespace flamewright
