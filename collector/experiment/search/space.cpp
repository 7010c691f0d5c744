#include "collector/experiment/search/space.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace flamewright::lab {

Dimension::Dimension(SearchedKnob knob) : knob_(std::move(knob)) {
  if (knob_.choices.empty()) return;
  for (const Strings& choice : knob_.choices) {
    double number = 0;
    if (choice.size() == 1 && absl::SimpleAtod(choice[0], &number) && std::isfinite(number))
      numbers_.push_back(number);
  }
  ordered_ = numbers_.size() == knob_.choices.size() && numbers_.size() > 2 &&
             std::ranges::min(numbers_) < std::ranges::max(numbers_);
  if (!ordered_) return;
  knob_.min = std::ranges::min(numbers_);
  knob_.max = std::ranges::max(numbers_);
}

// The range over the smallest amount that counts: its start, or one step where it starts at 0.
double Dimension::stretch(double warp) const {
  const double span = knob_.max - knob_.min;
  const double least = knob_.min > 0 ? knob_.min : knob_.step > 0 ? knob_.step : span / 100;
  return std::expm1(std::max(warp, 1e-6) * std::log1p(span / least));
}

bool Dimension::wide() const { return ordered_ && knob_.min >= 0 && stretch(1) >= 10; }

double Dimension::place_of(double value, double warp) const {
  const double factor = stretch(warp);
  return std::log1p(factor * (value - knob_.min) / (knob_.max - knob_.min)) / std::log1p(factor);
}

double Dimension::value_at(double place, double warp) const {
  place = std::clamp(place, 0.0, 1.0);
  const auto choices = static_cast<double>(knob_.choices.size());
  if (!ordered_) return std::min(std::floor(place * choices), choices - 1);
  if (!numbers_.empty())
    return std::ranges::min(numbers_, {},
                            [&](double number) { return std::abs(place_of(number, warp) - place); });
  const double factor = stretch(warp), span = knob_.max - knob_.min;
  const double offset = span * std::expm1(place * std::log1p(factor)) / factor;
  // Four digits are as fine as a measurement can tell, and read well.
  if (knob_.step == 0)
    return std::clamp(std::stod(fmt::format("{:.4g}", knob_.min + offset)), knob_.min, knob_.max);
  return knob_.min +
         knob_.step * std::min(std::round(offset / knob_.step), std::floor(span / knob_.step + 1e-9));
}

Strings Dimension::words_of(double value) const {
  if (knob_.choices.empty()) return {fmt::format("{:.15g}", value)};
  return knob_.choices[ordered_ ? std::ranges::find(numbers_, value) - numbers_.begin() : std::lround(value)];
}

std::optional<double> Dimension::parse(const std::string& text) const {
  for (std::size_t index = 0; index < knob_.choices.size(); ++index) {
    if (fmt::to_string(fmt::join(knob_.choices[index], " ")) == text)
      return ordered_ ? numbers_[index] : static_cast<double>(index);
  }
  double number = 0;
  const bool in_range =
      knob_.choices.empty() && absl::SimpleAtod(text, &number) && number >= knob_.min && number <= knob_.max;
  return in_range ? std::optional(number) : std::nullopt;
}

Point Space::random_point(std::mt19937& random, double warp) const {
  Point point;
  for (const Dimension& dimension : dimensions) {
    const double place = std::uniform_real_distribution<>()(random);
    point.push_back(dimension.value_at(place, dimension.wide() ? warp : 0));
  }
  return point;
}

Knobs Space::knobs_of(const Point& point) const {
  Knobs knobs;
  for (std::size_t index = 0; index < point.size(); ++index)
    knobs[dimensions[index].name()] = dimensions[index].words_of(point[index]);
  return knobs;
}

std::optional<Point> Space::point_of(const Knobs& knobs) const {
  Point point;
  for (const Dimension& dimension : dimensions) {
    const std::optional<double> value = dimension.parse(knob_text(knobs, dimension.name()));
    if (!value) return std::nullopt;
    point.push_back(*value);
  }
  return point;
}

}  // namespace flamewright::lab
