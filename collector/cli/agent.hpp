#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright {

Command agent_command();

}  // namespace flamewright
