#pragma once

#include <pthread.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace flamewright::target {

using Clock = std::chrono::steady_clock;

// The CPUs that the calling thread may run on, in order.
std::vector<int> allowed_cpus();

void pin_this_thread(int cpu);

// Lifts the limit on open files as far as it goes, and returns it.
long raise_descriptor_limit();

// Holds back SIGINT and SIGTERM for wait_for_stop_signal(). Call before starting any thread.
void block_stop_signals();

// Returns false when `timeout` passed first.
bool wait_for_stop_signal(std::chrono::milliseconds timeout);

// A thread under the name that profiles show, joined when it goes. An exception in it ends the program with a
// message. Not std::thread, which puts six frames under every stack, one of them in a stripped library.
class Thread {
 public:
  // Throws std::system_error.
  Thread(const std::string& name, std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() { pthread_join(handle_, nullptr); }

 private:
  static void* start(void* self);

  const std::string name_;
  const std::function<void()> work_;
  pthread_t handle_{};
};

}  // namespace flamewright::target
