#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/conditions/network.hpp"
#include "collector/experiment/conditions/process.hpp"
#include "collector/experiment/measure/accounting.hpp"
#include "collector/experiment/measure/job.hpp"
#include "collector/experiment/measure/slot.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// What all servers of a plan share.
struct ServerContext {
  const Plan& plan;
  const Host& host;
  const Guardian& guardian;
};

// A fresh server under one step's conditions, all of which end with this object.
class Server {
 public:
  // Returns once the server is ready. Throws Unavailable.
  Server(const ServerContext& context, Slot& slot, Knobs knobs);

  const Plan& plan() const { return plan_; }
  Slot& slot() const { return clean_up_.slot; }
  pid_t pid() const { return job_->pid(); }
  // With the placeholders that the lab fills in.
  const Knobs& knobs() const { return knobs_; }

  // Starts a command on the load generator's side of the network, and on its CPUs.
  std::unique_ptr<Job> start_client(const Strings& command) const;
  // Throws Error when it has ended.
  void require_running();

  TreeReading reading() const;
  std::int64_t connections() const { return connections_to(port_, pid()); }
  // Waits until none of its threads runs or wants to, and gives that time. Empty after `seconds`.
  std::optional<double> await_rest(double seconds) const;

  // Empty when the plan names no stats page.
  std::string read_stats() const;
  // Adds to `run` what the server counted between two of its stats pages.
  void read_counters(const std::string& before, const std::string& after, tuning::Run& run) const;
  void verify_settings(const std::string& stats, tuning::Run& run) const;

 private:
  struct CleanUp {
    const Host& host;
    Slot& slot;
    ~CleanUp() {
      slot.vacate();
      host.restore();
    }
  };

  void start();
  bool is_ready() const;
  std::vector<pid_t> threads() const;

  const Plan& plan_;
  const Guardian& guardian_;
  Knobs knobs_;
  CleanUp clean_up_;
  const ProcessConditions process_;
  const Network network_;
  const int port_;
  std::unique_ptr<Job> job_;
};

}  // namespace flamewright::lab
