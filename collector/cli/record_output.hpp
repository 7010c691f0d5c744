#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// The -o files of `record`. They are opened before sampling, so that a bad name costs no recording.
class RecordOutputs {
 public:
  // Throws Error for a path that can't be written, or that is one of `inputs`.
  RecordOutputs(const std::vector<std::string>& paths, const std::vector<std::string>& inputs);

  // Writes and closes each. A recording can't be made again, so the first Error is thrown only after all have
  // been tried.
  void save(const Profile& profile);

 private:
  struct Output {
    Output(std::string format_name, const std::string& path) : format(std::move(format_name)), file(path) {}
    void save(const Profile& profile);

    std::string format;
    OutputFile file;
  };

  std::deque<Output> outputs_;
};

// What was recorded, how far to trust it, and where it went. The first `notes_told` notes are left out.
std::string recording_summary(const Profile& profile, std::size_t notes_told,
                              const std::vector<std::string>& paths);

}  // namespace flamewright
