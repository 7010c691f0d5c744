#pragma once

#include <string>
#include <string_view>

#include "analyzer/base/error.hpp"

// Says what a file is when it is not a profile that we read, and what to do about it.
namespace flamewright {

// Throws Error for a file that is empty or surely something else, lest it pass for folded stacks.
void refuse_unsupported_format(const std::string& name, std::string_view head, bool cut_off);

// Text may hold a stray NUL, or end in a run of them after a crash, but no more.
bool is_binary_data(std::string_view head);

// Whether unknown_format() has a name for it.
bool has_unsupported_content(std::string_view head);

// For a file that no format claims.
Error unknown_format(const std::string& name, std::string_view head);

}  // namespace flamewright
