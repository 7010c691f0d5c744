#include "analyzer/measure/interruption.hpp"

#include <atomic>
#include <csignal>

#include "analyzer/base/error.hpp"

namespace flamewright {
namespace {

std::atomic<bool> interrupted, suspended;

}  // namespace

InterruptionScope::InterruptionScope() {
  interrupted = false;
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  std::signal(SIGCONT, [](int) { suspended = true; });
}

InterruptionScope::~InterruptionScope() {
  for (const int signal : {SIGINT, SIGTERM, SIGCONT}) std::signal(signal, SIG_DFL);
}

bool was_interrupted() { return interrupted; }

void stop_if_interrupted() {
  if (interrupted) throw Error({}, "interrupted before all runs were recorded");
}

bool was_suspended() { return suspended.exchange(false); }

}  // namespace flamewright
