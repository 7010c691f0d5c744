#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <deque>
#include <list>
#include <stdexcept>

#include "target-server/load/driver.hpp"
#include "target-server/system/flags.hpp"

namespace flamewright::target {
namespace {

constexpr const char* kLoadFooter = R"(Examples:
  flamewright-load -d 2s http://127.0.0.1:8080/json
  flamewright-load -c 256 -t 2 --pin --warm-up 1s -d 3s --json http://127.0.0.1:8080/json
  flamewright-load --rate 5000 -d 2s http://127.0.0.1:8080/cpu)";

void declare_load_flags(Flags& flags, LoadSettings& settings) {
  const auto into = [](std::string& target) { return [&target](const std::string& text) { target = text; }; };
  flags.add("URL", "", "What to request, over plain HTTP", into(settings.url));
  flags.integer("-c,--connections", "Connections, over all threads", settings.connections, 1, 1'000'000);
  flags.integer("-t,--threads", "Threads; 0 is one for each CPU", settings.threads, 0, 1024);
  flags.duration("-d,--duration", "How long to measure", settings.duration);
  flags.duration("--warm-up", "How long to send before measuring", settings.warm_up);
  flags.integer("-R,--rate", "Requests a second, on a fixed timetable; 0 sends each as the last is answered",
                settings.rate, 0, 10'000'000);
  flags.integer("--pipeline", "Requests in flight on each connection", settings.pipeline, 1, 1024);
  flags.toggle("--pin", "Pin each thread to a CPU", settings.pin);
  flags.duration("--timeout", "Give up on a response after this long", settings.timeout);
  flags.add("-X,--method", "NAME", "Request method (default: GET)", into(settings.method));
  flags.add("-H,--header", "'NAME: VALUE'", "A header to send; may be repeated",
            [&](const std::string& text) { settings.headers.push_back(text); });
  flags.add("--body", "TEXT", "A body to send", into(settings.body));
  flags.choice("--backend", "How threads wait", settings.backend, {"auto", "epoll", "io_uring"});
  flags.toggle("--json", "Print the result as JSON", settings.json);
}

// Settles "auto" on the first call.
std::unique_ptr<Loop> make_loop(LoadSettings& settings) {
  const LoopOptions options{.timeout = settings.timeout};
  if (settings.backend == "auto") {
    try {
      settings.backend = "io_uring";
      return make_uring_loop(options);
    } catch (const std::runtime_error&) {
      settings.backend = "epoll";
    }
  }
  return settings.backend == "epoll" ? make_epoll_loop(options) : make_uring_loop(options);
}

void run_drivers(std::list<Driver>& drivers, bool pin) {
  const std::vector<int> cpus = allowed_cpus();
  const Clock::time_point start = Clock::now();
  std::atomic<std::size_t> running = drivers.size();
  std::deque<Thread> threads;
  for (Driver& driver : drivers) {
    threads.emplace_back("load", [&, cpu = cpus[threads.size() % cpus.size()]] {
      if (pin) pin_this_thread(cpu);
      driver.run(start);
      --running;
    });
  }
  while (running > 0 && !wait_for_stop_signal(std::chrono::milliseconds(50))) {
  }
  for (Driver& driver : drivers) driver.interrupt();
}

void generate_load(LoadSettings& settings) {
  if (settings.duration.count() == 0 || settings.timeout.count() == 0) {
    throw std::runtime_error("--duration and --timeout must be above 0");
  }
  if (settings.threads == 0) settings.threads = std::ssize(allowed_cpus());
  settings.threads = std::min(settings.threads, settings.connections);
  if (const long limit = raise_descriptor_limit(); settings.connections + 4 * settings.threads + 3 > limit) {
    throw std::runtime_error(
        fmt::format("only {} files may be open\nLower --connections, or raise 'ulimit -Hn'.", limit));
  }
  const Destination destination = find_destination(settings);
  block_stop_signals();
  std::list<Driver> drivers;
  while (std::ssize(drivers) < settings.threads) {
    drivers.emplace_back(settings, destination, make_loop(settings), std::ssize(drivers));
  }
  run_drivers(drivers, settings.pin);

  Tally tally;
  for (const Driver& driver : drivers) tally.merge(driver.tally());
  fmt::print("{}", settings.json ? tally_as_json(tally, settings) : tally_as_text(tally, settings));
  checked(std::fflush(stdout), "write the result");
  for (const std::string& doubt : doubts_about(tally))
    fmt::print(stderr, "flamewright-load: warning: {}\n", doubt);
  if (tally.total_requests == 0) throw std::runtime_error("no request was answered");
}

}  // namespace
}  // namespace flamewright::target

int main(int argc, char** argv) {
  using namespace flamewright::target;
  LoadSettings settings;
  Flags flags("flamewright-load", "Sends HTTP requests, and measures throughput and latency", kLoadFooter);
  declare_load_flags(flags, settings);
  return flags.run(argc, argv, [&] { generate_load(settings); });
}
