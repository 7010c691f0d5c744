#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

std::function<std::string(Setting)> setting_namer = [](Setting) { return "its setting"; };

}  // namespace

void name_settings(std::function<std::string(Setting)> namer) { setting_namer = std::move(namer); }

std::string setting_name(Setting setting) { return setting_namer(setting); }

}  // namespace flamewright
