#pragma once

#include <chrono>
#include <functional>
#include <thread>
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

// A thread under the name that profiles show. An exception in it ends the program with a message.
std::jthread start_thread(const char* name, std::function<void()> work);

}  // namespace flamewright::target
