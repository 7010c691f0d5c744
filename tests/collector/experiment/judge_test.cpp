#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "collector/experiment/judge/checks.hpp"
#include "collector/experiment/judge/summary.hpp"
#include "collector/experiment/report/tables.hpp"
#include "collector/experiment/report/wording.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::lab {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using tuning::Results;

// 200 connections on 4 workers that block for 5 ms.
tuning::Run sound_run() {
  return {.load_tool = "flamewright-load",
          .requests = 7900,
          .errors = 0,
          .requests_per_second = 790,
          .cpu_us_per_request = 30,
          .latency_us = {.mean = 253'000},
          .concurrency = 200,
          .connections = 200,
          .seconds = 10.01,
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
      {"littles-law", [](tuning::Run& run) { run.connections = 100; }},
      // A tool whose clock runs slow agrees with itself.
      {"littles-law", [](tuning::Run& run) { run.seconds = 20; }},
      {"request-count", [](tuning::Run& run) { run.server_requests = 7000; }},
      {"knob-effect", [](tuning::Run& run) { run.settings_unmet = {"pool is 20, not 4"}; }},
      {"errors", [](tuning::Run& run) { run.errors = 1; }},
      {"load-saturation", [](tuning::Run& run) { run.load.busiest_thread = 0.99; }},
      {"shared-cores", [](tuning::Run& run) { run.load.cpus = {0, 1}; }},
      {"other-load", [](tuning::Run& run) { run.other_cores = 1; }}};
  for (const auto& [name, plant] : faults) EXPECT_THAT(checks_that("failed", plant), ElementsAre(name));
}

TEST(Checks, TheLoadToolsWordAloneNeverPassesLittlesLaw) {
  tuning::Run run = sound_run();
  run.connections.reset();
  const tuning::Check check = check_runs({run}).at(1);
  EXPECT_EQ(check.name + ' ' + check.status, "littles-law unchecked");
}

TEST(Checks, OneBusyThreadMakesAServerBoundByCpu) {
  tuning::Run run = sound_run();
  EXPECT_FALSE(bound_by_cpu(run));
  run.server = {.cores = 1, .busiest_thread = 0.98, .cpus = {0, 1, 2, 3}};
  EXPECT_TRUE(bound_by_cpu(run));
}

void add_step(Results& results, const std::map<std::string, std::string>& knobs,
              const std::vector<double>& rates) {
  Strings settings;
  for (const auto& [name, value] : knobs) settings.push_back(fmt::format("{}={}", name, value));
  tuning::Step step{.position = static_cast<int>(results.steps.size()),
                    .name = fmt::to_string(fmt::join(settings, ",")),
                    .knobs = knobs};
  for (const double rate : rates) step.runs.emplace_back(sound_run()).requests_per_second = rate;
  results.steps.push_back(std::move(step));
}

// Three runs a step, `noise` apart.
Results summary_of(const std::vector<double>& rates, double noise, const Strings& swept) {
  Results results{.complete = true};
  for (const double rate : rates)
    add_step(results, {{"n", std::to_string(results.steps.size())}}, {rate - noise, rate, rate + noise});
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
  EXPECT_EQ(shape_of({200, 400, 390}, 150), "flat at n=0");
  EXPECT_EQ(shape_of({100, 400}, 2), "choice at n=1");
  EXPECT_EQ(shape_of({300, 310, 305}, 1), "flat at n=0");
  EXPECT_EQ(shape_of({300, 350, 305}, 60), "flat at n=0");
}

TEST(Steps, AChangeWithinNoiseIsCalledThat) {
  const Results results = summary_of({1000, 1020, 1530}, 50, {});
  EXPECT_NEAR(*results.steps[0].requests_per_second_interval.high, 1124.2, 0.1);  // t = 4.303
  const ReportTable table = step_table(results);
  EXPECT_EQ(table.rows[1][2], "+2.0% (noise)");
  EXPECT_EQ(table.rows[2][2], "+50.0% ±23%");  // t = 4.604, × √((75² + 50²) / 3) of 1,020
}

TEST(Steps, AnIntervalAndItsVerdictAlwaysAgree) {
  std::mt19937 random(1);
  int significant = 0;
  for (int round = 0; round < 500; ++round) {
    Results results;
    for (const char* value : {"a", "b"}) {
      std::lognormal_distribution<> rate(std::normal_distribution<>(7, 1)(random), 0.2);
      add_step(results, {{"n", value}}, {rate(random), rate(random), rate(random)});
    }
    summarise(results, round % 2 == 0 ? Strings{} : Strings{"n"});
    for (const auto& shift : {results.steps[1].throughput_change, results.best->change}) {
      if (!shift) continue;
      EXPECT_EQ(shift->significant, shift->interval.low > 0 || shift->interval.high.value_or(1) < 0);
      significant += static_cast<int>(shift->significant);
    }
  }
  EXPECT_GT(significant, 200);
}

TEST(Steps, TheHeadlineNamesTheWinnerOrThatThereIsNone) {
  const auto opening = [](const std::vector<double>& rates) {
    return headline(summary_of(rates, 20, {}))[0];
  };
  EXPECT_THAT(opening({1000, 1500, 1200}), StartsWith("n=1 won: requests a second changed by +50.0%"));
  EXPECT_THAT(opening({1000, 1500, 1510}), StartsWith("n=1 won"));
  EXPECT_THAT(opening({1000, 500, 800}), StartsWith("n=0 won: requests a second changed by +25.0%"));
  EXPECT_THAT(opening({1000, 500, 800}), HasSubstr("against n=2"));
  EXPECT_THAT(opening({1000, 500, 1010}), StartsWith("No step won"));
}

TEST(Steps, OneThatFailsItsRequestsDoesNotWin) {
  Results results = summary_of({1000, 1500, 9000}, 20, {});
  results.steps[2].runs[0].errors = 500;
  summarise(results, {});
  EXPECT_EQ(results.best->step, "n=1");
}

TEST(Steps, PairsDecideAChangeThatTheRunsHide) {
  Results results = summary_of({1000, 950}, 200, {});
  for (const double speed : {700, 1300, 1000, 900, 1200}) {
    results.steps[1].pairs.push_back(
        {"n=0", true, {1000, 0, speed, 10}, {1000, 0, speed * 1.02 + std::fmod(speed, 7) - 3, 10}});
  }
  summarise(results, {});
  EXPECT_TRUE(results.best->won);
  EXPECT_NEAR(results.steps[1].throughput_change->ratio, 0.02, 0.002);
  EXPECT_NEAR(results.steps[1].requests_per_second / results.steps[0].requests_per_second, 1.02, 0.002);
}

TEST(Sweep, GivesEachKnobsEffectAndTheBestCombination) {
  Results results{.complete = true};
  for (const std::string idle : {"a", "b"}) {
    for (const std::string cache : {"false", "true"}) {
      for (const int pool : {1, 2, 4}) {
        const double rate = 100 * pool * (cache == "true" ? 1.5 : 1) + (idle == "a" ? 1 : 0);
        add_step(results, {{"pool", std::to_string(pool)}, {"cache", cache}, {"idle", idle}},
                 {rate * 0.97, rate * 1.03});
      }
    }
  }
  summarise(results, {"pool", "cache", "idle"});
  EXPECT_EQ(results.best->step, "cache=true,idle=a,pool=4");
  const std::vector<Strings> rows = effect_table(results).rows;
  EXPECT_THAT(rows.at(0), ElementsAre("pool", "1", "4", StartsWith("+298.8%")));
  EXPECT_THAT(rows.at(1), ElementsAre("cache", "false", "true", StartsWith("+49.9%")));
  EXPECT_THAT(rows.at(2).back(), EndsWith("(noise)"));
}

TEST(Sweep, NoiseSeldomHasAShape) {
  std::mt19937 random(2);
  std::lognormal_distribution<> rate(7, 0.15);
  int shaped = 0;
  for (int round = 0; round < 200; ++round) {
    Results results;
    for (int value = 1; value <= 7; ++value)
      add_step(results, {{"n", std::to_string(value)}}, {rate(random), rate(random)});
    summarise(results, {"n"});
    shaped += static_cast<int>(results.curves[0].shape != "flat");
  }
  EXPECT_LE(shaped, 10);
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

TEST(StoredResults, ASearchWithPairsOpensAndIsWrittenBackTheSame) {
  const std::string path = test::source_dir() / "tests/samples/search-1.json";
  const Results results = tuning::read_results(path);
  EXPECT_EQ(results.trials.size(), 4);
  EXPECT_EQ(results.find("best")->pairs.size(), 3);
  EXPECT_EQ(tuning::results_as_json(results), test::read_file(path));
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
