#include "collector/experiment/measure/turns.hpp"

#include <algorithm>

#include "collector/experiment/measure/load.hpp"

namespace flamewright::lab {
namespace {

constexpr double kShortestTurn = 0.01;
// Finishing the requests in flight is not the steady state, so it is kept to a fifth of a turn.
constexpr double kTurnPerDrain = 4;
constexpr double kLongestDrain = 0.1;

}  // namespace

std::array<tuning::Run, 2> load_in_turns(const std::array<Server*, 2>& servers, std::int64_t duration,
                                         bool must_rest) {
  std::array<std::optional<Load>, 2> loads;
  for (std::size_t side = 0; side < 2; ++side) loads[side].emplace(*servers[side], duration).pause();
  std::array<double, 2> own_seconds{};
  std::array<bool, 2> ended{};
  std::array<int, 2> turns{}, restless{};
  double usual_drain = 0;
  while (!ended[0] || !ended[1]) {
    const double turn = std::max(kShortestTurn, kTurnPerDrain * usual_drain);
    for (std::size_t side = 0; side < 2; ++side) {
      if (ended[side]) continue;
      const double start = steady_seconds();
      loads[side]->resume();
      ended[side] = loads[side]->ends_within(turn);
      if (!ended[side]) loads[side]->pause();
      const double paused = steady_seconds();
      const std::optional<double> rest = servers[side]->await_rest(kLongestDrain);
      const double end = rest.value_or(steady_seconds());
      own_seconds[side] += end - start;
      ++turns[side];
      if (!rest) ++restless[side];
      // One long drain, as for a garbage collection, must not stretch the turns that follow.
      usual_drain += (std::min(end - paused, turn) - usual_drain) / 4;
    }
  }
  std::array<tuning::Run, 2> runs;
  for (std::size_t side = 0; side < 2; ++side) {
    runs[side] = loads[side]->report(own_seconds[side]);
    runs[side].seconds = own_seconds[side];
    if (must_rest && 2 * restless[side] > turns[side])
      throw Error({}, "the server goes on working when its load is paused");
  }
  return runs;
}

}  // namespace flamewright::lab
