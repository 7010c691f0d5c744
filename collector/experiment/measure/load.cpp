#include "collector/experiment/measure/load.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "collector/experiment/measure/load_report.hpp"

namespace flamewright::lab {
namespace {

constexpr double kOvertimeSeconds = 120;
constexpr double kLongestCountedSeconds = 3600;

}  // namespace

Load::Load(Server& server, std::int64_t duration)
    : server_(server),
      command_(fill_in(server.plan().load.command,
                       with_changes(server.knobs(), {{"seconds", {fmt::to_string(to_seconds(duration))}}}))),
      deadline_(steady_seconds() + 2 * to_seconds(duration) +
                (server.plan().load.names("seconds") ? kOvertimeSeconds : kLongestCountedSeconds)),
      job_(server.start_client(command_)) {}

bool Load::ends_within(double seconds) {
  if (!status_) status_ = job_->wait_for(std::chrono::milliseconds(std::llround(seconds * 1e3)));
  if (status_) return true;
  server_.require_running();
  if (steady_seconds() > deadline_)
    throw Error(quote_command(command_), "did not end", "See that {seconds} reaches it, or lower its count.");
  return false;
}

tuning::Run Load::report(double seconds) {
  server_.require_running();
  if (status_ != 0) throw Error("load", job_->describe_exit(status_.value_or(-1)));
  const Plan& plan = server_.plan();
  tuning::Run run = read_load_report(job_->output(), plan.load, seconds);
  if (run.requests == 0 && plan.server.requests_selector.empty()) {
    throw CannotMeasure("[load]", "'requests' is missing, and CPU per request needs their number",
                        "Give a selector for it in [load], or for the server's count in [server].");
  }
  if (const std::string depth = fill_in(plan.load.pipeline, server_.knobs());
      !depth.empty() && (!absl::SimpleAtoi(depth, &run.pipeline.emplace()) || *run.pipeline < 1)) {
    throw CannotMeasure("pipeline", fmt::format("'{}' is not a whole number above 0", depth),
                        "Mend the plan.");
  }
  return run;
}

}  // namespace flamewright::lab
