#pragma once

#include "analyzer/resolve/architecture.hpp"

namespace flamewright::x86_64 {

// Up to and including `ip`.
inline constexpr std::size_t kRegisterCount = 17;

const Architecture& architecture();

}  // namespace flamewright::x86_64
