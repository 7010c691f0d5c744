#include "analyzer/resolve/resolver.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/resolve/notes.hpp"
#include "analyzer/resolve/process_table.hpp"
#include "analyzer/resolve/symbols/kernel_code.hpp"
#include "analyzer/resolve/unwind/walker.hpp"

namespace flamewright {
namespace {

// 0 for a thread with no user side. That is also what the registers of io_uring's workers hold.
std::uint64_t user_address_of(const SampleEvent& sample) {
  if (sample.registers.has(Register::ip)) return sample.registers[Register::ip];
  return sample.user_chain.empty() ? 0 : sample.user_chain.front();
}

}  // namespace

class Resolver::State {
 public:
  explicit State(ResolverOptions chosen) : options(std::move(chosen)) {}

  // Fills `user_frames`.
  StackQuality walk(const SampleEvent& sample, Process& process) {
    user_frames.clear();
    if (user_address_of(sample) == 0) {
      if (sample.kernel_chain.empty()) return StackQuality::incomplete;
      return sample.kernel_chain.size() >= options.chain_limit ? StackQuality::truncated
                                                               : StackQuality::complete;
    }
    const DescriptorShortageWatch shortage;
    const StackQuality quality = walk_user_side(sample, process);
    if (!shortage.happened()) return quality;
    // Tables read as empty meanwhile, so only the sampled address itself can be trusted.
    ++samples_without_descriptors;
    for (const CodeAddress& frame : user_frames) {
      if (auto* binary = dynamic_cast<Binary*>(frame.source)) binary->drop_unwind_rules();
    }
    user_frames.resize(std::min<std::size_t>(user_frames.size(), 1));
    return StackQuality::incomplete;
  }

  StackQuality walk_user_side(const SampleEvent& sample, Process& process) {
    const StackQuality quality = walk_user_stack(sample, process, options, user_frames);
    if (quality != StackQuality::incomplete) return quality;
    if (user_frames.size() <= 1 && options.mark_short_stacks &&
        kernel->is_leaving_program(sample.kernel_chain)) {
      user_frames.clear();
      return StackQuality::complete;
    }
    const auto* last = user_frames.empty() ? nullptr : dynamic_cast<Binary*>(user_frames.back().source);
    const bool may_be_in_proc = process.mappings.find(user_address_of(sample)) == nullptr ||
                                (last != nullptr && last->lacks_descriptor());
    if (!may_be_in_proc || !processes.read_missed_mappings(sample.pid)) return quality;
    return walk_user_stack(sample, process, options, user_frames);
  }

  ResolverOptions options;
  ProcessTable processes{options};
  std::shared_ptr<KernelCode> kernel = std::make_shared<KernelCode>(options.kernel_symbolizer);
  UnsymbolizedProfile profile{options.detail, options.addresses};
  std::vector<CodeAddress> user_frames;
  std::int64_t samples_without_descriptors = 0;
};

Resolver::Resolver(ResolverOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Resolver::~Resolver() = default;

bool Resolver::seed_process(std::int32_t pid) { return state_->processes.seed(pid); }
void Resolver::on_mapping(const MappingEvent& event) { state_->processes.on_mapping(event); }
void Resolver::on_fork(const ForkEvent& event) { state_->processes.on_fork(event); }
void Resolver::on_name(const NameEvent& event) { state_->processes.on_name(event); }
void Resolver::on_exit(const ExitEvent& event) { state_->processes.on_exit(event); }

MetricId Resolver::add_metric(Metric metric) {
  return state_->profile.builder().add_metric(std::move(metric));
}

UnwoundSample Resolver::unwind(const SampleEvent& sample) {
  UnsymbolizedProfile& profile = state_->profile;
  ProfileBuilder& builder = profile.builder();
  const auto [process, task] = state_->processes.sampled(sample.pid, sample.tid);
  const ThreadId thread = profile.thread(task.name, process.name, sample.cgroup, sample.pid, sample.tid);
  const StackQuality quality = state_->walk(sample, process);

  StackId stack = builder.thread_root(thread);
  const auto mark = [&](std::string_view marker) {
    stack = builder.stack(stack, builder.frame(marker, FrameKind::marker));
  };
  if (!sample.marker.empty()) mark(sample.marker);
  if (quality != StackQuality::complete && state_->options.mark_short_stacks)
    mark(quality == StackQuality::truncated ? kTruncatedMarker : kIncompleteMarker);
  for (std::size_t depth = state_->user_frames.size(); depth-- > 0;)
    stack = builder.stack(stack, profile.frame(state_->user_frames[depth]));
  for (std::size_t depth = sample.kernel_chain.size(); depth-- > 0;) {
    const std::uint64_t address = sample.kernel_chain[depth];
    stack = builder.stack(stack, profile.frame({state_->kernel.get(), depth == 0 ? address : address - 1}));
  }
  return {thread, stack, quality};
}

void Resolver::add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
                       std::optional<std::int64_t> time) {
  state_->profile.add_row(sample, values, time);
}

UnsymbolizedProfile Resolver::cut(std::span<UnwoundSample* const> still_needed) {
  UnsymbolizedProfile ended = std::exchange(state_->profile, state_->profile.successor(still_needed));
  make_room_for_descriptors();
  std::vector<Note>& notes = ended.metadata().notes;
  add_unwinding_notes(ended.builder().peek(), ended.sources(), notes);
  if (const std::int64_t samples = std::exchange(state_->samples_without_descriptors, 0)) {
    notes.push_back({"no-descriptors", fmt::format("{} could not be unwound. {}", counted(samples, "sample"),
                                                   kDescriptorShortageAdvice)});
  }
  if (state_->options.unwind == UnwindMode::fp) {
    notes.push_back(
        {"frame-pointers",
         "Stacks follow frame pointers, so the caller of a function built without one is left out."});
  }
  state_->processes.trim();
  return ended;
}

void Resolver::release_binaries() {
  state_->processes.release_binaries();
  make_room_for_descriptors();
}

ProfileBuilder Resolver::finish(std::span<UnwoundSample* const> still_needed) {
  ProfileBuilder symbolized = cut(still_needed).symbolize();
  release_binaries();
  return symbolized;
}

}  // namespace flamewright
