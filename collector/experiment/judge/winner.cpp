#include "collector/experiment/judge/winner.hpp"

#include <algorithm>
#include <span>

namespace flamewright::lab {
namespace {

using tuning::Step;

// Whether the change stands out, in the direction of `sign`: above 0 for the better.
bool moves(const tuning::Results& results, const Step& before, const Step& after, Figure figure, double sign,
           std::size_t among) {
  const Contrast contrast = contrast_between(results, before, after, figure);
  return sign * gain_of(figure, contrast.value) > 0 && stands_out(contrast, among);
}

// When every later step is worse. All must be, so none needs a stricter test.
tuning::Best first_as_best(const tuning::Results& results, const Line& line, const std::string& objective) {
  const Step& first = *line.front();
  const std::span later = std::span(line).subspan(1);
  std::vector figures{figure_named(objective)};
  if (objective.empty()) figures.push_back(Figure::cpu);
  for (const Figure figure : figures) {
    const auto loses = [&](const Step* step) { return moves(results, first, *step, figure, -1, 1); };
    if (later.empty() || !std::ranges::all_of(later, loses)) continue;
    const Step& closest = *std::ranges::max(later, {}, [&](const Step* step) {
      return gain_of(figure, contrast_between(results, first, *step, figure).value);
    });
    const tuning::Shift change = reversed(shift_of(contrast_between(results, first, closest, figure)));
    return {first.name, first.knobs, change.significant, name_of(figure), closest.name, change};
  }
  return {.step = first.name, .knobs = first.knobs, .objective = name_of(figures[0])};
}

}  // namespace

std::optional<Figure> figure_gained(const tuning::Results& results, const Step& before, const Step& after,
                                    const std::string& objective, std::size_t among) {
  const Figure figure = figure_named(objective);
  if (moves(results, before, after, figure, 1, among)) return figure;
  if (objective.empty() && moves(results, before, after, Figure::cpu, 1, among) &&
      !moves(results, before, after, figure, -1, 1))
    return Figure::cpu;
  return std::nullopt;
}

tuning::Best best_against(const tuning::Results& results, const Step& against, const Step& step,
                          Figure figure, std::size_t among) {
  const tuning::Shift change = shift_of(contrast_between(results, against, step, figure), among);
  return {step.name,       step.knobs,   change.significant && gain_of(figure, change.ratio) > 0,
          name_of(figure), against.name, change};
}

tuning::Best winning_step(const tuning::Results& results, const Line& line, const std::string& objective) {
  const Step& first = *line.front();
  const std::size_t among = line.size() - 1;
  std::vector<std::optional<Figure>> gained(line.size());
  std::optional<Figure> figure;
  for (std::size_t index = 1; index < line.size(); ++index) {
    if (line[index]->errors.value_or(0) > first.errors.value_or(0)) continue;
    gained[index] = figure_gained(results, first, *line[index], objective, among);
    if (gained[index]) figure = std::min(figure.value_or(*gained[index]), *gained[index]);
  }
  if (!figure) return first_as_best(results, line, objective);

  const auto gain = [&](std::size_t index) {
    return gained[index] == figure
               ? gain_of(*figure, contrast_between(results, first, *line[index], *figure).value)
               : 0;
  };
  std::size_t top = 0;
  for (std::size_t index = 1; index < line.size(); ++index) {
    if (gain(index) > gain(top)) top = index;
  }
  // A last change that is noise has not earned its place.
  while (gained[top - 1] == figure && !figure_gained(results, *line[top - 1], *line[top], objective)) --top;
  return best_against(results, first, *line[top], *figure, among);
}

}  // namespace flamewright::lab
