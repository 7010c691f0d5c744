#include "analyzer/diff/significance.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace flamewright {
namespace {

// A sequential comparison spends kAlpha in two parts: one on all interim looks together, and the rest on the
// last look. The last interval is then 12% wider than that of a fixed number of pairs, not 60%.
constexpr double kInterimAlpha = 0.02;

// `p_value_of` is unadjusted, and `interval` holds at the level `alpha`.
template <class PValueOf>
Change agreeing_change(Contrast contrast, Estimate interval, double alpha, const PValueOf& p_value_of) {
  if (interval.margin() < kResolution) {
    // Widening the interval is the same as raising the standard error.
    contrast.standard_error *= kResolution / interval.margin();
    interval = Estimate::around(interval.value, kResolution);
  }
  Change change{.percent = interval, .p_value = std::min(1.0, p_value_of(contrast) * kAlpha / alpha)};
  if (interval.excludes_zero()) change.evidence = Evidence::significant;
  if (std::isinf(contrast.degrees_of_freedom)) {
    change.percent = Estimate::around(interval.value, kUnbounded);
    if (change.significant()) change.evidence = Evidence::unconfirmed;
  }
  return change;
}

Contrast with_some_error(Contrast contrast) {
  contrast.standard_error = std::max(contrast.standard_error, 1e-12);
  return contrast;
}

}  // namespace

Change judge(const Contrast& contrast, double alpha) {
  const Contrast tested = with_some_error(contrast);
  return agreeing_change(tested, tested.interval(alpha), alpha, std::mem_fn(&Contrast::p_value));
}

Change judge_total(const Contrast& contrast, const Design& design) {
  const Contrast tested = with_some_error(contrast);
  const double alpha = design.tuning_step          ? kTuningStepAlpha
                       : design.look == Look::last ? kAlpha - kInterimAlpha
                                                   : kAlpha;
  const double part = 1 / static_cast<double>(std::max<std::size_t>(design.suite_size, 1));
  Change change = design.look == Look::interim && std::isfinite(tested.degrees_of_freedom)
                      ? agreeing_change(tested, tested.anytime_interval(part * kInterimAlpha),
                                        part * kInterimAlpha, std::mem_fn(&Contrast::anytime_p_value))
                      : judge(contrast, part * alpha);
  change.base_share = change.head_share = 1;
  return change;
}

}  // namespace flamewright
