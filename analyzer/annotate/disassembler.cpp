#include "analyzer/annotate/disassembler.hpp"

#include <absl/cleanup/cleanup.h>
#include <capstone/capstone.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "analyzer/base/error.hpp"
#include "analyzer/resolve/arm64/instruction.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright {
namespace {

DecodedInstruction from_capstone(bool is_arm, csh handle, const cs_insn& instruction) {
  const std::string_view operands = instruction.op_str;
  DecodedInstruction decoded{.address = instruction.address,
                             .size = instruction.size,
                             .text = operands.empty()
                                         ? instruction.mnemonic
                                         : fmt::format("{:7} {}", instruction.mnemonic, operands),
                             .is_call = cs_insn_group(handle, &instruction, CS_GRP_CALL)};
  if (is_arm) {
    const arm64::Instruction own{
        ByteCursor(std::string_view(reinterpret_cast<const char*>(instruction.bytes), instruction.size))
            .u32(),
        instruction.address};
    decoded.target = own.branch_target();
    decoded.is_call = own.is_call();
    return decoded;
  }
  const cs_x86& x86 = instruction.detail->x86;
  if ((decoded.is_call || cs_insn_group(handle, &instruction, CS_GRP_JUMP)) && x86.op_count == 1 &&
      x86.operands[0].type == X86_OP_IMM)
    decoded.target = x86.operands[0].imm;
  return decoded;
}

// Capstone 4 lacks many AVX-512 instructions and misreads some. The unwinder's decoder knows the length of
// all, which keeps the ones after them right.
std::optional<std::size_t> length_of(bool is_arm, std::string_view code) {
  if (is_arm) return std::min<std::size_t>(code.size(), arm64::kInstructionBytes);
  const auto measured = x86_64::decode(code);
  return measured ? std::optional<std::size_t>(measured->length) : std::nullopt;
}

}  // namespace

std::vector<DecodedInstruction> disassemble(int machine, std::string_view code, std::uint64_t address,
                                            Syntax syntax) {
  const bool is_arm = machine == EM_AARCH64;
  csh handle = 0;
  const cs_err failure =
      is_arm ? cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle) : cs_open(CS_ARCH_X86, CS_MODE_64, &handle);
  if (failure != CS_ERR_OK)
    throw Error("Capstone", cs_strerror(failure), "Install a build of it that has x86 and arm64.");
  if (!is_arm)
    cs_option(handle, CS_OPT_SYNTAX, syntax == Syntax::att ? CS_OPT_SYNTAX_ATT : CS_OPT_SYNTAX_INTEL);
  cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
  cs_insn* const instruction = cs_malloc(handle);
  const absl::Cleanup release = [&] {
    cs_free(instruction, 1);
    cs_close(&handle);
  };

  std::vector<DecodedInstruction> instructions;
  while (!code.empty()) {
    const std::span bytes(reinterpret_cast<const std::uint8_t*>(code.data()), code.size());
    const std::uint8_t* next = bytes.data();
    std::size_t left = bytes.size();
    std::uint64_t next_address = address;
    const auto length = length_of(is_arm, code);
    if (cs_disasm_iter(handle, &next, &left, &next_address, instruction) &&
        (!length || length == instruction->size)) {
      instructions.push_back(from_capstone(is_arm, handle, *instruction));
    } else {
      const std::size_t size = length.value_or(1);
      instructions.push_back({.address = address,
                              .size = size,
                              .text = fmt::format(".byte   {:#04x}", fmt::join(bytes.first(size), ", ")),
                              .is_known = false});
    }
    code.remove_prefix(instructions.back().size);
    address += instructions.back().size;
  }
  return instructions;
}

}  // namespace flamewright
