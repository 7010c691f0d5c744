#pragma once

#include <absl/container/flat_hash_map.h>

#include <unordered_set>
#include <vector>

#include "analyzer/resolve/address_space.hpp"
#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/options.hpp"
#include "analyzer/resolve/unwind/user_stack.hpp"

namespace flamewright {

// Walks a sample's user stack. The result depends on nothing but the sample and the address space, and
// neither is changed, so threads can unwind at once, each with an Unwinder of its own.
class Unwinder {
 public:
  // `options` must outlive it.
  explicit Unwinder(const ResolverOptions& options) : options_(&options) {}

  // Replaces `stack`. `runtimes` are those of the sample's process; they read its memory, and keep caches.
  using Runtimes = std::span<const std::unique_ptr<LanguageRuntime>>;
  void unwind(const SampleEvent& sample, const AddressSpace& space, UserStack& stack, Runtimes runtimes = {});

  // As UnwindTable's, but kept here, so that the usual step takes no lock. The file must be usable.
  const UnwindRule& rule_at(Binary& binary, std::uint64_t next, bool is_return_address) {
    const UnwindRule*& rule =
        rule_by_address_[{binary.serial(), next << 1 | static_cast<std::uint64_t>(is_return_address)}];
    if (rule == nullptr) {
      rule = &*rules_
                   .insert(binary.with_unwind_table(
                       [&](UnwindTable& table) { return table.rule_at(next, is_return_address); }))
                   .first;
    }
    return *rule;
  }
  void forget_rules() { *this = Unwinder(*options_); }

 private:
  const ResolverOptions* options_;
  std::unordered_set<UnwindRule, absl::Hash<UnwindRule>> rules_;  // few, and they never move
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, const UnwindRule*> rule_by_address_;
};

}  // namespace flamewright
