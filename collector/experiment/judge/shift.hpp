#pragma once

#include <string>

#include "analyzer/diff/significance.hpp"
#include "analyzer/tuning/results.hpp"

// How much a figure changes from one step to another. The tests are those of `flamewright diff`.
namespace flamewright::lab {

enum class Figure : std::uint8_t { throughput, cpu, p99 };

// By a plan's objective. An empty one is throughput.
Figure figure_named(const std::string& objective);
std::string name_of(Figure figure);

// Above 0 when the change is for the better.
inline double gain_of(Figure figure, double change) {
  return figure == Figure::throughput ? change : -change;
}

// 0 for a p99 that the load tool did not give. `Record` is a Run or a Step.
template <class Record>
double figure_of(const Record& record, Figure figure) {
  if (figure == Figure::p99) return record.latency_us.p99.value_or(0);
  return figure == Figure::cpu ? record.cpu_us_per_request : record.requests_per_second;
}

// In per cent of `before`. It comes from pairs as far as they link the two, and else from the steps' runs.
Contrast contrast_between(const tuning::Results& results, const tuning::Step& before,
                          const tuning::Step& after, Figure figure);

// Of a contrast in per cent, as one of `among` that were looked at together.
tuning::Shift shift_of(const Contrast& contrast, std::size_t among = 1);

// Whether it is significant or, from one run each, larger than runs usually differ.
bool stands_out(const Contrast& contrast, std::size_t among = 1);

// The same change, seen from its other end. The interval has no upper end when the fall might be total.
tuning::Shift reversed(const tuning::Shift& shift);

// The contrast of the logarithms.
Contrast in_logs(const Contrast& percent);
tuning::Shift shift_of_logs(const Contrast& logs, std::size_t among = 1);

// Of independent contrasts.
Contrast sum_of(const Contrast& one, const Contrast& other);

}  // namespace flamewright::lab
