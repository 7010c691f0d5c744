#pragma once

#include <string>
#include <vector>

namespace flamewright {

// What /bin/sh runs for one side.
struct ShellCommand {
  std::string text;
  std::string set_up;   // shell code that comes first, and is not measured
  bool simple = false;  // one program and its arguments, so the shell need not stay

  static ShellCommand typed(std::string text);
  // `environment` has NAME=VALUE pairs to add. Standard output goes to `output`, unless that is empty.
  static ShellCommand of_words(const std::vector<std::string>& words, const std::string& directory,
                               const std::vector<std::string>& environment = {},
                               const std::string& output = {});
};

}  // namespace flamewright
