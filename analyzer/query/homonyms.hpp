#pragma once

#include <optional>

#include "analyzer/base/error.hpp"
#include "analyzer/query/function_table.hpp"

namespace flamewright {

// Graphs, folded stacks and most tables know a function by its name alone. This is the warning for a profile
// in which `grouping` adds up functions of different modules, each with a self cost that matters.
std::optional<Problem> homonym_warning(const Profile& profile, Grouping grouping = Grouping::function);

}  // namespace flamewright
