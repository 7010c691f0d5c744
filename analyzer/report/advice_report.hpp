#pragma once

#include <string>

#include "analyzer/advise/advice.hpp"

namespace flamewright {

// "at most 11.2% less CPU, or 12.6% more throughput"
std::string describe_gain(const Finding& finding);

// The rule's risk, led by a warning when the advice weakens security.
std::string describe_risk(const Rule& rule);

// Wrapped to `width`, or to a readable one when that is 0.
std::string advice_text(const Advice& advice, std::size_t width);
std::string advice_json(const Advice& advice);

}  // namespace flamewright
