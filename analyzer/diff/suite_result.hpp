#pragma once

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

enum class BenchmarkStatus : std::uint8_t { measured, added, removed, failed, failed_in_base };

struct BenchmarkResult {
  std::string name;
  BenchmarkStatus status = BenchmarkStatus::measured;
  std::string failure;                   // what the command that failed said
  std::optional<Comparison> comparison;  // when measured
  std::string directory;                 // that has its profiles, within the one of --keep
  std::string accepted;                  // the reason for which its regression is accepted

  bool regressed() const { return comparison && comparison->verdict == Verdict::regression; }
  bool changed() const {
    return comparison && comparison->verdict != Verdict::unchanged &&
           comparison->verdict != Verdict::inconclusive;
  }
  Outcome outcome() const;
  // The total that decides its verdict: CPU time, unless it waits for longer or fails the gate by another.
  Criterion criterion() const;
};

inline constexpr std::size_t kShortCommit = 10;  // characters of an id in a report

struct Commit {
  std::string id;
  std::string subject;
  std::int64_t time = 0;        // of committing, in seconds since the Unix epoch
  std::int64_t generation = 0;  // how many commits it has behind it
};

struct Bisection {
  std::string benchmark;
  // The one that brought the regression. Several when all but one of them could not be measured, and none
  // when the regression is in the working tree.
  std::vector<Commit> suspects;
  std::vector<Commit> skipped;
  std::int64_t steps = 0, doubtful_steps = 0;
  std::optional<Comparison> confirmation;  // the suspect against its parent, on fresh runs
};

// What `flamewright check` found.
struct SuiteResult {
  Commit base, head;
  bool modified = false;  // the working tree differs from the head commit
  bool gated = false;
  std::vector<BenchmarkResult> benchmarks;  // worst first
  std::optional<Bisection> bisection;

  // Accepted regressions count towards neither.
  Verdict verdict() const;
  Outcome outcome() const;
  std::int64_t count(BenchmarkStatus status) const;
};

void sort_worst_first(std::vector<BenchmarkResult>& benchmarks);

const Change& change_by(const Totals& totals, Criterion criterion);

// As JSON spells it.
std::string_view name_of(BenchmarkStatus status);

}  // namespace flamewright
