#include "analyzer/runtimes/table.hpp"

#include "analyzer/runtimes/cpython/runtime.hpp"
#include "analyzer/runtimes/hotspot/runtime.hpp"
#include "analyzer/runtimes/v8/runtime.hpp"

namespace flamewright {

std::vector<RuntimeKind> runtime_kinds() {
  return {cpython::runtime_kind(), hotspot::runtime_kind(), v8::runtime_kind()};
}

}  // namespace flamewright
