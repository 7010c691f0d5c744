#pragma once

#include <string>

#include "analyzer/base/unique_fd.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/drive/options.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// The directory that a plan's results go to. It is locked while this object lives.
class ResultDirectory {
 public:
  // Takes up the runs that are there, or on a restart removes them. Throws Error when they are another
  // plan's.
  ResultDirectory(const Plan& plan, const LabOptions& options);

  const std::string& path() const { return path_; }
  std::string scratch() const { return path_ + "/.scratch"; }
  // Relative to the directory.
  static std::string directory_of(const tuning::Step& step);
  static std::string pair_directory_of(const tuning::Step& step);

  void save();
  // After a run was added. Until then, results that were taken up stay as they were.
  void save_progress();

  void remove_pairs(tuning::Step& step) const;
  // Takes away all that was measured of the step, files included.
  void clear(tuning::Step& step) const;
  // Leaves only so many steps.
  void truncate(std::size_t steps);
  void clear_scratch() const;

  tuning::Results results;

 private:
  const std::string path_;
  const Plan& plan_;
  UniqueFd lock_;
};

}  // namespace flamewright::lab
