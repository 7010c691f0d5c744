#include "collector/experiment/measure/trial.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/base/output.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/measure/accounting.hpp"
#include "collector/experiment/measure/load_report.hpp"
#include "collector/experiment/measure/recording.hpp"
#include "collector/experiment/measure/stats_page.hpp"
#include "collector/experiment/plan/selector.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

using std::chrono::milliseconds;

constexpr double kLoadOvertimeSeconds = 120;
// A load command that spends less here on each request only relays another machine's work, as ssh does.
constexpr double kLeastLocalLoadSeconds = 0.5e-6;

double to_seconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / kNanosPerSecond; }

double number_from(const std::string& text, const std::string& what) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value))
    throw Error(what, fmt::format("'{}' is not a number", text), "Mend the plan.");
  return value;
}

double counter_growth(const std::string& before, const std::string& after, const std::string& selector) {
  const std::optional<std::string> first = select_value(before, selector),
                                   last = select_value(after, selector);
  if (!first || !last) throw Error(selector, "is not on the server's stats page", "Mend the plan.");
  return number_from(*last, selector) - number_from(*first, selector);
}

int seccomp_filters_of(const std::string& process) {
  return number_or_zero(read_kernel_field("/proc/" + process + "/status", "Seccomp_filters:"));
}

}  // namespace

Trial::Trial(const Bench& bench, Knobs knobs)
    : bench_(bench),
      plan_(bench.plan),
      knobs_(std::move(knobs)),
      host_changes_{bench.host},
      process_(knobs_),
      network_(plan_.network, plan_.server.host, knobs_),
      port_(network_.claim_port(static_cast<int>(plan_.server.port))) {
  bench.host.apply(knobs_);
  const Knobs built_in =
      with_changes(cpu_counts(), {{"host", {network_.host()}},
                                  {"port", {std::to_string(port_)}},
                                  {"seconds", {fmt::to_string(to_seconds(plan_.timing.duration))}},

                                  {"folder", {bench.scratch}},
                                  {"plan_folder", {std::filesystem::absolute(plan_.path).parent_path()}}});
  for (auto& knob : knobs_) knob.second = fill_in(knob.second, built_in);
  knobs_ = with_changes(std::move(knobs_), built_in);
  for (const auto& [name, text] : plan_.server.files)
    write_file(bench.scratch + '/' + name, fill_in(text, knobs_));
  if_set({{"server", plan_.server.command}}, "server", [this](const std::string&) { start_server(); });
}

void Trial::start_server() {
  const auto prepare = [this] {
    const int failure = network_.server_side().enter();
    return failure != 0 ? failure : process_.apply_to_server();
  };
  server_ = std::make_unique<Job>(fill_in(plan_.server.command, knobs_), bench_.scratch + "/server.log",
                                  prepare, bench_.guardian);
  const double deadline = steady_seconds() + to_seconds(plan_.server.ready_timeout);
  do {
    if (const std::optional<int> status = server_->wait_for(milliseconds(20))) {
      throw Error({}, server_->describe_exit(*status), *status == 0 ? "It must stay in the foreground." : "");
    }
    if (steady_seconds() > deadline) {
      throw Error({}, "it was not ready in time: " + last_words(server_->output()),
                  "Check 'ready' and that it listens on {port}, or raise 'ready_timeout'.");
    }
  } while (!server_is_ready());
}

bool Trial::server_is_ready() const {
  const ServerPlan& server = plan_.server;
  const NetworkSpace& space = network_.server_side();
  if (!server.ready_command.empty()) {
    Job check(
        fill_in(server.ready_command, knobs_), bench_.scratch + "/ready.log", [&] { return space.enter(); },
        bench_.guardian);
    return check.wait_for(milliseconds(server.ready_timeout / 1'000'000)) == 0;
  }
  bool ready = false;
  space.visit([&] {
    ready = server.ready_url.empty() ? accepts_connections(network_.host(), port_)
                                     : fetch_page(fill_in(server.ready_url, knobs_)).has_value();
  });
  return ready;
}

void Trial::require_server() {
  if (const std::optional<int> status = server_->wait_for({}))
    throw Error("server", server_->describe_exit(*status));
}

tuning::Run Trial::send_load(std::int64_t duration) {
  const auto prepare = [this] {
    const int failure = network_.client_side().enter();
    return failure != 0 ? failure : process_.apply_to_load();
  };
  const double seconds = to_seconds(duration);
  const Strings command =
      fill_in(plan_.load_command, with_changes(knobs_, {{"seconds", {fmt::to_string(seconds)}}}));
  const TreeReading start;
  Job load(command, bench_.scratch + "/load.log", prepare, bench_.guardian);
  // Its threads can be looked at only while they live.
  std::optional<tuning::Usage> usage;
  std::optional<int> status = load.wait_for(milliseconds(static_cast<std::int64_t>(seconds * 750)));
  if (!status) usage = usage_between(start, TreeReading(load.pid()));
  while (!(status = load.wait_for(milliseconds(200)))) {
    if (steady_seconds() > start.time + 2 * seconds + kLoadOvertimeSeconds) {
      throw Error(quote_command(command), "did not end", "See that {seconds} reaches it.");
    }
  }
  require_server();
  if (*status != 0) throw Error("load", load.describe_exit(*status));
  std::optional<tuning::Run> run = read_load_report(load.output());
  if (!run) {
    throw Error(quote_command(command), "printed no result: " + last_words(load.output()),
                "It must end by running wrk, or flamewright-load --json.");
  }
  if (run->requests <= 0 || run->requests_per_second <= 0)
    throw Error("load", "no request was answered in time");
  if (usage && usage->cores / run->requests_per_second > kLeastLocalLoadSeconds) run->load = *usage;
  return *run;
}

std::string Trial::read_stats() const {
  if (plan_.server.stats_url.empty()) return {};
  const std::string url = fill_in(plan_.server.stats_url, knobs_);
  std::optional<std::string> page;
  network_.server_side().visit([&] { page = fetch_page(url); });
  if (!page) throw Error(url, "gave no stats page", "Check 'stats' in [server].");
  return *page;
}

void Trial::read_counters(const std::string& before, const std::string& after, tuning::Run& run) const {
  if (const std::string& selector = plan_.server.requests_selector; !selector.empty()) {
    run.server_requests = static_cast<std::int64_t>(counter_growth(before, after, selector));
  }
  const CeilingPlan& ceiling = plan_.ceiling;
  if (ceiling.workers.empty()) return;
  run.workers = number_from(fill_in(ceiling.workers, knobs_), "workers");
  run.service_seconds = ceiling.busy_seconds_selector.empty()
                            ? to_seconds(parse_duration(fill_in(ceiling.service_time, knobs_)))
                            : counter_growth(before, after, ceiling.busy_seconds_selector) /
                                  static_cast<double>(run.server_requests.value_or(run.requests));
}

void Trial::verify_settings(const std::string& stats, tuning::Run& run) const {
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
    expect(seccomp_filters_of(std::to_string(server_->pid())) > seccomp_filters_of("self"),
           "process.seccomp: the server has no filter");
  });
  if_true(knobs_, "net.conntrack",
          [&] { expect(network_.tracks_connections(), "net.conntrack: nothing was tracked"); });
}

tuning::Run Trial::measure(const std::string& profile) && {
  if (plan_.timing.warm_up > 0) send_load(plan_.timing.warm_up);
  const std::string stats_before = read_stats();
  std::optional<Recording> recording;
  if (!profile.empty()) {
    recording.emplace(process_tree(server_->pid()), plan_.timing.frequency, bench_.sudo_recorder,
                      bench_.scratch);
  }
  const pid_t recorder = recording ? recording->pid() : 0;

  const TreeReading recorder_before(recorder), server_before(server_->pid());
  const MachineReading machine_before;
  tuning::Run run = send_load(plan_.timing.duration);
  const MachineReading machine_after;
  const TreeReading server_after(server_->pid()), recorder_after(recorder);
  if (recording) recording->stop(run.requests);

  const double server_seconds = server_after.cpu_seconds - server_before.cpu_seconds;
  run.cpu_us_per_request = server_seconds * 1e6 / static_cast<double>(run.requests);
  run.server = usage_between(server_before, server_after);
  const double seconds = machine_after.time - machine_before.time;
  const double idle = machine_after.idle_seconds - machine_before.idle_seconds;
  const double ours = server_seconds + (recorder_after.cpu_seconds - recorder_before.cpu_seconds) +
                      (machine_after.lab_seconds - machine_before.lab_seconds);
  run.idle_share = std::min(idle / seconds / machine_after.cpus, 1.0);
  run.other_cores = std::max(machine_after.cpus - (idle + ours) / seconds, 0.0);

  const std::string stats_after = read_stats();
  read_counters(stats_before, stats_after, run);
  verify_settings(stats_after, run);
  server_.reset();
  if (recording) recording->keep_as(profile);
  return run;
}

}  // namespace flamewright::lab
