#pragma once

#include "analyzer/diff/suite_result.hpp"
#include "analyzer/report/diff_places.hpp"

namespace flamewright {

// "1 of 50 benchmarks is slower: BM_sort, by 10.2%."
std::string suite_headline(const SuiteResult& result, const QuoteName& quote);

// The gate, and what bisecting found. `escape` is applied to prose that may hold anything.
std::vector<std::string> suite_details(const SuiteResult& result, const QuoteName& quote,
                                       const QuoteName& escape);

struct SuiteRow {
  const BenchmarkResult* benchmark;
  std::string values, change, interval;  // empty unless it was measured
  std::string result;                    // "slower, above the limit"
  bool significant = false;
};

SuiteRow row_of(const BenchmarkResult& benchmark);

// Each note once, after the names of its benchmarks unless all have it.
std::vector<std::string> suite_notes(const SuiteResult& result);

std::string suite_method(const SuiteResult& result);

}  // namespace flamewright
