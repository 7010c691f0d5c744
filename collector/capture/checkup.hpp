#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flamewright {

enum class Health : std::uint8_t {
  ok,
  limited,  // recording works, with something missing
  broken,   // nothing can be recorded
};

struct Check {
  std::string name;
  Health health = Health::ok;
  std::string finding;
  std::string fix;  // empty when all is well
};

// What this machine lets this process record, found by trying where that is possible.
std::vector<Check> check_machine();

}  // namespace flamewright
