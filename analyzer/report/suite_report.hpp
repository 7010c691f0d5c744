#pragma once

#include "analyzer/diff/suite_result.hpp"
#include "analyzer/report/diff_places.hpp"
#include "analyzer/report/diff_report.hpp"

namespace flamewright {

// The JSON report, in the directory of `check --keep`.
inline constexpr const char* kKeptSuiteReport = "check.json";

// The headline, the gate and what bisecting found.
std::string suite_verdict_text(const SuiteResult& result);

// Markdown always fits a GitHub comment. SVG is the graph of the worst benchmark.
void write_suite_report(const SuiteResult& result, DiffFormat format, const DiffReportOptions& options,
                        Sink& sink);

}  // namespace flamewright
