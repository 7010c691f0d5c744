#pragma once

#include <functional>
#include <string>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::x86_64 {

// As Architecture describes it.
std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                             const std::function<std::string(std::uint64_t)>& name_at);

}  // namespace flamewright::x86_64
