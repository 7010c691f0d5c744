#pragma once

#include <string>
#include <vector>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

// What the terminal, the Markdown and the HTML all say, as plain text.
namespace flamewright::lab {

// Ends a table's cell whose change is not significant.
inline constexpr const char* kNoiseMark = " (noise)";

std::string whole_number(double number);
// " ±3%", of `of`. Empty without an interval.
std::string margin_text(const tuning::Interval& interval, double of);
// For a table: "+4.1% ±1.2%", or "+0.3% (noise)".
std::string shift_text(const std::optional<tuning::Shift>& shift);
// "CPU per request", for an objective.
std::string figure_words(const std::string& objective);

// Which step won, or that none did. Then its settings, its cause and its picture, where there are any.
Strings headline(const tuning::Results& results);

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
// How to read the figures. It ends the method note.
std::string figures_note(const tuning::Results& results);

// What a step changed, and what came of it.
Strings step_story(const tuning::Results& results, const tuning::Step& step);

}  // namespace flamewright::lab
