#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/model/profile.hpp"
#include "collector/cli/invoking_user.hpp"

namespace flamewright {

// One -o of `record`. It is opened before sampling, so that a bad name costs no recording, and only ever
// with the rights of `user`.
class RecordOutput {
 public:
  RecordOutput(const std::string& path, const std::optional<InvokingUser>& user);

  void save(const Profile& profile);

 private:
  std::optional<InvokingUser> user_;
  std::string format_;
  std::optional<OutputFile> file_;
};

// What was recorded, how far to trust it, and where it went. The first `notes_told` notes are left out.
std::string recording_summary(const Profile& profile, std::size_t notes_told,
                              const std::vector<std::string>& paths);

}  // namespace flamewright
