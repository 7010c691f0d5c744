#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What `flamewright tune` found: the results.json in its directory. docs/plans.md describes each field.
// Paths are relative to that directory.
namespace flamewright::tuning {

inline constexpr int kResultsVersion = 1;
inline constexpr const char* kResultsFile = "results.json";
// The first step of a search, and of --auto.
inline constexpr const char* kStartStep = "start";

struct Latency {
  std::optional<double> mean, p50, p90, p99, max;  // microseconds
};

// How one side, server or load generator, used this machine during a run.
struct Usage {
  double cores = 0;  // CPU time over wall time
  // The share of the time that its busiest thread ran or queued to run. Empty when it ran elsewhere.
  std::optional<double> busiest_thread;
  std::vector<int> cpus;  // where it was allowed to run
};

struct Run {
  int repeat = 0;       // from 1
  std::string profile;  // empty when not recorded
  std::string load_tool;
  std::int64_t requests = 0;
  std::optional<std::int64_t> errors;  // empty when the load tool does not count them
  double requests_per_second = 0;
  double cpu_us_per_request = 0;
  Latency latency_us;

  // What the checks go by.
  std::int64_t concurrency = 0;             // connections times pipeline depth
  std::optional<std::int64_t> pipeline;     // empty for a depth of 1
  std::optional<std::int64_t> connections;  // established to the server's port, as the kernel lists them
  std::optional<double> seconds;            // for which the load command ran, by the lab's clock
  double offered_rate = 0;                  // 0 for a closed loop
  std::optional<std::int64_t> server_requests;
  std::optional<double> workers;
  std::optional<double> service_seconds;  // for which a request holds a worker
  Usage server, load;
  double other_cores = 0;
  double idle_share = 0;  // of the whole machine
  int settings_verified = 0;
  std::vector<std::string> settings_unmet;
};

// One server's part of a pair.
struct PairSide {
  std::int64_t requests = 0;
  std::optional<std::int64_t> errors;
  double requests_per_second = 0;  // of its own turns, when interleaved
  double cpu_us_per_request = 0;
};

// Two fresh servers measured together: the step's own is the head.
struct Pair {
  std::string against;       // the step that was the base
  bool interleaved = false;  // or else one ran right after the other
  PairSide base, head;
};

// The ends of a 95% interval. Both are empty for a single run.
struct Interval {
  std::optional<double> low, high;
};

// A change, of which 0.1 is 10% more. It is significant exactly when its interval excludes 0.
struct Shift {
  double ratio = 0;
  Interval interval;
  bool significant = false;
};

struct Check {
  std::string name;
  std::string status;  // "passed", "failed" or "unchecked"
  std::string detail;

  bool failed() const { return status == "failed"; }
};

struct Step {
  int position = 0;  // in the plan, from 0
  std::string name;
  std::string description;
  // Or "measured", "skipped", "waiting" for a manual change, "proposed" by --auto, or "failed".
  std::string status = "pending";
  std::string reason;                      // why it was skipped or can't be used, or what it waits for
  std::optional<std::string> skipped_for;  // the condition or program that failed, if one did
  std::map<std::string, std::string> knobs;
  std::string directory;  // holds the runs' profiles and nothing else; empty when there are none
  std::string flame_graph, diff_graph;
  std::vector<Run> runs;
  std::vector<Pair> pairs;
  std::string pair_directory;  // holds base/ and head/, with a profile for each pair
  std::string plain_because;   // why it was not interleaved, though the plan asks for that
  std::string decision;        // of --auto: "kept" or "rejected"

  double requests_per_second = 0;
  double cpu_us_per_request = 0;
  Interval requests_per_second_interval, cpu_us_per_request_interval;
  Latency latency_us;
  std::optional<std::int64_t> errors;
  std::string bound_by;           // "cpu" or "waiting"
  std::optional<double> ceiling;  // requests a second
  std::string compared_with;      // the name of an earlier step
  std::optional<Shift> throughput_change, cpu_change;
  std::optional<double> predicted_saving;  // the share of the earlier step's CPU that `advise` blamed
  std::string explanation;                 // the verdict of its diff, with the cause
  std::vector<Check> checks;

  bool measured() const { return !runs.empty(); }
  // Whether its changes come from its pairs, and not from its runs.
  bool paired() const { return !pairs.empty() && pairs.front().against == compared_with; }
  // `side` is "base" or "head", and pairs count from 1.
  std::string pair_profile(const char* side, std::size_t number) const;
};

// Throughput along a sweep's first knob, with any other swept knobs held still.
struct Curve {
  std::string knob;
  std::string held;  // "loops=2"; empty in a sweep of one knob
  std::vector<std::string> steps;
  std::string shape;  // "peak", "knee", "rising", "flat", or "choice" when the values have no order
  std::string best;   // the first step that is as good as any
};

// What one knob does to the objective. In a sweep, from its worst value to its best, averaged over the other
// knobs. In a search, from its start to its winning value, with the other knobs at theirs.
struct Effect {
  std::string knob;
  std::string from, to;
  Shift change;
};

// The settings to use.
struct Best {
  std::string step;
  std::map<std::string, std::string> knobs;
  bool won = false;       // it is significantly better than `against`
  std::string objective;  // what it was judged by: "throughput", "cpu" or "p99"
  std::string against;
  std::optional<Shift> change;
};

struct Results {
  std::string plan;
  std::string description;
  std::string fingerprint;  // of the plan and its timing, so that only the same plan resumes
  std::string kernel;
  int cpus = 0;
  double seconds_per_run = 0;
  int repeats = 0;
  bool complete = false;
  std::vector<Step> steps;  // in the plan's order, measured or not
  std::vector<Curve> curves;
  std::string mode;          // "search" or "auto"; empty when the plan wrote the steps
  std::vector<Step> trials;  // of a search, in the order tried
  std::vector<Effect> effects;
  std::optional<Best> best;

  const Step* find(const std::string& name) const;
};

// Whether `path` is a directory written by `flamewright tune`, or the results.json in one.
bool is_results(const std::string& path);

// The directory of such a path.
std::string results_directory(const std::string& path);

// Throws Error.
Results read_results(const std::string& path);

std::string results_as_json(const Results& results);

}  // namespace flamewright::tuning
