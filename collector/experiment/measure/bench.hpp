#pragma once

#include <random>

#include "collector/experiment/measure/server.hpp"

namespace flamewright::lab {

// A server to measure, and what its profile is to say.
struct Subject {
  Knobs knobs;
  std::string step;
  std::string profile;  // the file; empty records nothing
  std::optional<Pairing> pairing;
};

// Starts, warms up, measures and stops servers. Throws Error, and Unavailable when one can't be set up.
class Bench {
 public:
  Bench(const ServerContext& context, const std::string& scratch, bool sudo_recorder);

  void try_set_up(const Knobs& knobs);
  tuning::Run run(const Subject& subject);
  // The runs of the base and of the head, made in turns or one after the other. Which is first is random.
  std::array<tuning::Run, 2> pair(const std::array<Subject, 2>& subjects, bool interleaved);

 private:
  Slot& slot(std::size_t index);
  std::array<tuning::Run, 2> in_turns(const Subject& first, const Subject& second);

  const ServerContext context_;
  const Timing& timing_;
  const std::string scratch_;
  const RecorderCommand recorder_;
  std::array<std::optional<Slot>, 2> slots_;
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace flamewright::lab
