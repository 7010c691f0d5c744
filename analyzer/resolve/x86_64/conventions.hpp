#pragma once

#include "analyzer/resolve/architecture.hpp"

namespace flamewright::x86_64 {

const Architecture& architecture();

}  // namespace flamewright::x86_64
