#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright::gui {

Command view_command();

}  // namespace flamewright::gui
