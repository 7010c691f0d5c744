#include "collector/experiment/measure/load_report.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "analyzer/base/json.hpp"
#include "collector/experiment/measure/job.hpp"
#include "collector/experiment/plan/selector.hpp"
#include "collector/experiment/tools.hpp"

namespace flamewright::lab {
namespace {

std::optional<double> microseconds_per(const std::string& unit) {
  static const std::map<std::string, double> kScales = {{"ns", 1e-3}, {"us", 1},  {"µs", 1},
                                                        {"ms", 1e3},  {"s", 1e6}, {"m", 60e6}};
  return kScales.contains(unit) ? std::optional(kScales.at(unit)) : std::nullopt;
}

tuning::Run from_our_generator(const Json& report) {
  const auto latency = [&](const char* name) { return report.at("latency_us").at(name).get<double>(); };
  const std::int64_t pipeline = report.at("pipeline");
  return {.load_tool = "flamewright-load",
          .requests = report.at("total_requests"),
          .errors = report.at("errors").at("total").get<std::int64_t>(),
          .requests_per_second = report.at("requests_per_second"),
          .latency_us = {latency("mean"), latency("p50"), latency("p90"), latency("p99"), latency("max")},
          .concurrency = report.at("connections").get<std::int64_t>() * pipeline,
          .pipeline = pipeline > 1 ? std::optional(pipeline) : std::nullopt,
          .offered_rate = report.at("rate"),
          .load = {.busiest_thread = report.at("busiest_thread").get<double>()}};
}

std::optional<double> wrk_microseconds(const std::string& output, const std::string& before) {
  double count = 0;
  std::string unit;
  if (!RE2::PartialMatch(output, before + R"(\s+([\d.]+)(us|ms|s|m)\b)", &count, &unit)) return std::nullopt;
  return count * *microseconds_per(unit);
}

std::optional<tuning::Run> from_wrk(const std::string& output) {
  tuning::Run run{.load_tool = "wrk", .errors = 0};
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
    if (RE2::PartialMatch(output, label + R"( (\d+))", &count)) *run.errors += count;
  }
  run.latency_us = {wrk_microseconds(output, "Latency"), wrk_microseconds(output, " 50%"),
                    wrk_microseconds(output, " 90%"), wrk_microseconds(output, " 99%"),
                    wrk_microseconds(output, R"(Latency\s+\d\S*\s+\S+)")};
  return run;
}

std::optional<tuning::Run> from_known_tool(const std::string& output) {
  try {
    return from_our_generator(Json::parse(first_match(output, R"(^(\{.*"total_requests".*\})\r?$)")));
  } catch (const Json::exception&) {
    return from_wrk(output);
  }
}

struct Quantity {
  double number = 0;
  std::string unit;
};

// A tool may print its progress in the words of its summary, so the last match counts.
std::optional<Quantity> select_quantity(const std::string& output, const std::string& field,
                                        const std::string& selector) {
  const std::string text =
      selector.starts_with('/')
          ? select_value(first_match(output, R"((?s)^([{\[].*[}\]]))"), selector).value_or("")
          : last_match(output, selector);
  if (text.empty()) return std::nullopt;
  Quantity quantity;
  if (!RE2::FullMatch(text, R"(\s*(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?\s*\pL*\s*)") ||
      !RE2::FullMatch(absl::StrReplaceAll(text, {{",", ""}}), R"(\s*(.*[\d.])\s*(\pL*)\s*)", &quantity.number,
                      &quantity.unit) ||
      quantity.number > 1e15) {
    throw CannotMeasure("[load]",
                        fmt::format("'{}' selects '{}', which is not a number", field, last_words(text)),
                        "Mend its selector.");
  }
  return quantity;
}

Quantity require_quantity(const std::string& output, const std::string& field, const std::string& selector) {
  if (const std::optional<Quantity> quantity = select_quantity(output, field, selector)) return *quantity;
  throw Error("[load]",
              fmt::format("'{}' is missing from what the load printed: {}", field, last_words(output)),
              fmt::format("See that its selector, {}, fits the output.", selector));
}

double without_unit(const Quantity& quantity, const char* field) {
  if (quantity.unit.empty()) return quantity.number;
  throw CannotMeasure("[load]", fmt::format("'{}' selects a number in '{}'", field, quantity.unit),
                      "Select a plain number.");
}

void select_latencies(const std::string& output, const LoadPlan& load, tuning::Latency& latency) {
  using tuning::Latency;
  static const std::map<std::string, std::optional<double> Latency::*> kParts = {{"mean", &Latency::mean},
                                                                                 {"p50", &Latency::p50},
                                                                                 {"p90", &Latency::p90},
                                                                                 {"p99", &Latency::p99},
                                                                                 {"max", &Latency::max}};
  for (const auto& [name, selector] : load.latencies) {
    const Quantity quantity = require_quantity(output, "latencies." + name, selector);
    const std::optional<double> scale =
        microseconds_per(quantity.unit.empty() ? load.latency_unit : quantity.unit);
    if (!scale) {
      throw CannotMeasure("[load]", fmt::format("the unit of 'latencies.{}' is not known", name),
                          R"(Select only the number, and give 'latencies.unit': "ns", "us", "ms" or "s".)");
    }
    latency.*kParts.at(name) = quantity.number * *scale;
  }
}

}  // namespace

tuning::Run read_load_report(const std::string& output, const LoadPlan& load, double seconds) {
  const std::optional<tuning::Run> known = from_known_tool(output);
  if (!known && load.requests.empty() && load.rate.empty()) {
    throw Error(quote_command(load.command), "printed no result: " + last_words(output),
                "For a tool other than wrk and flamewright-load --json, give 'requests' in [load].");
  }
  tuning::Run run =
      known.value_or(tuning::Run{.load_tool = std::filesystem::path(load.command[0]).filename()});
  if (!load.requests.empty()) {
    run.requests =
        std::llround(without_unit(require_quantity(output, "requests", load.requests), "requests"));
    if (!known) run.requests_per_second = static_cast<double>(run.requests) / seconds;
  }
  if (!load.rate.empty())
    run.requests_per_second = without_unit(require_quantity(output, "rate", load.rate), "rate");
  // Many tools mention errors only when there are some, so no match is no fault.
  if (const auto errors = load.errors.empty() ? std::nullopt : select_quantity(output, "errors", load.errors))
    run.errors = std::llround(without_unit(*errors, "errors"));
  select_latencies(output, load, run.latency_us);
  if (run.requests_per_second <= 0 || (run.requests <= 0 && (known || !load.requests.empty())))
    throw Error("load", "no request was answered in time");
  return run;
}

}  // namespace flamewright::lab
