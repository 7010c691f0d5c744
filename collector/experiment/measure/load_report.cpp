#include "collector/experiment/measure/load_report.hpp"

#include <re2/re2.h>

#include <map>

#include "analyzer/base/json.hpp"
#include "collector/experiment/tools.hpp"

namespace flamewright::lab {
namespace {

tuning::Run from_our_generator(const Json& report) {
  const auto latency = [&](const char* name) { return report.at("latency_us").at(name).get<double>(); };
  return {
      .load_tool = "flamewright-load",
      .requests = report.at("total_requests"),
      .errors = report.at("errors").at("total"),
      .requests_per_second = report.at("requests_per_second"),
      .latency_us = {latency("mean"), latency("p50"), latency("p90"), latency("p99"), latency("max")},
      .concurrency = report.at("connections").get<std::int64_t>() * report.at("pipeline").get<std::int64_t>(),
      .offered_rate = report.at("rate"),
      .load = {.busiest_thread = report.at("busiest_thread").get<double>()}};
}

std::optional<double> wrk_microseconds(const std::string& output, const std::string& before) {
  static const std::map<std::string, double> kScales = {{"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}};
  double count = 0;
  std::string unit;
  if (!RE2::PartialMatch(output, before + R"(\s+([\d.]+)(us|ms|s|m)\b)", &count, &unit)) return std::nullopt;
  return count * kScales.at(unit);
}

std::optional<tuning::Run> from_wrk(const std::string& output) {
  tuning::Run run{.load_tool = "wrk"};
  if (!RE2::PartialMatch(output, R"((\d+) requests in )", &run.requests) ||
      !RE2::PartialMatch(output, R"(Requests/sec:\s*([\d.]+))", &run.requests_per_second)) {
    return std::nullopt;
  }
  std::int64_t threads = 0;
  if (RE2::PartialMatch(output, R"(([1-9]\d*) threads and (\d+) connections)", &threads, &run.concurrency)) {
    run.concurrency -= run.concurrency % threads;  // wrk gives each thread a whole share
  }
  for (const std::string label : {"errors: connect", ", read", ", write", ", timeout", "3xx responses:"}) {
    std::int64_t count = 0;
    if (RE2::PartialMatch(output, label + R"( (\d+))", &count)) run.errors += count;
  }
  run.latency_us = {wrk_microseconds(output, "Latency"), wrk_microseconds(output, " 50%"),
                    wrk_microseconds(output, " 90%"), wrk_microseconds(output, " 99%"),
                    wrk_microseconds(output, R"(Latency\s+\d\S*\s+\S+)")};
  return run;
}

}  // namespace

std::optional<tuning::Run> read_load_report(const std::string& output) {
  try {
    return from_our_generator(Json::parse(first_match(output, R"(^(\{.*"total_requests".*\})\r?$)")));
  } catch (const Json::exception&) {
    return from_wrk(output);
  }
}

}  // namespace flamewright::lab
