#include "analyzer/advise/machine.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/utsname.h>

#include <fstream>
#include <memory>
#include <span>

namespace flamewright {

bool recorded_on_this_machine(const Metadata& metadata) {
  utsname machine{};
  return ::uname(&machine) == 0 && metadata.host == machine.nodename && metadata.kernel == machine.release;
}

std::vector<std::string> read_settings(const std::vector<std::string>& paths) {
  std::vector<std::string> settings;
  for (const std::string& pattern : paths) {
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&::globfree)> freed_later(&found, ::globfree);
    if (::glob(pattern.c_str(), 0, nullptr, &found) != 0) continue;
    for (const char* const path : std::span(found.gl_pathv, found.gl_pathc)) {
      std::ifstream file(path);
      const std::string_view whole = path;
      if (std::string value; std::getline(file, value) && !value.ends_with("Not affected"))
        settings.push_back(fmt::format("{}: {}", whole.substr(whole.rfind('/') + 1), value));
    }
  }
  return settings;
}

}  // namespace flamewright
