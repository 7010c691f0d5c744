#include "analyzer/runtimes/table.hpp"

#include "analyzer/runtimes/cpython/runtime.hpp"

namespace flamewright {

std::vector<RuntimeKind> runtime_kinds() { return {cpython::runtime_kind()}; }

}  // namespace flamewright
