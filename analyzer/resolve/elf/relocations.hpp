#pragma once

#include "analyzer/resolve/architecture.hpp"

namespace flamewright {

// A section as the loader leaves it when the file is loaded at its own addresses. Pointers to what other
// files define are left as they are.
std::string relocated_contents(const Architecture& architecture, const ElfFile& elf,
                               const ElfSection& section);

}  // namespace flamewright
