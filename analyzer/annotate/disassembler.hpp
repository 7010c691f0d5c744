#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flamewright {

enum class Syntax : std::uint8_t { att, intel };

struct DecodedInstruction {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string text;
  std::optional<std::uint64_t> target;  // of a direct jump or call
  bool is_call = false;
  bool is_known = true;  // if not, `text` only lists its bytes
};

// Code that is loaded at `address`, for EM_X86_64 or EM_AARCH64. Every byte is in one instruction.
std::vector<DecodedInstruction> disassemble(int machine, std::string_view code, std::uint64_t address,
                                            Syntax syntax);

}  // namespace flamewright
