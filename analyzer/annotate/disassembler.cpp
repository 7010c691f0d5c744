#include "analyzer/annotate/disassembler.hpp"

#include <absl/cleanup/cleanup.h>
#include <capstone/capstone.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "analyzer/base/error.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright {
namespace {

DecodedInstruction from_capstone(csh handle, const cs_insn& instruction) {
  const std::string_view operands = instruction.op_str;
  DecodedInstruction decoded{.address = instruction.address,
                             .size = instruction.size,
                             .text = operands.empty()
                                         ? instruction.mnemonic
                                         : fmt::format("{:7} {}", instruction.mnemonic, operands),
                             .is_call = cs_insn_group(handle, &instruction, CS_GRP_CALL)};
  const cs_x86& x86 = instruction.detail->x86;
  if ((decoded.is_call || cs_insn_group(handle, &instruction, CS_GRP_JUMP)) && x86.op_count == 1 &&
      x86.operands[0].type == X86_OP_IMM)
    decoded.target = x86.operands[0].imm;
  return decoded;
}

}  // namespace

std::vector<DecodedInstruction> disassemble(std::string_view code, std::uint64_t address, Syntax syntax) {
  csh handle = 0;
  if (const cs_err failure = cs_open(CS_ARCH_X86, CS_MODE_64, &handle); failure != CS_ERR_OK)
    throw Error("Capstone", cs_strerror(failure), "Install a build of it that has x86.");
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
    // Capstone 4 lacks many AVX-512 instructions and misreads some. The unwinder's decoder knows the length
    // of all, which keeps the ones after them right.
    const auto measured = x86_64::decode(code);
    if (cs_disasm_iter(handle, &next, &left, &next_address, instruction) &&
        (!measured || measured->length == instruction->size)) {
      instructions.push_back(from_capstone(handle, *instruction));
    } else {
      const std::size_t size = measured ? measured->length : 1;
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
