#pragma once

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

// The tables that the terminal, the Markdown and the HTML share. One that does not apply has no rows.
namespace flamewright::lab {

struct ReportTable {
  Strings headings;
  std::string alignment;  // 'l' or 'r' for each column
  std::vector<Strings> rows;
};

// Columns that would be empty are left out, and with `narrow` so are those a terminal has no room for.
ReportTable step_table(const tuning::Results& results, bool narrow = false);

// Predicted beside measured, for the steps that name rules.
ReportTable prediction_table(const tuning::Results& results);

ReportTable effect_table(const tuning::Results& results);
ReportTable trial_table(const tuning::Results& results);

}  // namespace flamewright::lab
