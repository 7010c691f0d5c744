#include "collector/experiment/search/optimiser.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "collector/experiment/search/surrogate.hpp"

namespace flamewright::lab {
namespace {

// Between a linear and a logarithmic scale, for choosing where to look before either is known to fit.
constexpr double kFirstWarp = 0.7;

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

bool is_feasible(const Observation& observation) {
  return observation.score &&
         std::ranges::all_of(observation.margins, [](double margin) { return margin >= 0; });
}

double squared_distance(const Space& space, const Point& one, const Point& other) {
  double sum = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    const Dimension& dimension = space.dimensions[index];
    const double warp = dimension.wide() ? kFirstWarp : 0;
    const double apart = dimension.ordered()
                             ? dimension.place_of(one[index], warp) - dimension.place_of(other[index], warp)
                             : (one[index] == other[index] ? 0 : 0.5);
    sum += apart * apart;
  }
  return sum;
}

// The farthest from all trials of a few random points. Of many, it would always be a corner.
Point unexplored_point(const Space& space, const std::vector<Observation>& observations,
                       std::mt19937& random) {
  std::vector<Point> points(8);
  for (Point& point : points) point = space.random_point(random, kFirstWarp);
  return std::ranges::max(points, {}, [&](const Point& point) {
    double nearest = 1e9;
    for (const Observation& seen : observations)
      nearest = std::min(nearest, squared_distance(space, point, seen.point));
    return nearest;
  });
}

// What the trials say of any setting. At least one must have a score.
class Model {
 public:
  Model(const Space& space, const std::vector<Observation>& observations, std::mt19937& random) {
    std::vector<Point> all, scored;
    std::vector<double> runs, scores;
    std::vector<std::vector<double>> margins;
    for (const Observation& observation : observations) {
      all.push_back(observation.point);
      runs.push_back(observation.score ? 1 : -1);
      if (!observation.score) continue;
      scored.push_back(observation.point);
      scores.push_back(*observation.score);
      margins.resize(observation.margins.size());
      for (std::size_t index = 0; index < margins.size(); ++index)
        margins[index].push_back(observation.margins[index]);
    }
    const double top = std::ranges::max(scores);
    for (double& score : scores) score -= top;
    objective.emplace(space, scored, scores, true, random);
    for (const std::vector<double>& values : margins)
      limits_.emplace_back(space, scored, values, false, random);
    if (scored.size() < all.size()) limits_.emplace_back(space, all, runs, false, random);
  }

  // That a run of each point succeeds and keeps every constraint.
  std::vector<double> chances(const std::vector<Point>& points) const {
    std::vector<double> product(points.size(), 1);
    for (const Surrogate& limit : limits_) {
      const auto draws = limit.predict(points);
      for (std::size_t at = 0; at < points.size(); ++at) {
        double sum = 0;
        for (const auto& draw : draws)
          sum += normal_below(draw[at].mean / std::hypot(draw[at].deviation, draw[at].noise));
        product[at] *= sum / static_cast<double>(draws.size());
      }
    }
    return product;
  }

  std::vector<std::size_t> ranking(const std::vector<Observation>& observations) const {
    std::vector<Point> points;
    std::vector<std::size_t> order;
    for (const Observation& observation : observations) {
      if (is_feasible(observation)) order.push_back(points.size());
      points.push_back(observation.point);
    }
    const std::vector<double> chance = chances(points);
    std::vector<double> means(points.size());
    for (const auto& draw : objective->predict(points)) {
      for (std::size_t at = 0; at < points.size(); ++at) means[at] += draw[at].mean;
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t at) { return std::pair(chance[at] >= 0.5, means[at]); });
    return order;
  }

  std::optional<Surrogate> objective;

 private:
  std::vector<Surrogate> limits_;
};

// Over `leader`. A point that is known as well as a run could tell gains nothing from another.
std::vector<double> expected_improvements(const Surrogate& objective, std::vector<Point> points,
                                          const Point& leader) {
  std::vector<double> sums(points.size());
  points.push_back(leader);
  for (const auto& draw : objective.predict(points)) {
    for (std::size_t at = 0; at < sums.size(); ++at) {
      const auto& [mean, deviation, noise] = draw[at];
      const double z = (mean - draw.back().mean) / deviation;
      const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
      sums[at] += deviation * (z * normal_below(z) + density) * (1 - noise / std::hypot(deviation, noise));
    }
  }
  return sums;
}

// Points anywhere, and points that differ from a leading one in a few knobs.
std::vector<Point> candidate_points(const Space& space, const std::vector<Point>& leaders,
                                    std::mt19937& random) {
  constexpr std::size_t kAnywhere = 400, kNearby = 600;
  std::uniform_real_distribution<> uniform;
  std::vector<Point> points;
  while (points.size() < kAnywhere) points.push_back(space.random_point(random, uniform(random)));
  while (!leaders.empty() && points.size() < kAnywhere + kNearby) {
    Point& point = points.emplace_back(leaders[random() % leaders.size()]);
    const double reach = std::pow(30, -uniform(random)) / 2;
    for (std::size_t moves = 1 + random() % 3; moves > 0; --moves) {
      const std::size_t index = random() % point.size();
      const Dimension& dimension = space.dimensions[index];
      const double warp = dimension.wide() ? kFirstWarp : 0;
      point[index] = dimension.value_at(
          dimension.ordered()
              ? std::normal_distribution<>(dimension.place_of(point[index], warp), reach)(random)
              : uniform(random),
          warp);
    }
  }
  return points;
}

}  // namespace

Point next_trial(const Space& space, const std::vector<Observation>& observations, std::uint32_t seed) {
  constexpr std::size_t kLeaders = 3;
  std::mt19937 random(seed + observations.size());
  const auto scored =
      std::ranges::count_if(observations, [](const Observation& it) { return it.score.has_value(); });
  if (observations.size() < space.dimensions.size() + 4 || scored < 3)
    return unexplored_point(space, observations, random);

  const Model model(space, observations, random);
  std::vector<Point> leaders;
  for (const std::size_t index : model.ranking(observations)) {
    if (leaders.size() < kLeaders) leaders.push_back(observations[index].point);
  }
  std::vector<Point> points = candidate_points(space, leaders, random);
  std::vector<double> worth = model.chances(points);
  // Until a setting has kept the constraints, finding one is all that counts.
  if (!leaders.empty()) {
    const std::vector<double> gains = expected_improvements(*model.objective, points, leaders[0]);
    // Squared, since a failed trial teaches nothing of the objective, which keeps its region looking
    // promising.
    for (std::size_t at = 0; at < worth.size(); ++at) worth[at] *= worth[at] * gains[at];
  }
  for (const Observation& seen : observations) {
    for (std::size_t at = 0; !seen.score && at < worth.size(); ++at) {
      if (points[at] == seen.point) worth[at] = -1;
    }
  }
  return points[std::ranges::max_element(worth) - worth.begin()];
}

std::vector<std::size_t> rank_trials(const Space& space, const std::vector<Observation>& observations,
                                     std::uint32_t seed) {
  if (std::ranges::none_of(observations, is_feasible)) return {};
  std::mt19937 random(seed);
  return Model(space, observations, random).ranking(observations);
}

}  // namespace flamewright::lab
