#pragma once

#include "analyzer/resolve/architecture.hpp"

namespace flamewright::arm64 {

const Architecture& architecture();

}  // namespace flamewright::arm64
