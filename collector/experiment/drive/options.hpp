#pragma once

#include <functional>
#include <string>

#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

struct LabOptions {
  std::string directory;
  Strings overrides;  // as given to read_plan()
  bool restart = false;
  bool automatic = false;  // climb from the plan's start, in place of running what it says
  Strings skipped;
  std::string confirmed;  // the manual step that has been done
  bool allow_security_changes = false;
  bool allow_host_changes = false;
  std::string host_root;
  bool sudo_recorder = false;
  std::function<void(const std::string& line)> on_progress;
};

}  // namespace flamewright::lab
