#pragma once

#include <functional>
#include <memory>
#include <string>

#include "analyzer/base/observer.hpp"

namespace flamewright::gui {

// Does one kind of slow work away from the UI thread. Only the newest request counts: it waits for the one
// under way, whose result is dropped. All members are for the UI thread.
class Job {
 public:
  // Work runs on another thread, so it must own all that it reads. It returns what to do with its result on
  // the UI thread, which is never done after the Job has gone.
  using Finish = std::function<void()>;
  using Work = std::function<Finish(Observer&)>;

  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { cancel(); }

  void start(Work work);
  // Forgets the work under way, so that the next need not wait for it.
  void cancel();
  bool busy() const { return running_ != nullptr; }

  // Handles events until no Job has work to do.
  static void wait_for_all();

  std::function<void(const Problem&)> on_failure;
  std::function<void(const Problem&)> on_warning;
  // `done` is from 0 to 1, or negative when unknown.
  std::function<void(const std::string& activity, double done)> on_progress;

 private:
  class Run;

  void launch(Work work);
  void conclude(const Finish& finish);

  std::shared_ptr<Run> running_;
  Work waiting_;
};

}  // namespace flamewright::gui
