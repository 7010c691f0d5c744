#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright {

Command doctor_command();

}  // namespace flamewright
