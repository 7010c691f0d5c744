#include "analyzer/runtimes/cpython/native_code.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::cpython {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMostTrampolineAddresses = 65'536;

}  // namespace

NativeCode::NativeCode(Target& target)
    : target_(target), loop_(target.exported(kEvaluationLoop).value_or(AddressSpan{})) {
  const std::string path = target.binary_path();
  const std::string_view name = module_basename(path);
  if (name.starts_with("python") || name.starts_with("libpython")) own_binary_ = target.binary_span();
}

// Compilers move the rare paths to a function of their own, which has no symbol in a stripped binary. It is
// where most of the loop's jumps to other functions go.
AddressSpan NativeCode::find_cold_part() const {
  constexpr int kLeastJumps = 16;
  const std::string code = target_.read_file(loop_.start, loop_.size);
  const AddressSpan binary = target_.binary_span();
  std::vector<std::uint64_t> targets;
  for (ByteCursor cursor(code); !cursor.at_end();) {
    if (cursor.u8() != 0x0F) continue;
    ByteCursor jump = cursor;
    if ((jump.u8() & 0xF0) != 0x80) continue;  // a conditional jump with 32 bits of displacement
    const auto displacement = jump.read<std::int32_t>();
    const std::uint64_t to = loop_.start + jump.position() + displacement;
    if (binary.holds(to) && !loop_.holds(to)) targets.push_back(to);
  }
  if (targets.empty()) return {};
  std::ranges::sort(targets);
  const AddressSpan part = target_.function_at(targets[targets.size() / 2]);
  const auto is_inside = [&](std::uint64_t to) { return part.holds(to) && to != part.start; };
  return std::ranges::count_if(targets, is_inside) >= kLeastJumps ? part : AddressSpan{};
}

bool NativeCode::is_evaluation_loop(std::uint64_t pc) {
  if (!cold_part_) cold_part_ = find_cold_part();
  return loop_.holds(pc) || cold_part_->holds(pc);
}

NativeCode::Pushed NativeCode::pushed_at(std::uint64_t pc) const {
  // Each makes room or saves rbp, calls rcx, undoes that and returns. Some builds put endbr64 first.
  constexpr std::array kForms{std::pair("\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"sv, Pushed::padding),
                              std::pair("\x55\x48\x89\xe5\xff\xd1\x5d\xc3"sv, Pushed::frame_pointer)};
  constexpr std::uint64_t kReach = 16;
  constexpr std::string_view kEndBranch = "\xf3\x0f\x1e\xfa";
  std::uint64_t start = pc - kReach;
  auto code = target_.bytes(start, 2 * kReach);
  if (!code) {
    start = std::max(start, page_start(pc));
    code = target_.bytes(start, std::min(pc + kReach, page_end(pc + 1)) - start);
  }
  if (!code) return Pushed::unknown;
  std::size_t here = pc - start;
  if (std::string_view(*code).substr(here).starts_with(kEndBranch)) here += kEndBranch.size();
  for (const auto& [form, pushed] : kForms) {
    const std::size_t found = code->rfind(form, here);
    if (found == std::string::npos || here - found >= form.size()) continue;
    return here == found || here - found == form.size() - 1 ? Pushed::nothing : pushed;
  }
  return Pushed::unknown;
}

std::optional<RuntimeStep> NativeCode::step_out_of_trampoline(const WalkPosition& position) {
  const std::uint64_t pc = position.registers[Register::ip];
  if (trampolines_.size() == kMostTrampolineAddresses) trampolines_.clear();
  const auto [entry, is_new] = trampolines_.try_emplace(pc);
  if (is_new) entry->second = pushed_at(pc);
  if (entry->second == Pushed::unknown) return std::nullopt;

  const std::uint64_t sp = position.registers[Register::sp];
  const std::uint64_t slot = entry->second == Pushed::nothing ? sp : sp + 8;
  const auto return_address = position.memory.word_at(slot);
  if (!return_address) return RuntimeStep{.in_interpreter = true, .missed = slot};
  Registers caller = position.registers;
  caller.set(Register::ip, *return_address);
  caller.set(Register::sp, slot + 8);
  if (entry->second == Pushed::frame_pointer)
    caller.set(kFramePointer, position.memory.word_at(sp).value_or(0));
  return RuntimeStep{.in_interpreter = true, .caller = caller};
}

}  // namespace flamewright::cpython
