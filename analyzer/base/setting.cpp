#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

std::function<std::string(Setting)> setting_namer = [](Setting) { return "its setting"; };

}  // namespace

void name_settings(std::function<std::string(Setting)> namer) { setting_namer = std::move(namer); }

}  // namespace flamewright

fmt::format_context::iterator fmt::formatter<flamewright::Setting>::format(flamewright::Setting setting,
                                                                           format_context& context) const {
  return formatter<std::string_view>::format(flamewright::setting_namer(setting), context);
}
