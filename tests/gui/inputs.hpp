#pragma once

#include <cstdint>
#include <string>

#include "tests/support/environment.hpp"

// Things for the viewer to open. Each function returns the path.
namespace flamewright::gui {

// Five runs that vary a little.
std::string write_runs(const test::ScratchDir& scratch, const std::string& directory,
                       const std::string& program, bool validates);
// Five slices of a second each.
std::string write_store(const test::ScratchDir& scratch, const std::string& directory,
                        std::int64_t parse_samples);
// Four seconds: two in `early`, then two in `late`.
std::string write_phases(const test::ScratchDir& scratch);
// The steps "plain", "checked" and "again", in the scratch directory itself.
std::string write_tuning_results(const test::ScratchDir& scratch);

}  // namespace flamewright::gui
