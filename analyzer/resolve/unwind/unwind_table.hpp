#pragma once

#include <absl/container/flat_hash_map.h>

#include <unordered_set>

#include "analyzer/resolve/elf/go_table.hpp"
#include "analyzer/resolve/unwind/frame_section.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright {

class Architecture;

// The unwind rules of one binary, each worked out when its address is first met. All are unknown when its CPU
// has no Architecture.
class UnwindTable {
 public:
  // `elf` must outlive the table.
  explicit UnwindTable(const ElfFile& elf);

  // `next` is the instruction to run next. When it is a return address, the rule is that of the call before
  // it.
  const UnwindRule& rule_at(std::uint64_t next, bool is_return_address) {
    const UnwindRule*& rule = rule_by_address_[next << 1 | static_cast<std::uint64_t>(is_return_address)];
    if (rule == nullptr)
      rule = &*rules_.insert(compute_rule(next, is_return_address ? next - 1 : next)).first;
    return *rule;
  }

  // Whether code can return to `address`: a call ends there, or it is a signal's trampoline.
  bool can_return_to(std::uint64_t address);

  bool follows_start_of_thread(std::uint64_t return_address);

  const FrameSection& eh_frame() const { return eh_frame_; }
  std::size_t bytes_held() const;

 private:
  UnwindRule compute_rule(std::uint64_t next, std::uint64_t address);
  UnwindRule native_rule(std::uint64_t next, std::uint64_t address);
  bool is_in_plt(std::uint64_t address) const;

  const ElfFile& elf_;
  const Architecture* architecture_;
  FrameSection eh_frame_;
  GoTable go_;
  std::optional<FrameSection> debug_frame_;
  std::unordered_set<UnwindRule, absl::Hash<UnwindRule>> rules_;  // few, and they never move
  absl::flat_hash_map<std::uint64_t, const UnwindRule*> rule_by_address_;
  absl::flat_hash_map<std::uint64_t, bool> follows_call_;
  absl::flat_hash_map<std::uint64_t, bool> thread_starts_;
};

}  // namespace flamewright
