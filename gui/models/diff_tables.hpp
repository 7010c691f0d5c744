#pragma once

#include "analyzer/diff/comparison.hpp"
#include "gui/models/profile_tables.hpp"

namespace flamewright::gui {

// In the comparison's order: causes first, then whatever else stands out.
SharedTable change_table(const std::shared_ptr<const Comparison>& comparison);
// Only the causes, in two columns.
SharedTable cause_table(const std::shared_ptr<const Comparison>& comparison);

// "3.1% → 14.0%, +10.9% (±0.4), significant"
std::string describe_shift(const Change& change);

// Null when neither side holds the function.
const NamedChange* find_change(const Comparison& comparison, const Symbol& symbol);

}  // namespace flamewright::gui
