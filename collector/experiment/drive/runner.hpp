#pragma once

#include "collector/experiment/drive/result_directory.hpp"
#include "collector/experiment/measure/bench.hpp"

namespace flamewright::lab {

// What a step should come to have.
struct Task {
  tuning::Step* step;
  Knobs knobs;
  std::int64_t runs = 0;
  // With the task of the step that it is compared with, if the two can be interleaved.
  std::int64_t pairs = 0;
  std::int64_t plain_pairs = 0;  // if they can't
  bool recorded = true;
  bool may_fail = false;  // the step then gets the status "failed", and the others go on
};

// Makes runs and pairs, and stores each as it comes.
class Runner {
 public:
  Runner(const ServerContext& context, const LabOptions& options, ResultDirectory& directory);

  // With as many runs and pairs as the plan asks for.
  Task task(tuning::Step& step, Knobs knobs) const;
  // Throws Unavailable.
  void try_set_up(const Knobs& knobs) { bench_.try_set_up(knobs); }
  // Makes what the steps lack, and returns how many runs and pairs that was. Throws Error.
  std::size_t measure(const std::vector<Task>& tasks, bool quietly = false);

  const Plan& plan;
  const LabOptions& options;
  ResultDirectory& directory;

 private:
  std::size_t make_runs(const std::vector<Task>& tasks, bool quietly);
  std::size_t make_pairs(const Task& base, const Task& head, bool quietly);
  void add_run(const Task& task);
  void add_pair(const Task& base, const Task& head, bool interleaved);
  void fail(const Task& task, const Error& error);

  Bench bench_;
};

// As results.json holds them: with {cpus} filled in, and the placeholders that differ by run left standing.
std::map<std::string, std::string> knob_texts(const Knobs& knobs);

// On one line.
std::string as_reason(const Error& error);

// "52,000 requests a second, 6.10 µs of CPU each"
std::string describe_figures(double requests_per_second, double cpu_us_per_request);

}  // namespace flamewright::lab
