#pragma once

#include <memory>

#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/layered_range_map.hpp"

namespace flamewright {

struct Mapping {
  std::shared_ptr<Binary> binary;  // null for anonymous memory, where JIT code lives
  std::uint64_t bias = 0;          // from the binary's addresses to the process's

  const ElfFile* elf() const { return binary ? binary->elf() : nullptr; }
};

// The code that a process has mapped.
struct AddressSpace {
  LayeredRangeMap<Mapping> mappings;
  std::shared_ptr<CodeSource> jit;  // symbolizes its anonymous memory
};

}  // namespace flamewright
