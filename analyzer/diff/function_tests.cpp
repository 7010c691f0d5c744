#include "analyzer/diff/function_tests.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/significance.hpp"

namespace flamewright {
namespace {

// Fewer can't reach any level of the family, so they get none of it.
constexpr double kLeastSamplesToTest = 10;
// Gives those an interval all the same.
constexpr double kLeastAlpha = 1e-6;
// Weights grow no further, so that one large cost or change leaves something for the others. The first is a
// size in per cent, and the second a size times the variance of its logarithm: that of a 2% function that
// triples.
constexpr double kFullSize = 2;
constexpr double kFullVariation = 0.5;

double mean_level(const Normaliser& normaliser, const Series& weights) {
  return (normaliser.level(weights, Side::base) + normaliser.level(weights, Side::head)) / 2;
}

TestWeight weight_of(const Normaliser& normaliser, const Series& weights) {
  const double size = mean_level(normaliser, weights);
  if (2 * size < kResolution || std::round(normaliser.samples_in(weights)) < kLeastSamplesToTest) return {};
  // Two runs vary only by the very difference that is tested.
  const double variation = weights.size() == 2 ? 0 : size * normaliser.spread(weights);
  return {std::min(size, kFullSize), std::pow(std::min(variation, kFullVariation), 2)};
}

double alpha_of(const TestWeight& weight, const TestWeight& family) {
  if (weight.size == 0) return kLeastAlpha;
  double part = weight.size / std::max(family.size, weight.size);
  if (family.variation > 0) part = (part + weight.variation / family.variation) / 2;
  // Rounded down to a few values, for which the critical t is cached.
  return std::max(kLeastAlpha, kFamilyAlpha * std::exp2(std::floor(4 * std::log2(part)) / 4));
}

bool both_sides(const Runs& runs, bool Run::* have) {
  return std::ranges::any_of(runs.of(Side::base), have) && std::ranges::any_of(runs.of(Side::head), have);
}

// Calls `visit` with each row to test, and its self and total weights.
template <class Visit>
void for_each_row(const CostMatrix& matrix, FunctionTests& tests, const Visit& visit) {
  const std::size_t count = matrix.runs.size();
  for (std::size_t index = 0; index < tests.functions.size(); ++index) {
    const RunCosts& costs = matrix.functions[index];
    if (is_code(tests.functions[index].kind))
      visit(tests.functions[index], costs.self(count), costs.total(count));
  }
  auto module = matrix.modules.begin();
  for (NamedChange& row : tests.modules) {
    const RunCosts& costs = (module++)->second;
    visit(row, costs.self(count), costs.total(count));
  }
  if (tests.spaces.empty()) return;
  Series user = matrix.runs.each(&Run::sampled);
  std::ranges::transform(user, matrix.kernel, user.begin(),
                         [](double total, double kernel) { return std::max(0.0, total - kernel); });
  visit(tests.spaces[0], user, user);
  visit(tests.spaces[1], matrix.kernel, matrix.kernel);
}

void name_rows(const CostMatrix& matrix, FunctionTests& tests) {
  const Profile& merged = matrix.merged();
  tests.functions.reserve(matrix.functions.size());
  for (std::size_t index = 0; index < matrix.functions.size(); ++index) {
    const auto frame = static_cast<FrameId>(index);
    tests.functions.push_back(
        {.name = std::string(merged.function_name(frame)),
         .kind = matrix.names.kind(frame),
         .module = std::string(merged.string(merged.module(merged.frame(frame).module).path))});
  }
  for (const auto& [function, former] : matrix.former_names)
    tests.functions[index_of(function)].former_name = merged.function_name(former);
  if (both_sides(matrix.runs, &Run::names_modules)) {
    for (const auto& [key, costs] : matrix.modules)
      tests.modules.push_back({.name = key.first, .kind = key.second});
  }
  if (both_sides(matrix.runs, &Run::marks_kernel))
    tests.spaces = {{.name = "user"}, {.name = "kernel", .kind = FrameKind::kernel}};
}

}  // namespace

Change test_cost(const Normaliser& normaliser, const Series& weights, double alpha) {
  Change change = judge(normaliser.contrast(weights), alpha);
  change.base_share = normaliser.share(weights, Side::base);
  change.head_share = normaliser.share(weights, Side::head);
  return change;
}

double alpha_by_size(const Normaliser& normaliser, const Series& weights, const TestWeight& family) {
  return alpha_of(weight_of(normaliser, weights), {.size = family.size});
}

FunctionTests::FunctionTests(const CostMatrix& matrix, Normaliser scale) : normaliser(std::move(scale)) {
  name_rows(matrix, *this);
  const auto enrol = [&](const Series& weights) {
    const TestWeight weight = weight_of(normaliser, weights);
    family.size += weight.size;
    family.variation += weight.variation;
  };
  for_each_row(matrix, *this, [&](NamedChange&, const Series& self, const Series& total) {
    enrol(total);
    if (self != total) enrol(self);
  });

  const auto test = [&](const Series& weights) {
    return test_cost(normaliser, weights, alpha_of(weight_of(normaliser, weights), family));
  };
  for_each_row(matrix, *this, [&](NamedChange& row, const Series& self, const Series& total) {
    row.total = test(total);
    row.self = self == total ? row.total : test(self);
  });

  for (std::size_t index = 0; index < functions.size(); ++index) {
    const auto function = static_cast<FrameId>(index);
    const auto suspect = [&](bool in_self, const Change& change) {
      if (!change.stands_out()) return;
      const Series weights = in_self ? matrix.self_of(function) : matrix.total_of(function);
      suspects.push_back({function, in_self, change.percent.value, 2 * mean_level(normaliser, weights)});
    };
    suspect(false, functions[index].total);
    suspect(true, functions[index].self);
  }
}

}  // namespace flamewright
