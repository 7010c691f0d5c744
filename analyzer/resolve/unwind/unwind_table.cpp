#include "analyzer/resolve/unwind/unwind_table.hpp"

#include <algorithm>

#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/unwind/cfi_program.hpp"
#include "analyzer/resolve/unwind/go_stacks.hpp"

namespace flamewright {

UnwindTable::UnwindTable(const ElfFile& elf)
    : elf_(elf),
      architecture_(architecture_of(elf.machine())),
      eh_frame_(elf, FrameSection::Format::eh_frame),
      go_(elf) {}

UnwindRule UnwindTable::compute_rule(std::uint64_t next, std::uint64_t address) {
  if (architecture_ == nullptr) return {};
  const bool is_caller = next != address;
  const bool was_not_called = is_caller && architecture_->follows_call(elf_, next) == false;
  // Go's return addresses that follow no call are the start of a function, or just inside it.
  if (const auto function = go_.find(was_not_called ? next : address); function && function->frame_size) {
    UnwindRule rule = rule_for_go(*architecture_, *function, is_caller);
    // Assembly, such as the entry from C, may save the link register anywhere in its frame.
    if (function->is_assembly && architecture_->has_link_register() && rule.kind == UnwindRule::Kind::table &&
        !rule.is_signal_frame && !rule.interrupts_caller) {
      if (UnwindRule read = architecture_->rule_from_code(elf_, next, is_caller);
          read.kind != UnwindRule::Kind::unknown)
        return read;
    }
    return rule;
  }
  UnwindRule rule = native_rule(next, address);
  if (!was_not_called || rule.is_signal_frame) return rule;
  return {UnwindRule::Kind::planted};
}

UnwindRule UnwindTable::native_rule(std::uint64_t next, std::uint64_t address) {
  using enum UnwindRule::Kind;
  if (auto rule = architecture_->rule_over_table(elf_, next, next != address)) return *rule;
  if (is_in_plt(address)) return {plt_entry};
  if (const auto fde = eh_frame_.find(address)) return rule_from_fde(*architecture_, *fde, address);
  if (!debug_frame_) debug_frame_.emplace(elf_, FrameSection::Format::debug_frame);
  if (const auto fde = debug_frame_->find(address)) {
    UnwindRule rule = rule_from_fde(*architecture_, *fde, address);
    if (rule.kind != for_libunwind) return rule;
  }
  if (architecture_->is_in_entry_code(elf_, address)) return {outermost};
  return architecture_->rule_from_code(elf_, next, next != address);
}

bool UnwindTable::can_return_to(std::uint64_t address) {
  const auto [entry, is_new] = follows_call_.try_emplace(address);
  if (is_new && architecture_ != nullptr) entry->second = architecture_->follows_call(elf_, address) == true;
  return entry->second || rule_at(address, true).is_signal_frame;
}

bool UnwindTable::follows_start_of_thread(std::uint64_t return_address) {
  const auto [entry, is_new] = thread_starts_.try_emplace(return_address);
  if (is_new && architecture_ != nullptr)
    entry->second = architecture_->follows_start_of_thread(elf_, return_address);
  return entry->second;
}

bool UnwindTable::is_in_plt(std::uint64_t address) const {
  return std::ranges::any_of(elf_.sections(), [&](const ElfSection& section) {
    return section.holds(address) && is_plt_section(section);
  });
}

std::size_t UnwindTable::bytes_held() const {
  return eh_frame_.bytes_held() + go_.bytes_held() + (debug_frame_ ? debug_frame_->bytes_held() : 0) +
         (rule_by_address_.capacity() + follows_call_.capacity() + thread_starts_.capacity()) * 17 +
         rules_.size() * 128;
}

}  // namespace flamewright
