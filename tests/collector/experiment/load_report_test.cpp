#include "collector/experiment/measure/load_report.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/environment.hpp"

namespace flamewright::lab {
namespace {

std::string report_error(const std::string& output, const LoadPlan& load) {
  return test::error_from([&] { read_load_report(output, load, 1); });
}

TEST(LoadReport, ReadsWrkAmongOtherLines) {
  const tuning::Run run = read_load_report(R"(Welcome to the load machine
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
)",
                                           {{"wrk"}}, 2);
  EXPECT_EQ(std::tuple(run.requests, run.requests_per_second, run.errors, run.concurrency),
            std::tuple(80000, 40000.5, 20, 9));
  const tuning::Latency& latency = run.latency_us;
  EXPECT_EQ(std::tuple(latency.mean, latency.p50, latency.p90, latency.p99, latency.max),
            std::tuple(250, 200, std::nullopt, 2500, 1.5e6));
  EXPECT_THAT(report_error("unable to connect", {{"wrk"}}), testing::HasSubstr("printed no result"));
}

TEST(LoadReport, WhatAToolDoesNotGiveIsAbsent) {
  const tuning::Run run = read_load_report("done 10\rdone 900\rdone 12,000\n",
                                           {{"/opt/tool"}, R"(done ([\d,]+))", "", R"(failed (\d+))"}, 4);
  EXPECT_EQ(std::tuple(run.load_tool, run.requests, run.requests_per_second),
            std::tuple("tool", 12000, 3000));
  EXPECT_FALSE(run.errors || run.latency_us.mean || run.latency_us.p99);
}

TEST(LoadReport, PointersReadJsonAfterAWarning) {
  const tuning::Run run = read_load_report(
      "warning: slow\n{\n \"ok\": 50, \"bad\": 2, \"times\": {\"p99\": 0.25, \"avg\": \"3 ms\"}\n}\n",
      {{"tool"}, "/ok", "", "/bad", {{"p99", "/times/p99"}, {"mean", "/times/avg"}}, "s"}, 1);
  EXPECT_EQ(std::tuple(run.requests, run.errors, run.latency_us.p99, run.latency_us.mean),
            std::tuple(50, 2, 250'000, 3000));
}

TEST(LoadReport, AnErrorNamesTheField) {
  using testing::HasSubstr;
  EXPECT_THAT(report_error("n 5", {{"tool"}, R"(m (\d+))"}), HasSubstr("'requests' is missing"));
  EXPECT_THAT(report_error("n 5", {{"tool"}, R"(n (\d+))", R"(tps (\d+))"}), HasSubstr("'rate' is missing"));
  for (const char* output : {"n 1,5", "n nan", "n -3", "n 1e99", "n ."})
    EXPECT_THAT(report_error(output, {{"tool"}, R"(n (\S+))"}), HasSubstr("which is not a number")) << output;
  EXPECT_THAT(report_error("n 5k", {{"tool"}, R"(n (\S+))"}),
              HasSubstr("'requests' selects a number in 'k'"));
  EXPECT_THAT(report_error("n 5", {{"tool"}, R"(n (\d+))", "", "", {{"p99", R"(n (\d+))"}}}),
              HasSubstr("the unit of 'latencies.p99' is not known"));
}

}  // namespace
}  // namespace flamewright::lab
