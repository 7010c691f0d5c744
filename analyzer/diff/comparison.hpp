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
// Shares run from 0 to 1. Changes are in points: one point is 1% of the base's whole.
namespace flamewright {

enum class Side : std::uint8_t { base, head };

// What costs are divided by to make the sides comparable.
enum class Basis : std::uint8_t {
  share,  // the run's own total, so the whole can't be tested
  second,
  run,
  work,
};

enum class Evidence : std::uint8_t {
  noise,
  unconfirmed,  // large for one run a side, where the noise between runs is unknown
  significant,
};

enum class Presence : std::uint8_t { both, added, removed };

enum class Verdict : std::uint8_t {
  unchanged,
  improvement,
  regression,
  mixed,         // some functions cost more and others less, and the whole does not decide
  inconclusive,  // nothing was found, but there were too few runs or samples to find much
};

enum class DiffView : std::uint8_t {
  before,  // the sum of the base's runs
  after,   // the sum of the head's
  both,    // each stack as wide as on the side where it costs more, so removed code shows. Has no unit
};

struct CompareOptions {
  std::optional<Basis> basis;        // by default `work` where every run tells it, else `share`
  std::optional<double> fail_above;  // points; sets Comparison::gate
  bool gate_single_runs = false;     // lets unconfirmed changes fail the gate
  bool slices = false;  // the runs are an agent's slices, which are by default compared by the second
};

// One cost on both sides.
struct Change {
  double base_share = 0;  // of its own side's whole
  double head_share = 0;
  // Not the difference of the shares: a cost that stays as it was has 0, however the rest moves.
  Estimate points;
  double p_value = 1;  // corrected for the number of costs tested
  Evidence evidence = Evidence::noise;

  bool stands_out() const { return evidence != Evidence::noise; }
  bool significant() const { return evidence == Evidence::significant; }
  Presence presence() const {
    if ((base_share == 0) == (head_share == 0)) return Presence::both;
    return base_share == 0 ? Presence::added : Presence::removed;
  }
};

// A function or a module.
struct NamedChange {
  std::string name;
  FrameKind kind = FrameKind::user;
  std::string module;  // of a function, where known
  Change self;
  Change total;

  bool significant() const { return self.significant() || total.significant(); }
};

struct CallPath {
  std::vector<std::string> names;  // outermost first, ending in the function itself
  double points = 0;
  // Of the innermost function that is in a program and not in a library, where modules are known.
  std::optional<std::size_t> own_code;
};

// A function that explains a change. No sample counts towards two causes, unless one of them `moved`.
struct Cause {
  std::size_t function = 0;  // in Comparison::functions
  bool in_self = false;      // the change is in its own code, not in what it calls
  double points = 0;         // what it explains
  // The same work is now reached another way, or was inlined or split off: neither gain nor loss.
  bool moved = false;
  std::vector<CallPath> paths;  // the few that changed most
};

struct SideSummary {
  std::vector<std::string> runs;        // their names
  std::optional<std::int64_t> samples;  // in all runs; empty when the weights don't tell
  Metric metric;                        // times are in nanoseconds
  RunFacts facts;                       // of the first run
  Estimate cost;                        // of the whole, in the metric's unit: by the basis, or else by run
};

struct Gate {
  double limit = 0;  // points
  double worst = 0;  // the largest regression that counts
  bool failed = false;
};

class MergedRuns;

struct Comparison {
  Verdict verdict = Verdict::inconclusive;
  std::optional<Gate> gate;
  Basis basis = Basis::share;
  // When costs are measured against the part of the program that did not change: that part's share of base.
  std::optional<double> steady_share;
  SideSummary base;
  SideSummary head;

  std::optional<Change> whole;  // empty when the basis is `share`
  // "user" and "kernel", by where samples fell. Empty unless both sides mark kernel code.
  std::vector<NamedChange> spaces;
  std::vector<NamedChange> modules;  // largest change first; empty unless both sides name modules
  // Causes first, then what else stands out, then the rest, each by size. No threads and no markers.
  std::vector<NamedChange> functions;
  std::vector<Cause> causes;  // largest first, those that moved last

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

}  // namespace flamewright
