#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright {

Command record_command();

}  // namespace flamewright
