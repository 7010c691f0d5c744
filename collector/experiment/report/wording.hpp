#pragma once

#include <string>
#include <vector>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

// What the terminal, the Markdown and the HTML all say, as plain text.
namespace flamewright::lab {

// Ends a table's cell whose change is not significant.
inline constexpr const char* kNoiseMark = " (noise)";

struct ReportTable {
  Strings headings;
  std::string alignment;  // 'l' or 'r' for each column
  std::vector<Strings> rows;
};

// One check that failed, however many steps it failed in.
struct FailedCheck {
  std::string name;
  std::string meaning;
  Strings details;  // "step: detail", for the first few
};

std::vector<FailedCheck> failed_checks(const tuning::Results& results);

// "All 7 checks that could be made passed. Not checked: ceiling."
std::string checks_sentence(const tuning::Results& results);

// The result from first step to last or the shape of each curve, and what bound the server.
Strings conclusions(const tuning::Results& results);

// "name: skipped: reason" for each step without figures.
Strings unmeasured_steps(const tuning::Results& results);

// The runs, the machine, and how to read an interval.
std::string method_note(const tuning::Results& results);

// Columns that would be empty are left out, and with `narrow` so are those a terminal has no room for.
ReportTable step_table(const tuning::Results& results, bool narrow = false);

// Predicted beside measured. No rows when the plan names no rules.
ReportTable prediction_table(const tuning::Results& results);

// What a step changed, and what came of it.
Strings step_story(const tuning::Results& results, const tuning::Step& step);

}  // namespace flamewright::lab
