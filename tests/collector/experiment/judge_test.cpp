#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "collector/experiment/judge/checks.hpp"
#include "collector/experiment/judge/summary.hpp"
#include "collector/experiment/measure/load_report.hpp"
#include "collector/experiment/report/wording.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::lab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using tuning::Results;

// 200 connections on 4 workers that block for 5 ms.
tuning::Run sound_run() {
  return {.load_tool = "flamewright-load",
          .requests = 7900,
          .requests_per_second = 790,
          .cpu_us_per_request = 30,
          .latency_us = {.mean = 253'000},
          .concurrency = 200,
          .server_requests = 7900,
          .workers = 4,
          .service_seconds = 0.005,
          .server = {.cores = 0.02, .busiest_thread = 0.01, .cpus = {0}},
          .load = {.cores = 0.5, .busiest_thread = 0.5, .cpus = {1}},
          .idle_share = 0.7,
          .settings_verified = 1};
}

Strings checks_that(const std::string& status, void (*plant)(tuning::Run&)) {
  std::vector runs(3, sound_run());
  plant(runs[1]);
  Strings names;
  for (const tuning::Check& check : check_runs(runs)) {
    if (check.status == status) names.push_back(check.name);
  }
  return names;
}

TEST(Checks, AllPassOnASoundRun) {
  EXPECT_EQ(checks_that("passed", [](tuning::Run&) {}).size(), 8);
}

TEST(Checks, EachFaultInOneRunFailsItsOwnCheckAndNoOther) {
  const std::vector<std::pair<std::string, void (*)(tuning::Run&)>> faults = {
      {"ceiling", [](tuning::Run& run) { run.workers = 3; }},
      {"ceiling", [](tuning::Run& run) { run.offered_rate = 500; }},
      {"littles-law", [](tuning::Run& run) { run.latency_us.mean = 5000; }},
      {"littles-law", [](tuning::Run& run) { run.latency_us.mean = 500'000; }},
      {"request-count", [](tuning::Run& run) { run.server_requests = 7000; }},
      {"knob-effect", [](tuning::Run& run) { run.settings_unmet = {"pool is 20, not 4"}; }},
      {"errors", [](tuning::Run& run) { run.errors = 1; }},
      {"load-saturation", [](tuning::Run& run) { run.load.busiest_thread = 0.99; }},
      {"shared-cores", [](tuning::Run& run) { run.load.cpus = {0, 1}; }},
      {"other-load", [](tuning::Run& run) { run.other_cores = 1; }}};
  for (const auto& [name, plant] : faults) EXPECT_THAT(checks_that("failed", plant), ElementsAre(name));
}

TEST(Checks, OneBusyThreadMakesAServerBoundByCpu) {
  tuning::Run run = sound_run();
  EXPECT_FALSE(bound_by_cpu(run));
  run.server = {.cores = 1, .busiest_thread = 0.98, .cpus = {0, 1, 2, 3}};
  EXPECT_TRUE(bound_by_cpu(run));
}

// Three runs a step, `noise` apart.
Results summary_of(const std::vector<double>& rates, double noise, const Strings& swept) {
  Results results{.complete = true};
  for (const double rate : rates) {
    const std::string value = std::to_string(results.steps.size());
    tuning::Step& step =
        results.steps.emplace_back(tuning::Step{.name = "n=" + value, .knobs = {{"n", value}}});
    for (const double offset : {-noise, 0.0, noise}) {
      step.runs.emplace_back(sound_run()).requests_per_second = rate + offset;
    }
  }
  summarise(results, swept);
  return results;
}

std::string shape_of(const std::vector<double>& rates, double noise) {
  const tuning::Curve curve = summary_of(rates, noise, {"n"}).curves.at(0);
  return curve.shape + " at " + curve.best;
}

TEST(Sweep, FindsTheShapeThroughNoise) {
  EXPECT_EQ(shape_of({100, 200, 395, 400}, 2), "knee at n=2");
  EXPECT_EQ(shape_of({100, 400, 380, 350}, 2), "peak at n=1");
  EXPECT_EQ(shape_of({100, 400, 380, 350}, 40), "knee at n=1");
  EXPECT_EQ(shape_of({100, 200, 300}, 2), "rising at n=2");
  EXPECT_EQ(shape_of({200, 400, 390}, 150), "knee at n=1");
  EXPECT_EQ(shape_of({300, 310, 305}, 1), "flat at n=0");
  EXPECT_EQ(shape_of({300, 350, 305}, 60), "flat at n=0");
}

TEST(Steps, AChangeWithinNoiseIsCalledThat) {
  const Results results = summary_of({1000, 1020, 1530}, 50, {});
  EXPECT_NEAR(*results.steps[0].requests_per_second_interval.high, 1124.2, 0.1);  // t = 4.303
  const ReportTable table = step_table(results);
  EXPECT_EQ(table.rows[1][2], "+2.0% (noise)");
  EXPECT_EQ(table.rows[2][2], "+50.0% ±15%");  // 2.95 × √((75² + 50²) / 3) of 1,020
}

TEST(LoadReport, ReadsWrkAmongOtherLines) {
  const std::optional<tuning::Run> run = read_load_report(R"(Welcome to the load machine
  3 threads and 10 connections
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency   250.00us  100.00us   1.50s    90.00%
  Latency Distribution
     50%  200.00us
     99%    2.50ms
  80000 requests in 2.00s, 1.00MB read
  Socket errors: connect 1, read 2, write 3, timeout 4
  Non-2xx or 3xx responses: 10
Requests/sec:  40000.50
)");
  ASSERT_TRUE(run);
  EXPECT_EQ(std::tuple(run->requests, run->requests_per_second, run->errors, run->concurrency),
            std::tuple(80000, 40000.5, 20, 9));
  const tuning::Latency& latency = run->latency_us;
  EXPECT_EQ(std::tuple(latency.mean, latency.p50, latency.p90, latency.p99, latency.max),
            std::tuple(250, 200, std::nullopt, 2500, 1.5e6));
  EXPECT_FALSE(read_load_report("unable to connect"));
}

TEST(StoredResults, TheFirstVersionOpensAndIsWrittenBackTheSame) {
  const std::string path = test::source_dir() / "tests/samples/tune-results-1.json";
  ASSERT_TRUE(tuning::is_results(path));
  const Results results = tuning::read_results(path);
  ASSERT_EQ(results.steps.size(), 3);
  EXPECT_EQ(results.steps[1].status, "skipped");
  EXPECT_EQ(results.steps[2].compared_with, results.steps[0].name);
  // A file without `skipped_for` gains it.
  const std::string added = ",\n      \"skipped_for\": \"left out with --skip\"";
  EXPECT_EQ(absl::StrReplaceAll(tuning::results_as_json(results), {{added, ""}}), test::read_file(path));
}

TEST(StoredResults, LaterAndDamagedFilesAreRefused) {
  const test::ScratchDir directory;
  const auto error_for = [&](std::string_view text) {
    return test::error_from([&] { tuning::read_results(directory.write("results.json", text)); });
  };
  EXPECT_THAT(error_for(R"({"format": "flamewright-tune", "version": 2})"), HasSubstr("later Flamewright"));
  EXPECT_THAT(error_for(R"({"format": "flamewright-tune", "ver)"), HasSubstr("not a whole result"));
}

}  // namespace
}  // namespace flamewright::lab
