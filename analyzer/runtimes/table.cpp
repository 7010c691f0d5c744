#include "analyzer/runtimes/table.hpp"

namespace flamewright {

std::vector<RuntimeKind> runtime_kinds() { return {}; }

}  // namespace flamewright
