#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright {

Command tune_command();

}  // namespace flamewright
