#include "collector/experiment/measure/server.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "analyzer/base/output.hpp"
#include "analyzer/base/process_stat.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/measure/stats_page.hpp"
#include "collector/experiment/plan/selector.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

using std::chrono::milliseconds;

double number_from(const std::string& text, const std::string& what) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value))
    throw Error(what, fmt::format("'{}' is not a number", text), "Mend the plan.");
  return value;
}

double counter_growth(const std::string& before, const std::string& after, const std::string& selector) {
  const std::optional<std::string> first = select_value(before, selector),
                                   last = select_value(after, selector);
  if (!first || !last) throw CannotMeasure(selector, "is not on the server's stats page", "Mend the plan.");
  return number_from(*last, selector) - number_from(*first, selector);
}

int seccomp_filters_of(const std::string& process) {
  return number_or_zero(read_kernel_field("/proc/" + process + "/status", "Seccomp_filters:"));
}

}  // namespace

Server::Server(const ServerContext& context, Slot& slot, Knobs knobs)
    : plan_(context.plan),
      guardian_(context.guardian),
      knobs_(std::move(knobs)),
      clean_up_{context.host, slot},
      process_(knobs_),
      network_(plan_.network, plan_.server.host, knobs_),
      port_(network_.claim_port(static_cast<int>(plan_.server.port))) {
  context.host.apply(knobs_);
  std::filesystem::create_directories(slot.folder());
  const Knobs built_in =
      with_changes(cpu_counts(), {{"host", {network_.host()}},
                                  {"port", {std::to_string(port_)}},
                                  {"seconds", {fmt::to_string(to_seconds(plan_.timing.duration))}},
                                  {"folder", {slot.folder()}},
                                  {"plan_folder", {std::filesystem::absolute(plan_.path).parent_path()}}});
  for (auto& knob : knobs_) knob.second = fill_in(knob.second, built_in);
  knobs_ = with_changes(std::move(knobs_), built_in);
  for (const auto& [name, text] : plan_.server.files)
    write_file(slot.folder() + '/' + name, fill_in(text, knobs_));
  if_set({{"server", plan_.server.command}}, "server", [this](const std::string&) { start(); });
}

void Server::start() {
  const auto prepare = [this] {
    int failure = slot().enter();
    if (failure == 0) failure = network_.server_side().enter();
    return failure != 0 ? failure : process_.apply_to_server();
  };
  job_ = std::make_unique<Job>(fill_in(plan_.server.command, knobs_), slot().folder() + "/server.log",
                               prepare, guardian_);
  const double deadline = steady_seconds() + to_seconds(plan_.server.ready_timeout);
  do {
    if (const std::optional<int> status = job_->wait_for(milliseconds(20))) {
      throw Error({}, job_->describe_exit(*status), *status == 0 ? "It must stay in the foreground." : "");
    }
    if (steady_seconds() > deadline) {
      throw Error({}, "it was not ready in time: " + last_words(job_->output()),
                  "Check 'ready' and that it listens on {port}, or raise 'ready_timeout'.");
    }
  } while (!is_ready());
}

bool Server::is_ready() const {
  const ServerPlan& server = plan_.server;
  const NetworkSpace& space = network_.server_side();
  if (!server.ready_command.empty()) {
    Job check(
        fill_in(server.ready_command, knobs_), slot().folder() + "/ready.log", [&] { return space.enter(); },
        guardian_);
    return check.wait_for(milliseconds(server.ready_timeout / 1'000'000)) == 0;
  }
  bool ready = false;
  space.visit([&] {
    ready = server.ready_url.empty() ? accepts_connections(network_.host(), port_)
                                     : fetch_page(fill_in(server.ready_url, knobs_)).has_value();
  });
  return ready;
}

std::unique_ptr<Job> Server::start_client(const Strings& command) const {
  const auto prepare = [this] {
    const int failure = network_.client_side().enter();
    return failure != 0 ? failure : process_.apply_to_load();
  };
  return std::make_unique<Job>(command, slot().folder() + "/load.log", prepare, guardian_);
}

void Server::require_running() {
  if (const std::optional<int> status = job_->wait_for({}))
    throw Error("server", job_->describe_exit(*status));
}

TreeReading Server::reading() const {
  TreeReading reading(pid());
  if (const OwnedCgroup* cgroup = slot().cgroup()) reading.cpu_seconds = to_seconds(cgroup->cpu_time());
  return reading;
}

std::vector<pid_t> Server::threads() const {
  if (const OwnedCgroup* cgroup = slot().cgroup()) return cgroup->threads();
  std::vector<pid_t> all;
  for (const pid_t process : process_tree(pid()))
    std::ranges::copy(threads_of(process), std::back_inserter(all));
  return all;
}

std::optional<double> Server::await_rest(double seconds) const {
  const auto runs = [](pid_t thread) {
    return ProcessStat::of_thread(thread).text(ProcessStat::state) == "R";
  };
  const double deadline = steady_seconds() + seconds;
  for (;;) {
    const double time = steady_seconds();
    const std::vector<pid_t> all = threads();
    const auto busy = std::ranges::find_if(all, runs);
    if (busy == all.end()) return time;
    do {
      if (steady_seconds() > deadline) return std::nullopt;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    } while (runs(*busy));
  }
}

std::string Server::read_stats() const {
  if (plan_.server.stats_url.empty()) return {};
  const std::string url = fill_in(plan_.server.stats_url, knobs_);
  std::optional<std::string> page;
  network_.server_side().visit([&] { page = fetch_page(url); });
  if (!page) throw Error(url, "gave no stats page", "Check 'stats' in [server].");
  return *page;
}

void Server::read_counters(const std::string& before, const std::string& after, tuning::Run& run) const {
  if (const std::string& selector = plan_.server.requests_selector; !selector.empty()) {
    run.server_requests = static_cast<std::int64_t>(counter_growth(before, after, selector));
  }
  // The server's count then stands for the client's, and can't check it.
  if (run.requests == 0) run.requests = std::exchange(run.server_requests, std::nullopt).value_or(0);
  if (run.requests <= 0) throw Error("server", "counted no request");
  const CeilingPlan& ceiling = plan_.ceiling;
  if (ceiling.workers.empty()) return;
  run.workers = number_from(fill_in(ceiling.workers, knobs_), "workers");
  run.service_seconds = ceiling.busy_seconds_selector.empty()
                            ? to_seconds(parse_duration(fill_in(ceiling.service_time, knobs_)))
                            : counter_growth(before, after, ceiling.busy_seconds_selector) /
                                  static_cast<double>(run.server_requests.value_or(run.requests));
}

void Server::verify_settings(const std::string& stats, tuning::Run& run) const {
  const auto expect = [&](bool met, std::string complaint) {
    ++run.settings_verified;
    if (!met) run.settings_unmet.push_back(std::move(complaint));
  };
  for (const auto& [selector, pattern] : plan_.server.expected) {
    const std::string wanted = fill_in(pattern, knobs_),
                      found = select_value(stats, selector).value_or("missing");
    expect(found == wanted, fmt::format("{} is {}, not {}", selector, found, wanted));
  }
  const auto expect_cpus = [&](const std::string& condition, const std::vector<int>& used) {
    std::vector<int> given = cpus_named(knob_text(knobs_, condition));
    std::ranges::sort(given);
    if (given.empty()) return;
    expect(std::ranges::includes(given, used),
           fmt::format("{}: it moved to CPUs {}", condition, fmt::join(used, ",")));
  };
  expect_cpus("process.cpus", run.server.cpus);
  expect_cpus("process.load_cpus", run.load.cpus);
  if_true(knobs_, "process.seccomp", [&] {
    expect(seccomp_filters_of(std::to_string(job_->pid())) > seccomp_filters_of("self"),
           "process.seccomp: the server has no filter");
  });
  if_true(knobs_, "net.conntrack",
          [&] { expect(network_.tracks_connections(), "net.conntrack: nothing was tracked"); });
}

}  // namespace flamewright::lab
