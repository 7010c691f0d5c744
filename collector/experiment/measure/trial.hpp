#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/conditions/network.hpp"
#include "collector/experiment/conditions/process.hpp"
#include "collector/experiment/measure/job.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// What all trials of a plan share.
struct Bench {
  const Plan& plan;
  const Host& host;
  const Guardian& guardian;
  std::string scratch;  // a directory for the plan's files and for logs
  bool sudo_recorder = false;
};

// A fresh server under one step's conditions, all of which end with this object.
class Trial {
 public:
  // Returns once the server is ready. Throws Unavailable.
  Trial(const Bench& bench, Knobs knobs);

  // Warms up, measures and stops the server. An empty `profile` records nothing. Throws Error.
  tuning::Run measure(const std::string& profile) &&;

 private:
  struct HostChanges {
    const Host& host;
    ~HostChanges() { host.restore(); }
  };

  void start_server();
  bool server_is_ready() const;
  void require_server();
  tuning::Run send_load(std::int64_t duration);
  std::string read_stats() const;
  void read_counters(const std::string& before, const std::string& after, tuning::Run& run) const;
  void verify_settings(const std::string& stats, tuning::Run& run) const;

  const Bench& bench_;
  const Plan& plan_;
  Knobs knobs_;
  HostChanges host_changes_;
  const ProcessConditions process_;
  const Network network_;
  const int port_;
  std::unique_ptr<Job> server_;
};

}  // namespace flamewright::lab
