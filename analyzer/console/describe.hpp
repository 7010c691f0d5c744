#pragma once

#include <string>
#include <string_view>

#include "analyzer/console/command.hpp"

namespace flamewright {

// Every command answers this, unlisted, flag with its own definition. The build makes man pages and
// completions from the answers.
inline constexpr std::string_view kDescribeFlag = "--describe-command";

std::string describe_as_json(const Command& command);

}  // namespace flamewright
