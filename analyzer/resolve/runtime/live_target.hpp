#pragma once

#include <memory>

#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/runtime/target.hpp"

namespace flamewright {

// `binary` must be usable, and be loaded in process `pid` with that bias.
std::unique_ptr<Target> live_target(std::int32_t pid, std::shared_ptr<Binary> binary, std::uint64_t bias);

}  // namespace flamewright
