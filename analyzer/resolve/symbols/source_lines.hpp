#pragma once

#include <span>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/symbols/debug_files.hpp"

namespace flamewright {

// Where the DWARF of one binary is.
struct DwarfSource {
  std::shared_ptr<const ElfFile> file;    // the binary or its debug file
  std::shared_ptr<const ElfFile> shared;  // what dwz made for `file`, or null
  std::string binary_path;                // split DWARF may be beside it
  DebugSearch search;
};

struct SourceLines {
  std::vector<SymbolizedAddress> names;  // one for each address
  std::string problem;                   // why some or all are missing, and what to do; in whole sentences
};

// Functions, inlined calls, files and lines from DWARF, for addresses in rising order. Each compilation unit
// that holds any of them is walked once. Throws std::bad_alloc, and libdw may end the process: see
// dwarf_process.hpp.
// `addresses` is called once all that does not depend on them is done.
SourceLines read_source_lines(const DwarfSource& source,
                              absl::FunctionRef<std::vector<std::uint64_t>()> addresses);

}  // namespace flamewright
