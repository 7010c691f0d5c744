#pragma once

#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// The directory that a plan's results go to. It is locked while this object lives.
class ResultDirectory {
 public:
  // Takes up the runs that are there, or with `restart` removes them. Throws Error when they are another
  // plan's.
  ResultDirectory(const std::string& path, const Plan& plan, const Strings& overrides, bool restart);

  const std::string& path() const { return path_; }
  std::string scratch() const { return path_ + "/.scratch"; }
  // Relative to the directory.
  static std::string directory_of(const tuning::Step& step);

  // `step` is one of `results`. Until a run is added, results that were taken up stay as they were.
  void add_run(tuning::Step& step, tuning::Run run);
  // Saves, with the graphs and the reports, and clears away the scratch directory.
  void publish(Observer& observer);

  tuning::Results results;

 private:
  void save();
  void remove_files_of(const tuning::Results& earlier) const;

  const std::string path_;
  const Plan& plan_;
  UniqueFd lock_;
};

}  // namespace flamewright::lab
