#pragma once

#include <span>

#include "analyzer/base/setting.hpp"
#include "analyzer/console/command.hpp"

namespace flamewright {

struct SettingFlag {
  Setting setting;
  std::string_view command;  // one that has the flag
  std::string_view words;    // the flag, and any value
};

std::span<const SettingFlag> setting_flags();

// "--buffer" when `running` has that flag, and otherwise "'flamewright record --buffer'".
std::string flag_for(Setting setting, const Command& running);

}  // namespace flamewright
