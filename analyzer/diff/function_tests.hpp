#pragma once

#include "analyzer/diff/cost_matrix.hpp"
#include "analyzer/diff/normaliser.hpp"

// The third stage: tests every function, module and space as one family, with a weighted Bonferroni
// correction.
namespace flamewright {

// The family's part of kAlpha: the chance that unchanged code has any significant function, module or space.
inline constexpr double kFamilyAlpha = 0.02;

// A cost's weight in the family. Half of kFamilyAlpha is shared out by size, and half by how much a cost
// varies over all runs. Neither looks at which side a run is on, so most goes where a change could be, at no
// loss of validity (Westfall, Kropf and Finos 2004).
struct TestWeight {
  double size = 0;
  double variation = 0;
};

// A function's self or total cost that stands out.
struct Suspect {
  FrameId function{};
  bool in_self = false;
  double percent = 0;
  double size = 0;  // both sides' cost added up, in per cent

  // How well it parts changed samples from the others. An ancestor has the same change in a greater size.
  double score() const { return percent * percent / size; }
};

struct FunctionTests {
  FunctionTests(const CostMatrix& matrix, Normaliser scale);

  Normaliser normaliser;
  TestWeight family;                   // the sum
  std::vector<NamedChange> functions;  // by FrameId. Threads and markers are there, but not tested
  std::vector<NamedChange> modules;
  std::vector<NamedChange> spaces;
  std::vector<Suspect> suspects;
};

// Tests a cost at the level `alpha`.
Change test_cost(const Normaliser& normaliser, const Series& weights, double alpha);

// The level that a member of the family with these weights would get for its size alone.
double alpha_by_size(const Normaliser& normaliser, const Series& weights, const TestWeight& family);

}  // namespace flamewright
