#pragma once

#include "analyzer/console/command.hpp"
#include "analyzer/usecases/selection.hpp"

// The flags that every command which reads profiles has, the viewer's included.
namespace flamewright {

// Adds them under a heading of their own. Add the command's own first.
void add_selection_flags(Command& command, Selection& selection);
// All but --format, for a command that records its own inputs.
void add_filter_flags(Command& command, Selection& selection);

}  // namespace flamewright
