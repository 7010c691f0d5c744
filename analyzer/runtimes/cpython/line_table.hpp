#pragma once

#include <cstdint>
#include <string_view>

namespace flamewright::cpython {

// The source line of the instruction at `offset` bytes in a code object of Python 3.`minor`, by its
// co_lnotab or co_linetable. 0 when the instruction has none.
std::uint32_t line_at(std::string_view table, int minor, std::uint32_t first_line, std::int32_t offset);

}  // namespace flamewright::cpython
