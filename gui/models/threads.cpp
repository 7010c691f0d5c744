#include "gui/models/threads.hpp"

#include <QCoreApplication>
#include <QThreadPool>
#include <atomic>
#include <mutex>
#include <queue>

namespace flamewright::gui {
namespace {

// Enough that a quick job never queues behind slow ones, however few the cores.
constexpr int kBackgroundThreads = 16;

// Work waits here, and Qt only wakes a thread for it. ThreadSanitizer can't see Qt's own locks, so whatever
// passed through Qt would look like a race, and hide the real ones.
class Mailbox {
 public:
  void post(std::function<void()> work, const std::function<void()>& wake) {
    const std::scoped_lock lock(mutex_);
    waiting_.push(std::move(work));
    wake();
  }

  std::function<void()> take() {
    const std::scoped_lock lock(mutex_);
    std::function<void()> work = std::move(waiting_.front());
    waiting_.pop();
    return work;
  }

 private:
  std::mutex mutex_;
  std::queue<std::function<void()>> waiting_;
};

struct Threads {
  Threads() { pool.setMaxThreadCount(kBackgroundThreads); }

  QThreadPool pool;  // not the global one, for which Qt's painter waits
  Mailbox for_pool;
  Mailbox for_ui;
  std::atomic<int> unfinished = 0;  // the pool knows this too, but ThreadSanitizer can't see its wait
};

// Never destroyed: what is freed as the program ends still comes here.
Threads& threads() {
  static auto* const all = new Threads;
  return *all;
}

}  // namespace

void run_in_background(std::function<void()> work) {
  ++threads().unfinished;
  threads().for_pool.post(std::move(work), [] {
    threads().pool.start([] {
      threads().for_pool.take()();
      --threads().unfinished;
    });
  });
}

void run_on_ui_thread(std::function<void()> work) {
  threads().for_ui.post(std::move(work), [] {
    QMetaObject::invokeMethod(
        QCoreApplication::instance(), [] { threads().for_ui.take()(); }, Qt::QueuedConnection);
  });
}

bool wait_for_background(int milliseconds) {
  return threads().pool.waitForDone(milliseconds) && threads().unfinished == 0;
}

}  // namespace flamewright::gui
