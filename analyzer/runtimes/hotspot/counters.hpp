#pragma once

#include "analyzer/runtimes/hotspot/layout.hpp"

namespace flamewright::hotspot {

// The addresses of the JVM's counters that tell when it may have freed something.
struct Counters {
  static Counters find(Target& target, const Layout& layout);

  std::optional<std::uint64_t> code_sweeps;       // empty when libjvm has no symbol table
  std::optional<std::uint64_t> unloaded_classes;  // empty with -XX:-UsePerfData
};

}  // namespace flamewright::hotspot
