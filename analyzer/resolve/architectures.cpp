#include "analyzer/resolve/architectures.hpp"

#include <sys/auxv.h>

#include "analyzer/resolve/arm64/conventions.hpp"
#include "analyzer/resolve/x86_64/conventions.hpp"

namespace flamewright {
namespace {

template <class Key>
const Architecture* architecture_with(const Key Architecture::* field, Key key) {
  for (const Architecture* architecture : {&x86_64::architecture(), &arm64::architecture()}) {
    if (architecture->*field == key) return architecture;
  }
  return nullptr;
}

}  // namespace

const Architecture* architecture_of(int elf_machine) {
  return architecture_with(&Architecture::machine, elf_machine);
}
const Architecture* architecture_named(std::string_view name) {
  return architecture_with(&Architecture::name, name);
}

// Not uname(), whose answer 'setarch' changes.
const Architecture* host_architecture() {
  const auto* platform = reinterpret_cast<const char*>(::getauxval(AT_PLATFORM));
  return architecture_named(platform != nullptr ? platform : "");
}

}  // namespace flamewright
