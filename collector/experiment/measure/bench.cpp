#include "collector/experiment/measure/bench.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/diff/comparison.hpp"
#include "collector/experiment/measure/load.hpp"
#include "collector/experiment/measure/turns.hpp"

namespace flamewright::lab {
namespace {

// A load command that spends less here on each request only relays another machine's work, as ssh does.
constexpr double kLeastLocalLoadSeconds = 0.5e-6;
// For the requests in flight when the load ends, and for the processes that served its connections.
constexpr double kSettlingSeconds = 0.05;

// One server's measured stretch.
struct Stretch {
  Stretch(Server& measured, const Subject& measured_as)
      : server(measured), subject(measured_as), stats(server.read_stats()) {
    if (!subject.profile.empty()) server.slot().discard_samples();
  }

  // Adds what the server used and counted to what the load tool told, and saves the profile.
  void complete(tuning::Run& run, double cpu_seconds) {
    const std::string before = std::exchange(stats, server.read_stats());
    server.read_counters(before, stats, run);
    run.cpu_us_per_request = cpu_seconds * 1e6 / static_cast<double>(run.requests);
    if (subject.profile.empty()) return;
    Metadata facts;
    facts.command = quote_command(fill_in(server.plan().server.command, server.knobs()));
    facts.work_done = run.requests;
    facts.work_unit = "request";
    facts.usage = {.cpu_time = std::llround(cpu_seconds * 1e9), .elapsed = std::llround(*run.seconds * 1e9)};
    facts.pairing = subject.pairing;
    facts.labels[kTuningStepLabel] = subject.step;
    server.slot().save_samples(subject.profile, facts);
  }

  Server& server;
  const Subject& subject;
  std::string stats;
};

// Sends the load, and looks at both sides while it runs, since their threads may end with it. Its length may
// be unknown, so the looks come at growing intervals, and the last one counts.
tuning::Run send_load(Server& server, std::int64_t duration) {
  constexpr double kFirstLook = 0.01, kLongestWait = 2, kFirstCount = 0.1;
  const TreeReading server_start = server.reading(), start;
  Load load(server, duration);
  std::optional<tuning::Usage> load_usage;
  tuning::Usage server_usage;
  std::vector<std::int64_t> connections;
  TreeReading last_look = start;
  double recent_cores = 0;  // of the load, without its start, in which ssh works hard
  const auto elapsed = [&] { return steady_seconds() - start.time; };
  while (!load.ends_within(std::clamp(elapsed() / 2, kFirstLook, kLongestWait))) {
    const TreeReading client(load.pid()), served = server.reading();
    const std::int64_t open = elapsed() < kFirstCount ? 0 : server.connections();
    if (load.ends_within(0) || client.cpus.empty()) continue;
    load_usage = usage_between(start, client);
    server_usage = usage_between(server_start, served);
    recent_cores = usage_between(std::exchange(last_look, client), client).cores;
    if (open > 0) connections.push_back(open);
  }
  const double seconds = elapsed();
  tuning::Run run = load.report(seconds);
  run.seconds = seconds;
  run.server = load_usage ? server_usage : usage_between(server_start, server.reading());
  if (load_usage && recent_cores / run.requests_per_second > kLeastLocalLoadSeconds) run.load = *load_usage;
  // The median, since a look may catch them being opened or closed.
  std::ranges::sort(connections);
  if (!connections.empty()) run.connections = connections[connections.size() / 2];
  return run;
}

}  // namespace

Bench::Bench(const ServerContext& context, const std::string& scratch, bool sudo_recorder)
    : context_(context),
      timing_(context.plan.timing),
      scratch_(scratch),
      // A second sudo would take root for the invoking user.
      recorder_{.run_through = sudo_recorder && !acts_as_invoking_user() ? Strings{"sudo"} : Strings{},
                .frequency_hz = timing_.frequency} {}

Slot& Bench::slot(std::size_t index) {
  if (!slots_[index]) slots_[index].emplace(index == 0 ? scratch_ : scratch_ + "/.second", recorder_);
  return *slots_[index];
}

void Bench::try_set_up(const Knobs& knobs) { const Server server(context_, slot(0), knobs); }

tuning::Run Bench::run(const Subject& subject) {
  Server server(context_, slot(0), subject.knobs);
  if (!subject.profile.empty()) server.slot().record(server.pid());
  if (timing_.warm_up > 0) send_load(server, timing_.warm_up);
  Stretch stretch(server, subject);

  const pid_t recorder = server.slot().recorder_pid();
  const TreeReading recorder_before(recorder), server_before = server.reading();
  const MachineReading machine_before;
  tuning::Run run = send_load(server, timing_.duration);
  const MachineReading machine_after;
  server.await_rest(kSettlingSeconds);
  const double server_seconds = server.reading().cpu_seconds - server_before.cpu_seconds;
  const double recorder_seconds = TreeReading(recorder).cpu_seconds - recorder_before.cpu_seconds;

  const double seconds = machine_after.time - machine_before.time;
  const double idle = machine_after.idle_seconds - machine_before.idle_seconds;
  const double ours =
      server_seconds + recorder_seconds + machine_after.lab_seconds - machine_before.lab_seconds;
  run.server.cores = server_seconds / seconds;
  run.idle_share = std::min(idle / seconds / machine_after.cpus, 1.0);
  run.other_cores = std::max(machine_after.cpus - (idle + ours) / seconds, 0.0);
  stretch.complete(run, server_seconds);
  server.verify_settings(stretch.stats, run);
  return run;
}

std::array<tuning::Run, 2> Bench::in_turns(const Subject& first, const Subject& second) {
  // The folders may differ, as two databases do, so neither always goes with the first turn.
  const std::size_t first_slot = random_() % 2;
  Server one(context_, slot(first_slot), first.knobs), other(context_, slot(1 - first_slot), second.knobs);
  const std::array servers{&one, &other};
  for (Server* server : servers) {
    if (!first.profile.empty()) server->slot().record(server->pid());
  }
  if (timing_.warm_up > 0) load_in_turns(servers, timing_.warm_up, false);
  std::array stretches{Stretch(one, first), Stretch(other, second)};

  const auto cpu_seconds = [&] { return std::array{one.reading().cpu_seconds, other.reading().cpu_seconds}; };
  const std::array before = cpu_seconds();
  std::array runs = load_in_turns(servers, timing_.duration, true);
  const std::array after = cpu_seconds();
  for (std::size_t side = 0; side < 2; ++side) {
    stretches[side].complete(runs[side], after[side] - before[side]);
    runs[side].requests_per_second = static_cast<double>(runs[side].requests) / *runs[side].seconds;
  }
  return runs;
}

std::array<tuning::Run, 2> Bench::pair(const std::array<Subject, 2>& subjects, bool interleaved) {
  const std::size_t first = random_() % 2;
  std::array runs = interleaved ? in_turns(subjects[first], subjects[1 - first])
                                : std::array{run(subjects[first]), run(subjects[1 - first])};
  if (first == 1) std::swap(runs[0], runs[1]);
  return runs;
}

}  // namespace flamewright::lab
