#include "collector/agent/agent.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "analyzer/base/setting.hpp"
#include "collector/agent/metrics.hpp"
#include "collector/agent/metrics_server.hpp"
#include "collector/agent/push/pusher.hpp"
#include "collector/agent/slice_symbolizer.hpp"
#include "collector/agent/slice_writer.hpp"
#include "collector/capture/session.hpp"
#include "collector/machine/cgroups.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kNanosBetweenScans = kNanosPerSecond / 2;
constexpr std::chrono::seconds kGraceForPushing{5};

std::string describe_target(const AgentSettings& settings) {
  if (!settings.targets.name.empty()) return fmt::format("processes named '{}'", settings.targets.name);
  if (!settings.targets.cgroup.empty()) return "the cgroup " + settings.targets.cgroup;
  if (settings.targets.whole_machine) return "the whole machine";
  return fmt::format("pid {}", fmt::join(settings.targets.pids, ", "));
}

std::string default_service(const AgentSettings& settings) {
  const Targets& targets = settings.targets;
  std::string name = targets.name;
  if (!targets.pids.empty()) name = short_name_of(process_of(first_process(targets)));
  if (!targets.cgroup.empty()) {
    const std::filesystem::path directory = (std::filesystem::path(targets.cgroup) / "").parent_path();
    name = directory.extension() == ".service" ? directory.stem() : directory.filename();
  }
  return name.empty() ? "machine" : name;
}

class Agent {
 public:
  Agent(const AgentSettings& settings, const StopSignals& signals);

  void record();
  void finish();

 private:
  void tell_fallbacks();
  bool told_to_stop();
  bool tend_targets();
  void follow_name();
  void follow_cgroup();
  void cut_slice();
  void close_slice(UnsymbolizedProfile slice);
  void write_slice(ProfileBuilder slice);
  void release_memory();

  const AgentSettings& settings_;
  const StopSignals& signals_;
  Log log_;
  AgentCounters counters_;
  Store store_;
  std::uint64_t cgroup_id_;
  std::unique_ptr<Session> session_;
  std::set<std::string> fallbacks_told_;
  bool had_targets_ = true;
  Labels labels_;
  std::optional<MetricsServer> metrics_;
  std::optional<Pusher> pusher_;
  std::optional<SliceWriter> writer_;
  SliceSymbolizer symbolizer_;
};

Agent::Agent(const AgentSettings& settings, const StopSignals& signals)
    : settings_(settings),
      signals_(signals),
      store_(settings.store, log_),
      cgroup_id_(cgroup_id(settings.targets.cgroup)),
      session_(std::make_unique<Session>(settings.targets, settings.capture)),
      labels_(settings.labels),
      symbolizer_(counters_, std::bind_front(&Agent::write_slice, this), [this] { release_memory(); }) {
  tell_fallbacks();
  labels_.try_emplace("service", default_service(settings));
  const std::string& cgroup = settings.targets.cgroup;
  if (!cgroup.empty()) labels_.try_emplace("cgroup", cgroup_path(cgroup));
  const bool pushing = !settings.push.url.empty();
  if (settings.metrics_port) {
    metrics_.emplace(*settings.metrics_port,
                     [this, pushing] { return metrics_text(counters_, store_.usage(), pushing); });
    log_.info("metrics are at " + metrics_->url());
  }
  if (pushing) pusher_.emplace(settings.push, store_, counters_, log_);
  writer_.emplace(store_, settings.retention, counters_, log_, [this] {
    if (pusher_) pusher_->wake();
  });
  log_.info(fmt::format("recording {} at {} Hz into {}, in slices of {}", describe_target(settings),
                        settings.capture.frequency_hz, settings.store,
                        format_duration(static_cast<double>(settings.slice))));
}

void Agent::record() {
  std::int64_t next_scan = monotonic_now();
  std::int64_t next_cut = next_scan + settings_.slice;
  while (!told_to_stop()) {
    session_->wait(std::array{signals_.descriptor}, std::min(next_scan, next_cut) - monotonic_now());
    session_->poll();
    symbolizer_.advance();
    const std::int64_t now = monotonic_now();
    if (now >= next_scan) {
      if (!tend_targets()) return;
      next_scan = now + kNanosBetweenScans;
    }
    if (now >= next_cut) {
      cut_slice();
      // Keeps the beat, and after a stall makes one long slice rather than many empty ones.
      next_cut += ((monotonic_now() - next_cut) / settings_.slice + 1) * settings_.slice;
    }
  }
}

void Agent::tell_fallbacks() {
  for (const Problem& fallback : session_->fallbacks()) {
    if (fallbacks_told_.insert(fallback.what).second) log_.warn(fallback);
  }
}

bool Agent::told_to_stop() {
  const int signal = signals_.take();
  if (signal != 0) log_.info(fmt::format("stopping on SIG{}", ::sigabbrev_np(signal)));
  return signal != 0;
}

// False when there is nothing left to record, and never will be.
bool Agent::tend_targets() {
  for (const Problem& warning : session_->take_warnings()) log_.warn_sparingly(warning.remedy, warning);
  if (!settings_.targets.name.empty()) follow_name();
  if (!settings_.targets.cgroup.empty()) follow_cgroup();
  if (settings_.targets.pids.empty() || session_->has_targets()) return true;
  log_.info(fmt::format("stopping, since the processes have ended; {} would follow them across restarts",
                        Setting::process_name));
  return false;
}

// systemd deletes a service's cgroup and makes another at each restart, and sampling stays with the old one.
void Agent::follow_cgroup() {
  const std::uint64_t id = cgroup_id(settings_.targets.cgroup);
  if (id == cgroup_id_) return;
  try {
    if (id != 0) {
      auto fresh = std::make_unique<Session>(settings_.targets, settings_.capture);
      close_slice(std::exchange(session_, std::move(fresh))->finish_unsymbolized());
      tell_fallbacks();
    }
    cgroup_id_ = id;
    log_.info(fmt::format("{} {}", id == 0 ? "waiting for" : "found", describe_target(settings_)));
  } catch (const Error& error) {
    log_.warn_sparingly("attach", error.problem());
  }
}

void Agent::follow_name() {
  const bool has_targets = session_->has_targets();
  if (std::exchange(had_targets_, has_targets) != has_targets) {
    log_.info(fmt::format("{} a process named '{}'", has_targets ? "found" : "waiting for",
                          settings_.targets.name));
  }
}

void Agent::cut_slice() {
  if (symbolizer_.is_full()) {
    log_.warn_sparingly("symbols",
                        {.what = "symbolizing is slow, so slices are late and longer; no sample is lost",
                         .remedy = fmt::format("Check the servers in DEBUGINFOD_URLS, or leave out {}.",
                                               Setting::source_lines)});
  } else {
    close_slice(session_->cut_unsymbolized());
  }
}

void Agent::close_slice(UnsymbolizedProfile slice) {
  const SampleCounters counters = *slice.metadata().counters;
  counters_.samples += counters.kept;
  counters_.lost_samples += counters.lost;
  if (counters.lost > 0) {
    log_.warn_sparingly(
        "lost", {.what = fmt::format("a slice lost {} of its samples", counters.lost),
                 .remedy = fmt::format("Raise {}, or lower {}.", Setting::buffer, Setting::frequency)});
  }
  symbolizer_.submit(std::move(slice));
}

void Agent::write_slice(ProfileBuilder slice) {
  label_slice(slice, labels_);
  writer_->submit(std::move(slice).build());
}

// Symbolizing a slice takes far more memory than sampling the next one does.
void Agent::release_memory() {
  session_->release_binaries();
  ::malloc_trim(0);
}

void Agent::finish() {
  close_slice(session_->finish_unsymbolized());
  symbolizer_.finish();
  const bool all_written = writer_->finish();
  if (pusher_) pusher_->finish(kGraceForPushing);
  if (!all_written) {
    throw Error(settings_.store, "some slices could not be written",
                fmt::format("Free some space, or lower {}.", Setting::retention_size));
  }
}

}  // namespace

void run_agent(const AgentSettings& settings, const StopSignals& signals) {
  Agent agent(settings, signals);
  agent.record();
  agent.finish();
}

}  // namespace flamewright
