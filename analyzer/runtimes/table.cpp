#include "analyzer/runtimes/table.hpp"

#include "analyzer/runtimes/cpython/runtime.hpp"
#include "analyzer/runtimes/hotspot/runtime.hpp"
#include "analyzer/runtimes/v8/runtime.hpp"

namespace flamewright {

std::vector<RuntimeKind> runtime_kinds() {
#ifdef __x86_64__
  return {cpython::runtime_kind(), hotspot::runtime_kind(), v8::runtime_kind()};
#else
  // The others know the frames of x86-64 code only.
  return {cpython::runtime_kind()};
#endif
}

}  // namespace flamewright
