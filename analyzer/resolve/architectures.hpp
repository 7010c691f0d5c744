#pragma once

#include <string_view>

// Each of these gives null for a CPU that has no Architecture.
namespace flamewright {

class Architecture;

const Architecture* architecture_of(int elf_machine);
const Architecture* architecture_named(std::string_view name);
const Architecture* host_architecture();

}  // namespace flamewright
