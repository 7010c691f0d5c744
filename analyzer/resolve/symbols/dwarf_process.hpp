#pragma once

#include "analyzer/resolve/symbols/source_lines.hpp"

namespace flamewright {

// read_source_lines in a child process. DWARF can take more memory than all else together, and when that runs
// out libdw may abort, or the kernel kill the reader. Then the result has a problem and no names.
SourceLines read_source_lines_in_child(const DwarfSource& source, std::span<const std::uint64_t> addresses);

}  // namespace flamewright
