#pragma once

#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// The folder that a plan's results go to. It is locked while this object lives.
class ResultFolder {
 public:
  // Takes up the runs that are there, or with `restart` removes them. Throws Error when they are another
  // plan's.
  ResultFolder(const std::string& path, const Plan& plan, const Words& overrides, bool restart);

  const std::string& path() const { return path_; }
  std::string scratch() const { return path_ + "/.scratch"; }
  // Relative to the folder.
  static std::string folder_of(const tuning::Step& step);

  // `step` is one of `results`. Until a run is added, results that were taken up stay as they were.
  void add_run(tuning::Step& step, tuning::Run run);
  // Saves, with the graphs and the reports, and clears away the scratch folder.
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
