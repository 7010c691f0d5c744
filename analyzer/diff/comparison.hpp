#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diff/statistics.hpp"
#include "analyzer/model/profile.hpp"

// The result of comparing two sets of runs, as a Comparer makes it. docs/statistics.md gives the method.
//
// Shares run from 0 to 1. Every change is in per cent of the base's total, which JSON calls points.
namespace flamewright {

enum class Side : std::uint8_t { base, head };

// What costs are divided by to make the sides comparable.
enum class Basis : std::uint8_t {
  share,  // the run's own total, so the total can't be tested
  second,
  run,
  work,
};

enum class Evidence : std::uint8_t {
  noise,
  unconfirmed,  // large for one run a side, where the noise between runs is unknown
  significant,  // exactly when the interval excludes 0
};

enum class Presence : std::uint8_t { both, added, removed };

enum class Verdict : std::uint8_t {
  unchanged,
  improvement,
  regression,
  mixed,         // there are losses and gains, and the total does not decide between them
  inconclusive,  // nothing was found, but there were too few runs or samples to find much
};

enum class DiffView : std::uint8_t {
  before,  // the sum of the base's runs
  after,   // the sum of the head's
  both,    // each stack as wide as on the side where it costs more, so removed code shows. Has no unit
};

struct CompareOptions {
  std::optional<Basis> basis;               // by default `work` where every run tells it, else `share`
  std::optional<double> fail_above;         // the gate's limit for time, in per cent
  std::optional<double> fail_memory_above;  // and for peak memory
  bool gate_single_runs = false;            // lets unconfirmed changes fail the gate
  bool slices = false;  // the runs are an agent's slices, which are by default compared by the second
  // How many comparisons share the chance of a false alarm, as a suite's benchmarks do. 0 for one on its own.
  std::size_t suite_size = 0;

  bool gated() const { return fail_above || fail_memory_above; }
};

// One cost on both sides.
struct Change {
  double base_share = 0;  // of its own side's total
  double head_share = 0;
  // Not the difference of the shares: a cost that stays as it was has 0, however the rest moves.
  Estimate percent;
  double p_value = 1;  // adjusted, as is the interval, for the number of costs tested and of looks
  Evidence evidence = Evidence::noise;

  bool stands_out() const { return evidence != Evidence::noise; }
  bool significant() const { return evidence == Evidence::significant; }
  Presence presence() const {
    if ((base_share == 0) == (head_share == 0)) return Presence::both;
    return base_share == 0 ? Presence::added : Presence::removed;
  }
};

// A quantity of which each run has one value.
struct Total {
  Estimate base;  // for each unit of the basis, or else for each run
  Estimate head;
  Change change;
};

// A function or a module.
struct NamedChange {
  std::string name;
  FrameKind kind = FrameKind::user;
  std::string module;       // of a function, where known
  std::string former_name;  // of a function that was renamed
  Change self;
  Change total;

  bool significant() const { return self.significant() || total.significant(); }
};

struct SourceLine {
  std::string file;  // empty when unknown
  std::uint32_t line = 0;
  std::string url;  // where it can be read, if that is known
};

struct CallPath {
  // Outermost first, ending in the function itself. Start-up frames and repeated recursion are left out.
  std::vector<std::string> names;
  std::vector<std::string> stack;  // in full, of the stack that changed most among those with these names
  double percent = 0;              // this path's part of the cause
  // Of the innermost function that is in a program and not in a library, where modules are known.
  std::optional<std::size_t> own_code;
  SourceLine own_line;  // that function's hottest line, its callees included
};

// What a function's change means for the total.
enum class Role : std::uint8_t {
  cause,    // it explains part of the total's change
  offset,   // it is real, but opposite changes elsewhere make up for it
  renamed,  // this and the rest are the same work in another place: neither loss nor gain
  inlined,
  split,
  moved,
};

enum class MachineCode : std::uint8_t { unknown, same, changed };

// A function that changed. No sample counts towards two of them.
struct Cause {
  std::size_t function = 0;  // in Comparison::functions
  Role role = Role::cause;
  bool in_self = false;  // the change is in its own code, not in what it calls
  double percent = 0;    // of a Role::cause, what it explains after netting
  SourceLine source;     // its hottest line
  MachineCode machine_code = MachineCode::unknown;
  std::vector<CallPath> paths;  // the few that changed most

  bool neutral() const { return role != Role::cause && role != Role::offset; }
};

// A place where threads are blocked for longer in the head.
struct Wait {
  std::string function;
  CallPath path;          // down to the call that blocks
  double base_nanos = 0;  // in one run, over all threads
  double head_nanos = 0;
};

struct SideSummary {
  std::vector<std::string> runs;        // their names
  std::optional<std::int64_t> samples;  // in all runs; empty when the weights don't tell
  Metric metric;                        // times are in nanoseconds
  Metadata metadata;                    // of the first run
  Estimate cost;                        // the total, in the metric's unit: by the basis, or else by run
};

// The label by which `tune` names the step that a profile is of.
inline constexpr const char* kTuningStepLabel = "tuning-step";
// And by which `check` names the benchmark.
inline constexpr const char* kBenchmarkLabel = "benchmark";

// How the runs were made.
struct Design {
  bool paired = false;
  Schedule schedule = Schedule::plain;
  Look look = Look::fixed;
  bool exact = false;   // totals are the kernel's count of CPU time, not a sum of samples
  bool serial = false;  // one thread was runnable at a time, so elapsed time can leave out waits for a CPU
  // The runs are of a server under `tune`, whose table tests the same total: it alone decides the verdict.
  bool tuning_step = false;
  std::size_t suite_size = 0;  // as in CompareOptions. In a suite, too, the totals alone decide
};

struct Totals {
  std::optional<Change> cost;  // empty when the basis is `share`
  std::optional<Total> elapsed;
  // Time in which no thread was runnable, with its change in per cent of the base's elapsed time. The
  // machine's speed hardly affects it, so it shows a wait that is small against the noise in elapsed time.
  std::optional<Total> blocked;
  std::optional<Total> peak_memory;
};

enum class Outcome : std::uint8_t { passed, undecided, failed };

enum class Criterion : std::uint8_t { total, elapsed, functions, peak_memory, blocked };

struct Gate {
  double limit = 0;                 // for the criterion
  double worst = 0;                 // the largest regression that counts
  double upper_bound = kUnbounded;  // the largest that is not ruled out
  Outcome outcome = Outcome::undecided;
  Criterion criterion = Criterion::total;  // that gave the outcome

  bool failed() const { return outcome == Outcome::failed; }
};

class MergedRuns;

struct Comparison {
  Verdict verdict = Verdict::inconclusive;
  std::optional<Gate> gate;
  Basis basis = Basis::share;
  Design design;
  // When functions are measured against the reference set: its share of the base.
  std::optional<double> reference_share;
  bool functions_by_share = false;  // nothing stands out, and each is measured against its run's total
  SideSummary base;
  SideSummary head;

  Totals totals;
  Contrast total_contrast;  // totals.cost before it was tested, for adding up comparisons
  // "user" and "kernel", by where samples fell. Empty unless both sides mark kernel code.
  std::vector<NamedChange> spaces;
  std::vector<NamedChange> modules;  // largest change first; empty unless both sides name modules
  // Causes first, then what else stands out, then the rest, each by size. No threads and no markers.
  std::vector<NamedChange> functions;
  // By role, then largest first. All of Role::cause have one sign, and add up to no more than the total
  // allows.
  std::vector<Cause> causes;
  Estimate explained;       // their sum
  std::vector<Wait> waits;  // largest first

  std::int64_t samples_needed = 0;    // how many more the smaller side should have
  std::vector<std::string> warnings;  // whatever limits trust in the result, in whole sentences

  std::shared_ptr<const MergedRuns> merged;  // for DiffTree

  const Change& change_of(const Cause& cause) const {
    return cause.in_self ? functions[cause.function].self : functions[cause.function].total;
  }
  bool single_runs() const { return base.runs.size() == 1 && head.runs.size() == 1; }
};

// As JSON spells them.
std::string_view name_of(Verdict verdict);
std::string_view name_of(Basis basis);
std::string_view name_of(Evidence evidence);
std::string_view name_of(Presence presence);
std::string_view name_of(Role role);
std::string_view name_of(MachineCode code);
std::string_view name_of(Outcome outcome);
std::string_view name_of(Criterion criterion);

}  // namespace flamewright
