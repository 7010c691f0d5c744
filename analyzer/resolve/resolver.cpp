#include "analyzer/resolve/resolver.hpp"

#include <fmt/format.h>

#include <ranges>

#include "analyzer/base/text.hpp"
#include "analyzer/resolve/notes.hpp"
#include "analyzer/resolve/process_table.hpp"
#include "analyzer/resolve/symbols/kernel_code.hpp"
#include "analyzer/resolve/symbols/symbol_prefetcher.hpp"
#include "analyzer/resolve/symbols/variable_table.hpp"
#include "analyzer/resolve/unwind/unwinder.hpp"

namespace flamewright {

class Resolver::State {
 public:
  explicit State(ResolverOptions chosen) : options(std::move(chosen)) {}

  std::pair<Process&, ThreadId> process_and_thread(const SampleEvent& sample) {
    const auto [process, task] = processes.sampled(sample.pid, sample.tid);
    return {process, profile.thread(task.name, process.name, sample.cgroup, sample.pid, sample.tid)};
  }

  // Corrects the result for a sample whose user stack is missing for a good reason.
  void excuse_missing_user_stack(const SampleEvent& sample, UserStack& stack) const {
    if (sample.user_address() == 0) {
      stack.frames.clear();
      stack.quality = sample.kernel_chain.empty()                         ? StackQuality::incomplete
                      : sample.kernel_chain.size() >= options.chain_limit ? StackQuality::truncated
                                                                          : StackQuality::complete;
    } else if (stack.quality == StackQuality::incomplete && stack.frames.size() <= 1 &&
               !stack.lacked_descriptors && options.mark_short_stacks &&
               kernel->is_leaving_program(sample.kernel_chain)) {
      stack = {};
    }
  }

  // Events can be lost, and a file that could not be opened may be opened now.
  static bool proc_may_know_more(const SampleEvent& sample, const Process& process, const UserStack& stack) {
    if (stack.quality != StackQuality::incomplete || stack.lacked_descriptors || sample.user_address() == 0)
      return false;
    const auto* last =
        stack.frames.empty() ? nullptr : dynamic_cast<Binary*>(stack.frames.back().code.source);
    return process.mappings().find(sample.user_address()) == nullptr ||
           (last != nullptr && last->lacks_descriptor());
  }

  StackId add_kernel_frames(StackId stack, std::span<const std::uint64_t> chain) {
    for (std::size_t depth = chain.size(); depth-- > 0;)
      stack =
          profile.builder().stack(stack, profile.frame({kernel.get(), chain[depth] - (depth == 0 ? 0 : 1)}));
    return stack;
  }

  ResolverOptions options;
  ProcessTable processes{options};
  std::shared_ptr<KernelCode> kernel = std::make_shared<KernelCode>(options.kernel_symbolizer);
  UnsymbolizedProfile profile{options.detail, options.addresses};
  Unwinder unwinder{options};
  UserStack user_stack;
  absl::flat_hash_map<std::uint64_t, VariableTable> variables;  // by the serial of their binary
  SymbolPrefetcher prefetcher;
  std::size_t prefetched = 0;  // of the profile's sources
  std::int64_t samples_without_descriptors = 0;
  std::map<std::string, std::int64_t> runtime_caveats;  // with their counts of samples
};

Resolver::Resolver(ResolverOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Resolver::~Resolver() = default;

bool Resolver::seed_process(std::int32_t pid) { return state_->processes.seed(pid); }
void Resolver::on_mapping(const MappingEvent& event) {
  const std::shared_ptr<Binary> binary = state_->processes.on_mapping(event);
  // Nearly every stack passes through the C library, so its symbols need not wait for a sample.
  if (state_->options.prefetch_symbols && module_basename(event.path).starts_with("libc.so"))
    state_->prefetcher.prefetch(binary);
}

void Resolver::on_fork(const ForkEvent& event) { state_->processes.on_fork(event); }
void Resolver::on_name(const NameEvent& event) { state_->processes.on_name(event); }
bool Resolver::on_exit(const ExitEvent& event) { return state_->processes.on_exit(event); }

MetricId Resolver::add_metric(Metric metric) {
  return state_->profile.builder().add_metric(std::move(metric));
}

const ResolverOptions& Resolver::options() const { return state_->options; }

UnwoundSample Resolver::unwind(const SampleEvent& sample) {
  const auto [process, thread] = state_->process_and_thread(sample);
  UserStack& stack = state_->user_stack;
  const auto walk = [&, &owner = process] {
    state_->unwinder.unwind(sample, owner.address_space(), stack,
                            owner.runtimes.for_sample(sample, options()));
  };
  walk();
  state_->excuse_missing_user_stack(sample, stack);
  const DescriptorShortageWatch shortage;
  if (State::proc_may_know_more(sample, process, stack) && state_->processes.read_missed_mappings(sample.pid))
    walk();
  if (shortage.happened() && stack.quality == StackQuality::incomplete) stack.lacked_descriptors = true;
  return intern(sample, thread, stack);
}

bool Resolver::is_in_interrupt(const SampleEvent& sample) const {
  return state_->kernel->interrupt_frames(sample.kernel_chain) != 0;
}

UnwoundSample Resolver::unwind_kernel(const SampleEvent& sample, std::string_view thread_name) {
  const std::size_t interrupt = state_->kernel->interrupt_frames(sample.kernel_chain);
  const ThreadId thread = state_->profile.thread(interrupt != 0 ? "[interrupt]" : thread_name, {}, {}, 0, 0);
  return {thread, state_->add_kernel_frames(
                      state_->profile.builder().thread_root(thread),
                      interrupt != 0 ? sample.kernel_chain.first(interrupt) : sample.kernel_chain)};
}

// Only code mappings are known, and a binary's data follows its code.
std::string Resolver::variable_at(const SampleEvent& sample, std::uint64_t address) {
  const Mapping* code =
      state_->processes.sampled(sample.pid, sample.tid).first.mappings().at_or_below(address);
  if (code == nullptr || code->elf() == nullptr || !is_in_data(*code->elf(), address - code->bias)) return {};
  const ElfFile& elf = *code->elf();
  return state_->variables.try_emplace(code->binary->serial(), elf)
      .first->second.name_at(elf, address - code->bias);
}

UnsymbolizedProfile& Resolver::profile() { return state_->profile; }

Resolver::SampleContext Resolver::context_of(const SampleEvent& sample) {
  const auto [process, thread] = state_->process_and_thread(sample);
  return {thread, process.snapshot()};
}

UnwoundSample Resolver::intern(const SampleEvent& sample, ThreadId thread, UserStack& user_stack) {
  state_->excuse_missing_user_stack(sample, user_stack);
  if (user_stack.lacked_descriptors) ++state_->samples_without_descriptors;
  for (const std::string& caveat : user_stack.caveats) ++state_->runtime_caveats[caveat];
  const StackQuality quality = user_stack.quality;
  UnsymbolizedProfile& profile = state_->profile;
  ProfileBuilder& builder = profile.builder();
  StackId stack = builder.thread_root(thread);
  const auto mark = [&](std::string_view marker) {
    stack = builder.stack(stack, builder.frame(marker, FrameKind::marker));
  };
  if (!sample.marker.empty()) mark(sample.marker);
  if (quality != StackQuality::complete && state_->options.mark_short_stacks)
    mark(quality == StackQuality::truncated ? kTruncatedMarker : kIncompleteMarker);
  for (const UserFrame& frame : std::views::reverse(user_stack.frames))
    stack = builder.stack(stack, profile.frame(frame.code, frame.in_interpreter));
  stack = state_->add_kernel_frames(stack, sample.kernel_chain);
  for (; state_->options.prefetch_symbols && state_->prefetched < profile.sources().size();
       ++state_->prefetched)
    state_->prefetcher.prefetch(profile.sources()[state_->prefetched]);
  return {thread, stack, quality};
}

void Resolver::add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
                       std::optional<std::int64_t> time) {
  state_->profile.add_row(sample, values, time);
}

UnsymbolizedProfile Resolver::cut(std::span<UnwoundSample* const> still_needed) {
  state_->prefetcher.finish();
  state_->prefetched = 0;
  UnsymbolizedProfile ended = std::exchange(state_->profile, state_->profile.successor(still_needed));
  make_room_for_descriptors();
  std::vector<Note>& notes = ended.metadata().notes;
  add_unwinding_notes(ended.builder().peek(), ended.sources(), notes);
  add_runtime_notes(std::exchange(state_->runtime_caveats, {}), ended.metadata().counters->kept, notes);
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
  state_->variables.clear();
  return ended;
}

void Resolver::release_binaries() {
  state_->unwinder.forget_rules();
  state_->processes.release_binaries();
  make_room_for_descriptors();
}

ProfileBuilder Resolver::finish(std::span<UnwoundSample* const> still_needed) {
  ProfileBuilder symbolized = cut(still_needed).symbolize();
  release_binaries();
  return symbolized;
}

}  // namespace flamewright
