#include "analyzer/resolve/unsymbolized_profile.hpp"

namespace flamewright {

UnsymbolizedProfile::UnsymbolizedProfile(RowDetail detail, bool keeps_addresses)
    : builder_(detail), keeps_addresses_(keeps_addresses) {
  metadata().counters.emplace();
  prototypes_[nullptr] = {.function = builder_.string(placeholder_name({})), .unsymbolized = true};
}

ThreadId UnsymbolizedProfile::thread(std::string_view name, std::string_view process, std::string_view cgroup,
                                     std::int32_t pid, std::int32_t tid) {
  return builder_.thread(
      {builder_.string(name), builder_.string(process), builder_.string(cgroup), pid, tid});
}

FrameId UnsymbolizedProfile::frame(const CodeAddress& code, bool in_interpreter) {
  const auto [entry, is_new] = frames_.try_emplace({code.source, code.address, in_interpreter});
  if (!is_new) return entry->second;
  const auto [prototype, is_new_source] = prototypes_.try_emplace(code.source);
  if (is_new_source) {
    // Two sources may have one path, as the JIT code of two processes has.
    CodeSource& source = *sources_.emplace_back(code.source->shared_from_this());
    prototype->second = {.function = builder_.string(placeholder_name(source.path())),
                         .module = builder_.distinct_module(source.path(), source.build_id(), source.range()),
                         .type = source.type(),
                         .unsymbolized = true};
  }
  Frame made = prototype->second;
  made.type.in_interpreter = in_interpreter;
  made.location = builder_.location({.address = code.address});
  return entry->second = builder_.frame(made);
}

void UnsymbolizedProfile::add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
                                  std::optional<std::int64_t> time, std::int64_t samples, LabelSetId labels) {
  builder_.add_row(sample.stack, sample.thread, values, time, labels);
  SampleCounters& counters = *metadata().counters;
  counters.kept += samples;
  if (sample.quality == StackQuality::truncated) counters.truncated += samples;
  if (sample.quality == StackQuality::incomplete) counters.incomplete += samples;
}

UnwoundSample UnsymbolizedProfile::woken_by(UnwoundSample waiter, const UnwoundSample& waker) {
  std::vector<FrameId> frames;
  builder_.peek().stacks().frames_of(waker.stack, frames);
  waiter.stack = builder_.stack(waiter.stack, builder_.frame(kWokenByMarker, FrameKind::marker));
  for (const FrameId id : frames) {
    Frame copy = builder_.peek().frame(id);
    // The usual markers would count against the waiter's stack.
    if (copy.type.role == FrameRole::marker) copy.function = builder_.string("[callers unknown]");
    copy.type.role = FrameRole::waker;
    waiter.stack = builder_.stack(waiter.stack, builder_.frame(copy));
  }
  return waiter;
}

UnsymbolizedProfile UnsymbolizedProfile::successor(std::span<UnwoundSample* const> carried) const {
  const Profile& old = builder_.peek();
  UnsymbolizedProfile next(builder_.detail(), keeps_addresses_);
  for (const Metric& metric : old.metrics()) next.builder_.add_metric(metric);
  std::vector<FrameId> frames;
  for (UnwoundSample* sample : carried) {
    const Thread& owner = old.thread(sample->thread);
    sample->thread = next.thread(old.string(owner.name), old.string(owner.process), old.string(owner.cgroup),
                                 owner.pid, owner.tid);
    old.stacks().frames_of(sample->stack, frames);
    sample->stack = StackId::root;
    for (const FrameId id : frames) {
      const Frame& frame = old.frame(id);
      sample->stack = next.builder_.stack(
          sample->stack,
          is_code(frame.kind())
              ? next.frame({sources_[index_of(frame.module)].get(), old.location(frame.location).address},
                           frame.type.in_interpreter)
              : next.builder_.frame(old.string(frame.function), frame.kind()));
    }
  }
  return next;
}

ProfileBuilder UnsymbolizedProfile::symbolize(bool with_dwarf) const {
  return flamewright::symbolize(builder_.peek(), sources_, builder_.detail(), keeps_addresses_, leaves_out_,
                                with_dwarf);
}

}  // namespace flamewright
