#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/text.hpp"

namespace flamewright::lab {

// Values by name. A number or a truth is one word, and a list is several. A name with a dot, such as
// net.qdisc, is a condition that the lab applies; the others fill the {placeholders} of a plan's commands.
using Knobs = std::map<std::string, Strings>;

// The knob's words joined by spaces; empty when it is not set.
std::string knob_text(const Knobs& knobs, const std::string& name);

Knobs with_changes(Knobs knobs, const Knobs& changes);

// The names in `text`'s placeholders. {{name}} is not one: it stands for {name}.
Strings placeholders_in(std::string_view text);

std::string fill_in(std::string_view text, const Knobs& knobs);

// A word that is just one placeholder becomes all of that knob's words, or none. No other word is ever split.
Strings fill_in(const Strings& command, const Knobs& knobs);

// Placeholders that the lab fills in itself.
const Strings& built_in_names();

const Strings& condition_names();

// Throws Error, without a place, when a condition can't take the value.
void check_condition(const std::string& name, const Strings& value);

}  // namespace flamewright::lab
