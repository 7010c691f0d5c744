#include "target-server/system/process.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "target-server/system/descriptor.hpp"

namespace flamewright::target {
namespace {

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  checked(sched_getaffinity(0, sizeof set, &set), "list the usable CPUs");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_this_thread(int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  checked(sched_setaffinity(0, sizeof only, &only), "pin a thread to its CPU");
}

long raise_descriptor_limit() {
  rlimit limit{};
  checked(getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return static_cast<long>(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur);
}

void block_stop_signals() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool wait_for_stop_signal(std::chrono::milliseconds timeout) {
  const sigset_t signals = stop_signals();
  const timespec span{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  return sigtimedwait(&signals, nullptr, &span) > 0;
}

Thread::Thread(const std::string& name, std::function<void()> work)
    : name_(name.substr(0, 15)), work_(std::move(work)) {
  errno = pthread_create(&handle_, nullptr, start, this);
  checked(errno == 0 ? 0 : -1, "start a thread");
}

void* Thread::start(void* self) {
  const Thread& thread = *static_cast<Thread*>(self);
  pthread_setname_np(pthread_self(), thread.name_.c_str());
  try {
    thread.work_();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, error.what());
    std::_Exit(2);
  }
  return nullptr;
}

}  // namespace flamewright::target
