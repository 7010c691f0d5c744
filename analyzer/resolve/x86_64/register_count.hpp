#pragma once

#include <cstddef>

namespace flamewright::x86_64 {

// Up to and including `ip`.
inline constexpr std::size_t kRegisterCount = 17;

}  // namespace flamewright::x86_64
