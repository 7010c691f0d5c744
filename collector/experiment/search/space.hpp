#pragma once

#include <map>
#include <optional>
#include <random>

#include "collector/experiment/plan/search_plan.hpp"

namespace flamewright::lab {

// A setting: for each searched knob its number, or the index of its choice.
using Point = std::vector<double>;

// One searched knob. Its values are numbers from a range or from a list, or else choices without an order.
class Dimension {
 public:
  explicit Dimension(SearchedKnob knob);

  const std::string& name() const { return knob_.name; }
  bool ordered() const { return ordered_; }
  // Whether its numbers span enough to act by their ratios.
  bool wide() const;

  // From 0 to 1, for an ordered one. `warp` runs from a linear scale at 0 to a logarithmic one at 1.
  double place_of(double value, double warp) const;
  // The nearest value that the knob can take.
  double value_at(double place, double warp) const;

  Strings words_of(double value) const;
  // Empty when the text is not one of its values.
  std::optional<double> parse(const std::string& text) const;

 private:
  double stretch(double warp) const;

  SearchedKnob knob_;
  std::vector<double> numbers_;  // of the choices, when all are numbers
  bool ordered_ = true;
};

class Space {
 public:
  explicit Space(const std::vector<SearchedKnob>& knobs) : dimensions(knobs.begin(), knobs.end()) {}

  Point random_point(std::mt19937& random, double warp) const;
  Knobs knobs_of(const Point& point) const;
  // Empty when a knob is missing or out of its range.
  std::optional<Point> point_of(const Knobs& knobs) const;

  const std::vector<Dimension> dimensions;
};

}  // namespace flamewright::lab
