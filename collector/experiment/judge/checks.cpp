#include "collector/experiment/judge/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"

namespace flamewright::lab {
namespace {

using tuning::Run;

constexpr double kCeilingSlack = 1.05;
constexpr double kLittleSlack = 1.25;
// Other tools leave out the time between a response and the next request, and wrk pads its latencies after a
// stall.
constexpr double kLittleSlackForOthers = 2.5;
// The longest that a load tool is taken to need for starting and for reporting.
constexpr double kToolOverheadSeconds = 1;
constexpr double kSaturated = 0.9;
constexpr double kHarmlessCores = 0.25;
constexpr double kHarmlessShareOfMachine = 0.05;

struct Outcome {
  std::optional<bool> passed;  // empty when the check can't be made
  std::string detail;
};

std::string rounded(double number) { return with_commas(std::llround(number)); }

Outcome check_ceiling(const Run& run) {
  const std::optional<double> ceiling = ceiling_of(run);
  if (!ceiling) return {{}, "the plan gives no [ceiling]"};
  return {run.requests_per_second <= *ceiling * kCeilingSlack,
          fmt::format("{} requests a second, where at most {} are possible", rounded(run.requests_per_second),
                      rounded(*ceiling))};
}

// Of the three terms, only the latency is the load tool's: the kernel counts the connections, the server the
// requests, and the lab times the run.
Outcome check_littles_law(const Run& run) {
  if (run.offered_rate > 0) return {{}, "at a fixed rate, the number in flight is not known"};
  if (!run.latency_us.mean) return {{}, "the load generator gave no mean latency"};
  double seconds = static_cast<double>(run.requests) / run.requests_per_second;
  if (run.seconds) seconds = std::clamp(seconds, *run.seconds - kToolOverheadSeconds, *run.seconds);
  const double rate = static_cast<double>(run.server_requests.value_or(run.requests)) / seconds;
  const double in_flight = rate * *run.latency_us.mean / 1e6;
  const auto agrees = [&](std::int64_t open) {
    const double ratio = in_flight / static_cast<double>(open);
    return std::max(ratio, 1 / ratio) <=
           (run.load_tool == "flamewright-load" ? kLittleSlack : kLittleSlackForOthers);
  };
  const std::string found =
      fmt::format("throughput times mean latency puts {:.1f} requests in flight", in_flight);
  if (run.connections) {
    return {agrees(*run.connections * run.pipeline.value_or(1)),
            fmt::format("{}, and the kernel listed {}{}", found, counted(*run.connections, "connection"),
                        run.pipeline ? fmt::format(" with {} each", *run.pipeline) : "")};
  }
  if (run.concurrency > 0 && !agrees(run.concurrency))
    return {false, fmt::format("{}, and the client kept {}", found, run.concurrency)};
  return {{}, "the kernel listed no connection to the server's port"};
}

Outcome check_count(const Run& run) {
  if (!run.server_requests) return {{}, "the plan gives no 'requests' in [server]"};
  // Those in flight when the client stops, and the lab's own request for the count.
  const std::int64_t slack =
      std::max(run.concurrency, run.connections.value_or(0) * run.pipeline.value_or(1)) + 2 +
      run.requests / 1000;
  return {std::abs(*run.server_requests - run.requests) <= slack,
          fmt::format("the server counted {} requests and the client {}", with_commas(*run.server_requests),
                      with_commas(run.requests))};
}

Outcome check_settings(const Run& run) {
  if (run.settings_verified == 0) return {{}, "the plan gives no [server.expect]"};
  if (run.settings_unmet.empty()) return {true, counted(run.settings_verified, "setting") + " read back"};
  return {false, fmt::to_string(fmt::join(run.settings_unmet, "; "))};
}

Outcome check_errors(const Run& run) {
  if (!run.errors) return {{}, "the load generator gave no count of errors"};
  return {run.errors == 0,
          fmt::format("{} in {}", counted(*run.errors, "error"), counted(run.requests, "request"))};
}

Outcome check_load_headroom(const Run& run) {
  if (!run.load.busiest_thread) return {{}, "the load generator ran where it could not be watched"};
  return {*run.load.busiest_thread <= kSaturated,
          fmt::format("its busiest thread wanted a CPU {:.0f}% of the time", 100 * *run.load.busiest_thread)};
}

Outcome check_separate_cores(const Run& run) {
  std::vector<int> shared;
  std::ranges::set_intersection(run.server.cpus, run.load.cpus, std::back_inserter(shared));
  if (shared.empty()) return {true, "the load generator ran on none of the server's CPUs"};
  const double wanted = std::max(run.load.cores, run.load.busiest_thread.value_or(0));
  return {wanted <= kHarmlessCores,
          fmt::format("the load generator wanted {:.2f} cores, and could run on {} of the server's {}",
                      wanted, shared.size(), counted(std::ssize(run.server.cpus), "CPU"))};
}

Outcome check_quiet_machine(const Run& run) {
  const double limit =
      std::max(kHarmlessCores, kHarmlessShareOfMachine * static_cast<double>(run.server.cpus.size()));
  return {run.other_cores <= limit, fmt::format("other work used {:.2f} cores", run.other_cores)};
}

struct CheckKind {
  const char* name;
  Outcome (*make)(const Run&);
  const char* meaning;
  bool of_throughput = false;
};

constexpr CheckKind kCheckKinds[] = {
    {"ceiling", check_ceiling,
     "Throughput is above what is possible, so the server is not set up as the plan says."},
    {"littles-law", check_littles_law,
     "Throughput, latency and the open connections contradict each other: the load generator stalled or is "
     "wrong, or the plan lacks its 'pipeline'."},
    {"request-count", check_count,
     "Server and client disagree on the number of requests, so some went elsewhere or came from elsewhere."},
    {"knob-effect", check_settings, "A setting did not take effect, so the step did not test what it says."},
    {"errors", check_errors, "Requests failed, and failing is often cheaper than serving."},
    {"load-saturation", check_load_headroom,
     "The load generator was saturated, so throughput may be its limit. Judge by CPU per request.", true},
    {"shared-cores", check_separate_cores,
     "The load generator shared the server's cores, so throughput reflects the cost of both. Judge by CPU "
     "per request.",
     true},
    {"other-load", check_quiet_machine, "Other work ran on the machine. Repeat the plan when it is quiet."},
};

}  // namespace

std::optional<double> ceiling_of(const Run& run) {
  std::optional<double> ceiling;
  if (run.workers && run.service_seconds.value_or(0) > 0) {
    const double clients = run.concurrency > 0 ? static_cast<double>(run.concurrency) : *run.workers;
    ceiling = std::min(*run.workers, clients) / *run.service_seconds;
  }
  if (run.offered_rate > 0) ceiling = std::min(ceiling.value_or(run.offered_rate), run.offered_rate);
  return ceiling;
}

bool bound_by_cpu(const Run& run) {
  return run.server.busiest_thread.value_or(0) >= kSaturated - 0.05 ||
         run.server.cores >= (kSaturated - 0.05) * static_cast<double>(run.server.cpus.size()) ||
         (run.idle_share < 1 - kSaturated && run.server.cores > run.other_cores);
}

// On a busy machine, each is often idle only because the other is queued for a CPU.
bool both_sides_wait(const Run& run) {
  // With no CPU to spare, a short run also misses the queueing that is under way at its end.
  const double least = run.idle_share < 1 - kSaturated ? kSaturated - 0.15 : kSaturated;
  return run.server.busiest_thread.value_or(0) + run.load.busiest_thread.value_or(0) < least;
}

std::vector<tuning::Check> check_runs(const std::vector<Run>& runs, bool by_cpu) {
  std::vector<tuning::Check> checks;
  for (const CheckKind& kind : kCheckKinds) {
    Outcome shown;
    int failures = 0;
    for (const Run& run : runs) {
      const Outcome outcome = kind.make(run);
      if (failures == 0 && (outcome.passed.has_value() || !shown.passed.has_value())) shown = outcome;
      if (outcome.passed == false) ++failures;
    }
    if (failures > 0 && by_cpu && kind.of_throughput) {
      checks.push_back({kind.name, "unchecked",
                        shown.detail + ", which limits throughput, but the plan judges by CPU per request"});
      continue;
    }
    if (failures > 0 && runs.size() > 1)
      shown.detail += fmt::format(" (failed in {} of {} runs)", failures, runs.size());
    checks.push_back({kind.name,
                      failures > 0               ? "failed"
                      : shown.passed.has_value() ? "passed"
                                                 : "unchecked",
                      shown.detail});
  }
  return checks;
}

std::string meaning_of_failure(const std::string& check) {
  const auto* kind = std::ranges::find(kCheckKinds, check, &CheckKind::name);
  if (kind != std::end(kCheckKinds)) return kind->meaning;
  return "The sweep is flat: either the knob does not matter here, or it never moved.";
}

}  // namespace flamewright::lab
