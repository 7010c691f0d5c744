#pragma once

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/x86_64/register_count.hpp"

namespace flamewright::x86_64 {

std::optional<Registers> step_with_libunwind(ComplexFrame frame);

}  // namespace flamewright::x86_64
