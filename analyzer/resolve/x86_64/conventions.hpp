#pragma once

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/x86_64/register_count.hpp"

namespace flamewright::x86_64 {

const Architecture& architecture();

}  // namespace flamewright::x86_64
