#include "gui/models/job.hpp"

#include <QCoreApplication>
#include <atomic>
#include <chrono>

#include "gui/models/threads.hpp"

namespace flamewright::gui {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{50};

int busy_jobs = 0;

}  // namespace

class Job::Run final : public Observer, public std::enable_shared_from_this<Run> {
 public:
  explicit Run(Job& job) : owner(&job) {}

  void perform(const Work& work) {
    Finish finish;
    try {
      finish = work(*this);
    } catch (const Cancelled&) {
      finish = nullptr;
    } catch (const Error& error) {
      finish = failure(error.problem());
    } catch (const std::bad_alloc&) {
      finish =
          failure({.what = "out of memory", .remedy = "Open a smaller profile, or close other programs."});
    } catch (const std::exception& error) {
      finish = failure({.what = error.what()});
    }
    tell([finish = std::move(finish)](Job& job) { job.conclude(finish); });
  }

  void warn(const Problem& problem) override {
    tell([problem](Job& job) {
      if (job.on_warning) job.on_warning(problem);
    });
  }

  void progress(std::string_view activity, std::uint64_t done, std::uint64_t total) override {
    if (unwanted) throw Cancelled();
    const auto now = std::chrono::steady_clock::now();
    if (now < next_report_) return;
    next_report_ = now + kProgressInterval;
    const double part = total == 0 ? -1 : static_cast<double>(done) / static_cast<double>(total);
    tell([text = std::string(activity), part](Job& job) {
      if (job.on_progress) job.on_progress(text, part);
    });
  }

  Job* owner;  // for the UI thread alone; null once cancelled
  std::atomic<bool> unwanted = false;

 private:
  Finish failure(const Problem& problem) {
    return [job = owner_at_start_, problem] {
      if (job->on_failure) job->on_failure(problem);
    };
  }

  void tell(std::function<void(Job&)> news) {
    run_on_ui_thread([run = shared_from_this(), news = std::move(news)] {
      if (run->owner != nullptr) news(*run->owner);
    });
  }

  Job* const owner_at_start_ = owner;
  std::chrono::steady_clock::time_point next_report_;
};

void Job::start(Work work) {
  if (running_) {
    running_->unwanted = true;
    waiting_ = std::move(work);
  } else {
    launch(std::move(work));
  }
}

void Job::cancel() {
  waiting_ = nullptr;
  if (!running_) return;
  running_->unwanted = true;
  running_->owner = nullptr;
  running_.reset();
  --busy_jobs;
}

void Job::wait_for_all() {
  // A result changes a layout, which resizes a view, which starts another job: each takes a round of events.
  constexpr int kQuietRounds = 4;
  for (int quiet = 0; quiet < kQuietRounds; quiet = busy_jobs == 0 ? quiet + 1 : 0)
    QCoreApplication::processEvents(busy_jobs == 0 ? QEventLoop::AllEvents : QEventLoop::WaitForMoreEvents);
}

void Job::launch(Work work) {
  ++busy_jobs;
  running_ = std::make_shared<Run>(*this);
  run_in_background([run = running_, work = std::move(work)] { run->perform(work); });
}

void Job::conclude(const Finish& finish) {
  Work next = std::move(waiting_);
  cancel();
  if (next) {
    launch(std::move(next));
  } else if (finish) {
    finish();
  }
}

}  // namespace flamewright::gui
