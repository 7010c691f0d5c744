#pragma once

#include <functional>
#include <string>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::x86_64 {

// A function's instructions without what the linker chose: addresses of data are zeroed, and a branch out of
// the function has the name of its target. For comparing with another build's, not for running.
std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                             const std::function<std::string(std::uint64_t)>& name_at);

}  // namespace flamewright::x86_64
