#include "analyzer/measure/code_digests.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diff/stable_name.hpp"
#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/symbols/symbol_table.hpp"

namespace flamewright {

class CodeDigests::Binary {
 public:
  explicit Binary(std::shared_ptr<const ElfFile> elf) : elf_(std::move(elf)), symbols_({elf_}) {
    for (const auto& range : symbols_.functions()) functions_[name_at(range.first)].ranges.push_back(range);
  }

  // Of all the parts and clones that the compiler made of it. Empty when it has no symbol.
  std::string digest(const std::string& name) {
    const auto found = functions_.find(name);
    const Architecture* architecture = architecture_of(elf_->machine());
    if (found == functions_.end() || architecture == nullptr) return {};
    Function& function = found->second;
    if (!function.digest.empty()) return function.digest;
    // Its own name is left out, so that a renamed function keeps its digest.
    const auto target_name = [&](std::uint64_t target) {
      std::string other = name_at(target);
      return other == name ? std::string() : other;
    };
    std::size_t sum = 0;
    for (const auto& [address, size] : function.ranges)
      sum += std::hash<std::string>()(architecture->relocatable_code(*elf_, address, size, target_name));
    return function.digest = fmt::format("{:016x}", sum);
  }

 private:
  struct Function {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    std::string digest;
  };

  std::string name_at(std::uint64_t address) { return stable_name(symbols_.name_at(address)); }

  std::shared_ptr<const ElfFile> elf_;
  SymbolTable symbols_;
  absl::flat_hash_map<std::string, Function> functions_;
};

CodeDigests::CodeDigests() = default;
CodeDigests::~CodeDigests() = default;

std::map<std::string, std::string> CodeDigests::of(const Profile& run, const Profile& other_side) {
  std::vector<Binary*> by_module;
  for (const Module& module : run.modules()) {
    const std::string_view build_id = run.string(module.build_id);
    const bool common = std::ranges::any_of(other_side.modules(), [&](const Module& other) {
      return other_side.string(other.build_id) == build_id;
    });
    if (!common && !binaries_.contains(build_id)) {
      auto elf = ElfFile::parse(RegularFile::open(std::string(run.string(module.path))));
      binaries_.emplace(
          build_id, elf && elf->build_id() == build_id ? std::make_unique<Binary>(std::move(elf)) : nullptr);
    }
    by_module.push_back(common ? nullptr : binaries_.find(build_id)->second.get());
  }
  std::map<std::string, std::string> digests;
  for (const Frame& frame : run.frames()) {
    Binary* binary = by_module[index_of(frame.module)];
    if (binary == nullptr || frame.kind() != FrameKind::user) continue;
    std::string name = stable_name(run.string(frame.function));
    if (std::string digest = binary->digest(name); !digest.empty())
      digests.emplace(std::move(name), std::move(digest));
  }
  return digests;
}

}  // namespace flamewright
