#include "analyzer/resolve/unwind/unwinder.hpp"

#include <bit>

#include "analyzer/resolve/unwind/go_stacks.hpp"

namespace flamewright {
namespace {

// A signature takes the bits above the address space, whose size the kernel's build chooses. No mapping has
// them.
std::uint64_t return_address_mask(const Architecture* architecture, const AddressSpace& space) {
  constexpr std::uint64_t kSmallestSpace = std::uint64_t{1} << 36;
  if (architecture == nullptr || !architecture->signs_return_addresses()) return UINT64_MAX;
  return UINT64_MAX >> std::countl_zero(std::max(space.mappings.highest_end(), kSmallestSpace) - 1);
}

class StackWalk {
 public:
  StackWalk(const SampleEvent& sample, const AddressSpace& space, const ResolverOptions& options,
            Unwinder& rules, Unwinder::Runtimes runtimes, UserStack& stack)
      : sample_(sample),
        space_(space),
        rules_(rules),
        options_(options),
        architecture_(options.architecture),
        runtimes_(runtimes),
        stack_(stack),
        frames_(stack.frames),
        memory_(sample),
        go_(sample.go, memory_, architecture_),
        registers_(sample.registers),
        return_address_mask_(return_address_mask(architecture_, space)) {}

  StackQuality follow_tables() {
    const UnwindRule* callee = nullptr;
    for (bool is_return_address = false;;) {
      const std::uint64_t next = registers_[Register::ip];
      const Mapping* mapping = space_.mappings.find(is_return_address ? next - 1 : next);
      if (const auto own = runtimes_.empty() ? std::nullopt : ask_runtimes(mapping, is_return_address)) {
        const std::uint64_t address = is_return_address && !own->was_planted ? next - 1 : next;
        if (const auto end = take_runtime_step(*own, mapping, address)) return *end;
        is_return_address = true;
        callee = &architecture_->frame_pointer_rule();
        continue;
      }
      // A table that is wrong mostly says that there is no frame.
      if (mapping == nullptr && is_return_address)
        return next == 0 && architecture_->has_frame(*callee) ? quality_at_fiber_start(*callee)
                                                              : StackQuality::incomplete;
      if (frames_.size() == options_.max_depth) return StackQuality::truncated;
      const UnwindRule& rule = rule_for(mapping, next, is_return_address);
      const bool has_called = is_return_address && !rule.is_signal_frame && rule.kind != Kind::planted;
      const std::uint64_t address = has_called ? next - 1 : next;
      const bool knows_sp = !std::exchange(sp_is_lower_bound_, false) || recover_sp(rule);
      add_frame(mapping, address, registers_[Register::sp]);
      if (rule.kind == Kind::planted) {
        // Virtual machines plant return addresses too, in the middle of a stack.
        if (callee == &architecture_->frame_pointer_rule()) return StackQuality::incomplete;
        return quality_at_fiber_start(callee != nullptr ? *callee : rule);
      }
      if (rule.kind == Kind::outermost ||
          (rule.kind == Kind::after_clone && !is_return_address &&
           architecture_->is_new_thread(registers_)) ||
          (rule.go_switch != GoSwitch::none &&
           go_.is_root(rule.go_switch, registers_[Register::sp], is_return_address))) {
        return StackQuality::complete;
      }
      // Without its tables, nothing says that its code keeps a frame pointer.
      if (mapping != nullptr && mapping->binary && !has_tables(*mapping) &&
          !mapping->binary->keeps_frame_pointers())
        return StackQuality::incomplete;
      missed_.reset();
      if (!knows_sp || !step(rule, mapping, address, is_return_address)) return after_last_step(rule);
      is_return_address = !rule.is_signal_frame && !rule.interrupts_caller;
      callee = &rule;
    }
  }

  StackQuality follow_chain(std::size_t first, std::size_t end) {
    const auto chain = sample_.user_chain.first(end);
    for (std::size_t index = first; index < chain.size(); ++index) {
      if (frames_.size() == options_.max_depth) return StackQuality::truncated;
      const std::uint64_t address = index == 0 ? chain[index] : chain[index] - 1;
      const Mapping* mapping = space_.mappings.find(address);
      if (mapping == nullptr && index != 0 && options_.mark_short_stacks) return quality_at_end(index);
      add_frame(mapping, address, 0);
      if (index == 0) add_caller_of_leaf(rule_for(mapping, address, false));
    }
    const StackQuality quality = quality_at_end(chain.size());
    const bool at_limit = chain.size() + sample_.kernel_chain.size() >= options_.chain_limit;
    return quality != StackQuality::complete && at_limit ? StackQuality::truncated : quality;
  }

 private:
  using Kind = UnwindRule::Kind;

  // Whether its file can be read, and is for the CPU whose registers the sample has.
  bool has_tables(const Mapping& mapping) const {
    return mapping.elf() != nullptr && architecture_ != nullptr &&
           mapping.elf()->machine() == architecture_->machine;
  }

  const UnwindRule& rule_for(const Mapping* mapping, std::uint64_t next, bool is_return_address) const {
    static const UnwindRule unknown;
    if (mapping == nullptr || !has_tables(*mapping)) return unknown;
    return rules_.rule_at(*mapping->binary, next - mapping->bias, is_return_address);
  }

  void add_frame(const Mapping* mapping, std::uint64_t address, std::uint64_t sp) {
    const CodeAddress code = mapping == nullptr ? CodeAddress{}
                             : mapping->binary  ? CodeAddress{mapping->binary.get(), address - mapping->bias}
                                                : CodeAddress{space_.jit.get(), address};
    frames_.push_back({code, address, sp});
  }

  // While the return address is only in the link register, the chain of frame pointers skips the caller.
  void add_caller_of_leaf(const UnwindRule& rule) {
    const auto saved = std::ranges::find(rule.saved, Register::ip, &SavedRegister::name);
    const bool is_leaf = rule.kind == Kind::plt_entry ||
                         (saved != rule.saved.end() && saved->where == SavedRegister::Where::in_register &&
                          saved->base == Register::lr);
    if (!is_leaf || !registers_.has(Register::lr) || frames_.size() == options_.max_depth) return;
    const std::uint64_t address = (registers_[Register::lr] & return_address_mask_) - 1;
    if (const Mapping* mapping = space_.mappings.find(address)) add_frame(mapping, address, 0);
  }

  // After a step that gave only a lower bound. The frame pointer points to where this function saved its
  // caller's.
  bool recover_sp(const UnwindRule& rule) {
    if (rule.kind == Kind::unknown || rule.base != Register::sp) return true;
    const auto saved = std::ranges::find(rule.saved, kFramePointer, &SavedRegister::name);
    if (rule.is_signal_frame || saved == rule.saved.end() || saved->where != SavedRegister::Where::at_cfa ||
        !registers_.has(kFramePointer))
      return false;
    const std::uint64_t sp =
        registers_[kFramePointer] - static_cast<std::uint64_t>(std::int64_t{saved->offset} + rule.offset);
    if (sp < registers_[Register::sp]) return false;
    registers_.set(Register::sp, sp);
    return true;
  }

  std::optional<RuntimeStep> ask_runtimes(const Mapping* mapping, bool is_return_address) {
    const WalkPosition position{sample_, memory_, registers_, is_return_address,
                                mapping != nullptr && mapping->binary};
    for (const auto& runtime : runtimes_) {
      if (auto step = runtime->step(position, stack_)) return step;
    }
    return std::nullopt;
  }

  // Empty while the walk goes on.
  std::optional<StackQuality> take_runtime_step(const RuntimeStep& step, const Mapping* mapping,
                                                std::uint64_t address) {
    if (frames_.size() == options_.max_depth) return StackQuality::truncated;
    add_frame(mapping, address, registers_[Register::sp]);
    if (step.code.source != nullptr) frames_.back().code = step.code;
    frames_.back().in_interpreter = step.in_interpreter;
    if (move_to(step.caller, architecture_->frame_pointer_rule())) return std::nullopt;
    return step.missed && memory_.was_cut_before(*step.missed) ? StackQuality::truncated
                                                               : StackQuality::incomplete;
  }

  // Fiber libraries give the first function a return address of 0, or of code that ends the fiber. Only an
  // unwind table is trusted to have found it.
  StackQuality quality_at_fiber_start(const UnwindRule& first) const {
    return first.kind == Kind::table && architecture_->is_aligned_for_call(registers_[Register::sp])
               ? StackQuality::complete
               : StackQuality::incomplete;
  }

  bool step(const UnwindRule& rule, const Mapping* mapping, std::uint64_t address, bool is_caller) {
    switch (rule.kind) {
      case Kind::table: {
        // Assembly such as OpenSSL's keeps its CFA in a scratch register over calls that it knows to preserve
        // it.
        const auto caller = caller_by(rule);
        const bool has_base =
            !is_caller || rule.base == Register::sp || architecture_->is_callee_saved(rule.base);
        return (has_base || was_called_from(caller)) && move_to(caller, rule);
      }
      case Kind::go_switch:
        return step_out_of_go_switch(rule, is_caller);
      case Kind::plt_entry:
        return step_out_of_plt();
      case Kind::for_libunwind:
        return move_to(caller_by_libunwind(*mapping, address), rule);
      case Kind::inferred:
      case Kind::after_clone:
        if (const auto caller = caller_by(rule); was_called_from(caller) && move_to(caller, rule))
          return true;
        [[fallthrough]];
      default:
        return move_to(caller_by(architecture_->frame_pointer_rule()), rule);
    }
  }

  bool step_out_of_go_switch(const UnwindRule& rule, bool is_caller) {
    std::optional<Registers> caller;
    if (const auto before = go_.before_switch(rule, registers_, is_caller)) {
      const Registers switched = std::exchange(registers_, *before);
      caller = caller_by(rule);
      registers_ = switched;
    } else if (rule.go_switch == GoSwitch::morestack) {
      caller = go_.growing_function();
    }
    if (rule.go_switch == GoSwitch::other && !was_called_from(caller))
      caller = caller_by(architecture_->has_frame(rule) ? architecture_->frame_pointer_rule() : rule);
    return was_called_from(caller) && move_to(caller, rule);
  }

  // What lazy binding pushes are not addresses of code, so the first word that is one is the return address.
  bool step_out_of_plt() {
    for (const UnwindRule& rule : architecture_->plt_rules()) {
      if (const auto caller = caller_by(rule); was_called_from(caller)) return move_to(caller, rule);
    }
    return false;
  }

  bool was_called_from(const std::optional<Registers>& caller) const {
    if (!caller) return false;
    const std::uint64_t next = (*caller)[Register::ip];
    const Mapping* mapping = space_.mappings.find(next - 1);
    if (mapping == nullptr) return false;
    return mapping->elf() == nullptr || mapping->binary->with_unwind_table([&](UnwindTable& table) {
      return table.can_return_to(next - mapping->bias);
    });
  }

  bool move_to(const std::optional<Registers>& caller, const UnwindRule& rule) {
    if (!caller || !caller->has(Register::ip) || !caller->has(Register::sp)) return false;
    // Stacks grow down. Only a signal, Go's runtime or a switch of context under way leads to another stack.
    const bool may_jump = rule.is_signal_frame || rule.kind == Kind::go_switch ||
                          (frames_.size() == 1 && rule.kind == Kind::table);
    if (!may_jump && (*caller)[Register::sp] <= registers_[Register::sp]) {
      const bool is_leaf = architecture_->has_link_register() &&
                           (*caller)[Register::sp] == registers_[Register::sp] &&
                           (*caller)[Register::ip] != registers_[Register::ip];
      if (!is_leaf) return false;
    }
    registers_ = *caller;
    return true;
  }

  std::optional<std::uint64_t> read(std::uint64_t address) {
    const auto word = memory_.word_at(address);
    if (!word) missed_ = address;
    return word;
  }

  std::optional<Registers> caller_by(const UnwindRule& rule) {
    if (!registers_.has(rule.base)) return std::nullopt;
    const std::uint64_t frame = registers_[rule.base] + static_cast<std::uint64_t>(rule.offset);
    if (!rule.indirect) return caller_at(frame, rule);
    const auto word = read(frame);
    return word ? caller_at(*word + static_cast<std::uint64_t>(rule.addend), rule) : std::nullopt;
  }

  // Has one return, so that the registers are copied only once.
  std::optional<Registers> caller_at(std::uint64_t frame, const UnwindRule& rule) {
    sp_is_lower_bound_ = rule.cfa_is_lower_bound;
    std::optional<Registers> result = registers_;
    Registers& caller = *result;
    caller.set(Register::sp, frame);
    caller.forget(Register::lr);  // its call overwrote that
    for (const SavedRegister& saved : rule.saved) {
      // The hot path: nearly every register is saved in this way.
      const std::uint64_t slot = frame + static_cast<std::uint64_t>(saved.offset);
      const std::byte* bytes =
          saved.where == SavedRegister::Where::at_cfa ? memory_.bytes_of_word(slot) : nullptr;
      if (bytes != nullptr) {
        caller.set(saved.name, StackMemory::word_in(bytes));
      } else if (const auto value = value_of(saved, frame)) {
        caller.set(saved.name, *value);
      } else {
        caller.forget(saved.name);
      }
    }
    if (caller.has(Register::ip)) {
      caller.set(Register::ip, caller[Register::ip] & return_address_mask_);
    } else {
      result.reset();
    }
    return result;
  }

  std::optional<std::uint64_t> current(Register name) const {
    return registers_.has(name) ? std::optional(registers_[name]) : std::nullopt;
  }

  std::optional<std::uint64_t> value_of(const SavedRegister& saved, std::uint64_t frame) {
    using enum SavedRegister::Where;
    if (saved.where == lost) return std::nullopt;
    if (saved.where == in_register) return current(saved.base);
    const auto base = saved.where == at_register ? current(saved.base) : frame;
    if (!base) return std::nullopt;
    const std::uint64_t address = *base + static_cast<std::uint64_t>(saved.offset);
    if (saved.where == is_cfa) return address;
    if (const auto word = read(address)) return word;
    // In an epilogue, tables still point at slots that were popped, which a copy from the stack pointer
    // lacks.
    return saved.name != Register::ip && address < registers_[Register::sp] ? current(saved.name)
                                                                            : std::nullopt;
  }

  std::optional<Registers> caller_by_libunwind(const Mapping& mapping, std::uint64_t address) const {
    const auto fde = mapping.binary->with_unwind_table(
        [&](UnwindTable& table) { return table.eh_frame().find(address - mapping.bias); });
    if (!fde) return std::nullopt;
    return architecture_->step_with_libunwind(
        {*mapping.binary->elf(), *fde, mapping.bias, address, registers_, memory_});
  }

  StackQuality after_last_step(const UnwindRule& rule) {
    if (!missed_) return StackQuality::incomplete;
    const bool was_cut = memory_.was_cut_before(*missed_);
    const bool keeps_frame_pointer =
        rule.kind == Kind::unknown || (architecture_->keeps_frame_pointer(rule) && !rule.indirect);
    if (const auto index = keeps_frame_pointer ? place_in_chain() : std::nullopt) {
      const StackQuality quality = follow_chain(*index, trusted_chain_end(*index));
      if (quality != StackQuality::incomplete) return quality;
    }
    return was_cut ? StackQuality::truncated : StackQuality::incomplete;
  }

  // Where the kernel's chain goes on from the current frame, found by retracing its steps through the copy.
  std::optional<std::size_t> place_in_chain() const {
    if (!sample_.registers.has(kFramePointer) || !registers_.has(kFramePointer)) return std::nullopt;
    std::optional link = sample_.registers[kFramePointer];
    for (std::size_t index = 1; link && index < sample_.user_chain.size(); ++index) {
      if (*link == registers_[kFramePointer]) return index;
      link = memory_.word_at(*link);
    }
    return std::nullopt;
  }

  // The chain skips the callers of a function that has no frame pointer, so it is used only up to the first.
  std::size_t trusted_chain_end(std::size_t first) const {
    for (std::size_t index = first; index < sample_.user_chain.size(); ++index) {
      if (quality_at_end(index + 1) == StackQuality::complete) return index + 1;
      const std::uint64_t next = sample_.user_chain[index];
      const UnwindRule& rule = rule_for(space_.mappings.find(next - 1), next, true);
      if (rule.kind == Kind::table && !architecture_->keeps_frame_pointer(rule) && !rule.is_signal_frame)
        return index;
    }
    return sample_.user_chain.size();
  }

  // Whether this is the C library's call of main or of a thread's function.
  static bool starts_thread_at(const Mapping& mapping, std::uint64_t return_address) {
    if (mapping.elf() == nullptr) return false;
    const std::string_view file = module_basename(mapping.binary->path());
    const bool holds_libc = file.starts_with("libc.so") || file.starts_with("libc-2.") ||
                            file.starts_with("libpthread") || mapping.elf()->section(".dynsym") == nullptr;
    return holds_libc && mapping.binary->with_unwind_table([&](UnwindTable& table) {
      return table.follows_start_of_thread(return_address - mapping.bias);
    });
  }

  // For a chain of which `length` entries were used.
  StackQuality quality_at_end(std::size_t length) const {
    if (length == 0) return StackQuality::incomplete;
    const std::uint64_t next = sample_.user_chain[length - 1];
    const Mapping* mapping = space_.mappings.find(length > 1 ? next - 1 : next);
    if (mapping == nullptr || !mapping->binary) return StackQuality::incomplete;
    const UnwindRule& rule = rule_for(mapping, next, length > 1);
    const bool is_go_scheduler = rule.go_switch == GoSwitch::mcall || rule.go_switch == GoSwitch::morestack;
    const bool is_outermost = rule.kind == Kind::outermost || (length > 1 && is_go_scheduler) ||
                              (rule.kind == Kind::planted &&
                               architecture_->ends_glibc_fiber(*mapping->elf(), next - mapping->bias)) ||
                              (length > 1 && starts_thread_at(*mapping, next));
    return is_outermost ? StackQuality::complete : StackQuality::incomplete;
  }

  const SampleEvent& sample_;
  const AddressSpace& space_;
  Unwinder& rules_;
  const ResolverOptions& options_;
  const Architecture* architecture_;  // when it is null, only follow_chain() may be used
  Unwinder::Runtimes runtimes_;
  UserStack& stack_;
  std::vector<UserFrame>& frames_;
  StackMemory memory_;
  GoStackSwitches go_;
  Registers registers_;                  // of the frame that was added last
  std::optional<std::uint64_t> missed_;  // an address that this step needed, outside the copies
  std::uint64_t return_address_mask_;
  bool sp_is_lower_bound_ = false;  // in `registers_`
};

}  // namespace

void Unwinder::unwind(const SampleEvent& sample, const AddressSpace& space, UserStack& stack,
                      Runtimes runtimes) {
  stack.frames.clear();
  stack.caveats.clear();
  const DescriptorShortageWatch shortage;
  StackWalk walk(sample, space, *options_, *this, runtimes, stack);
  const bool has_registers = options_->architecture != nullptr && sample.registers.has(Register::ip) &&
                             sample.registers.has(Register::sp);
  const bool has_copy = options_->unwind == UnwindMode::dwarf && !sample.stack.bytes.empty();
  stack.quality = has_registers && (has_copy || sample.user_chain.empty())
                      ? walk.follow_tables()
                      : walk.follow_chain(0, sample.user_chain.size());
  stack.lacked_descriptors = shortage.happened();
  if (!stack.lacked_descriptors) {
    if (sample.user_address() == 0) return;
    for (const auto& runtime : runtimes) runtime->finish(sample, stack);
    return;
  }
  // Tables read as empty meanwhile, so only the sampled address itself can be trusted.
  forget_rules();
  stack.frames.resize(std::min<std::size_t>(stack.frames.size(), 1));
  stack.quality = StackQuality::incomplete;
}

}  // namespace flamewright
