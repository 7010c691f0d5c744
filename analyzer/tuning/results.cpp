#include "analyzer/tuning/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <type_traits>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"

namespace flamewright::tuning {
namespace {

constexpr const char* kFormatName = "flamewright-tune";

// Calls field(key, member, always) for each member, so that reading and writing can't drift apart. Unless
// `always`, it is written only when it is not empty.
template <class Record, class Field>
void each_field(Record& it, Field field) {
  using Plain = std::remove_const_t<Record>;
#define FIELD(member) field(#member, it.member, true)
#define IF_ANY(member) field(#member, it.member, false)
  if constexpr (std::is_same_v<Plain, Latency>) {
    FIELD(mean), FIELD(p50), FIELD(p90), FIELD(p99), FIELD(max);
  } else if constexpr (std::is_same_v<Plain, Usage>) {
    FIELD(cores), FIELD(busiest_thread), FIELD(cpus);
  } else if constexpr (std::is_same_v<Plain, Run>) {
    FIELD(repeat), FIELD(profile), FIELD(load_tool), FIELD(requests), FIELD(errors);
    FIELD(requests_per_second), FIELD(cpu_us_per_request), FIELD(latency_us), FIELD(concurrency);
    FIELD(offered_rate), FIELD(server_requests), FIELD(workers), FIELD(service_seconds), FIELD(server);
    FIELD(load), FIELD(other_cores), FIELD(idle_share), FIELD(settings_verified), FIELD(settings_unmet);
    IF_ANY(pipeline), IF_ANY(connections), IF_ANY(seconds);
  } else if constexpr (std::is_same_v<Plain, PairSide>) {
    FIELD(requests), FIELD(errors), FIELD(requests_per_second), FIELD(cpu_us_per_request);
  } else if constexpr (std::is_same_v<Plain, Pair>) {
    FIELD(against), FIELD(interleaved), FIELD(base), FIELD(head);
  } else if constexpr (std::is_same_v<Plain, Effect>) {
    FIELD(knob), FIELD(from), FIELD(to), FIELD(change);
  } else if constexpr (std::is_same_v<Plain, Best>) {
    FIELD(step), FIELD(knobs), FIELD(won), FIELD(objective), FIELD(against), FIELD(change);
  } else if constexpr (std::is_same_v<Plain, Interval>) {
    FIELD(low), FIELD(high);
  } else if constexpr (std::is_same_v<Plain, Shift>) {
    FIELD(ratio), FIELD(interval), FIELD(significant);
  } else if constexpr (std::is_same_v<Plain, Check>) {
    FIELD(name), FIELD(status), FIELD(detail);
  } else if constexpr (std::is_same_v<Plain, Step>) {
    FIELD(position), FIELD(name), FIELD(description), FIELD(status), FIELD(reason), FIELD(knobs), FIELD(runs);
    if (it.status == "skipped") FIELD(skipped_for);
    if (!it.measured()) return;
    FIELD(requests_per_second), FIELD(requests_per_second_interval), FIELD(cpu_us_per_request);
    FIELD(cpu_us_per_request_interval), FIELD(latency_us), FIELD(errors), FIELD(bound_by), FIELD(ceiling);
    FIELD(compared_with), FIELD(throughput_change), FIELD(cpu_change), FIELD(predicted_saving);
    FIELD(checks), field("folder", it.directory, true), FIELD(flame_graph), FIELD(diff_graph);
    IF_ANY(pairs), field("pair_folder", it.pair_directory, false), IF_ANY(plain_because), IF_ANY(decision);
    IF_ANY(explanation);
  } else if constexpr (std::is_same_v<Plain, Curve>) {
    FIELD(knob), FIELD(held), FIELD(steps), FIELD(shape), FIELD(best);
  } else {
    FIELD(plan), FIELD(description), FIELD(fingerprint), FIELD(kernel), FIELD(cpus), FIELD(seconds_per_run);
    FIELD(repeats), FIELD(complete), FIELD(curves);
    IF_ANY(mode), IF_ANY(best), IF_ANY(effects), IF_ANY(trials);
  }
#undef FIELD
#undef IF_ANY
}

template <class Value>
concept Optional = requires(Value value) { value.has_value(); };
template <class Value>
concept List = std::is_same_v<Value, std::vector<typename Value::value_type>>;

template <class Value>
Json encode(const Value& value) {
  Json json;
  if constexpr (Optional<Value>) {
    if (value) json = encode(*value);
  } else if constexpr (List<Value>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
  } else if constexpr (std::is_aggregate_v<Value>) {
    each_field(value, [&](const char* key, const auto& member, bool always) {
      Json field = encode(member);
      if (always || !(field.empty() || field == Json(""))) json[key] = std::move(field);
    });
  } else {
    json = value;
  }
  return json;
}

// A field that is missing keeps its default, so that files from before it was added still open.
template <class Value>
void decode(const Json& json, Value& value) {
  if constexpr (Optional<Value>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (List<Value>) {
    for (const Json& item : json) decode(item, value.emplace_back());
  } else if constexpr (std::is_aggregate_v<Value>) {
    each_field(value, [&](const char* key, auto& member, bool /*always*/) {
      if (json.contains(key)) decode(json[key], member);
    });
  } else {
    json.get_to(value);
  }
}

std::string results_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? (std::filesystem::path(path) / kResultsFile).string()
                                                      : path;
}

}  // namespace

std::string Step::pair_profile(const char* side, std::size_t number) const {
  return fmt::format("{}/{}/run-{}.pprof", pair_directory, side, number);
}

const Step* Results::find(const std::string& name) const {
  const auto found = std::ranges::find(steps, name, &Step::name);
  return found == steps.end() ? nullptr : &*found;
}

bool is_results(const std::string& path) {
  const std::string file = results_file(path);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return false;
  std::string start(64, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with('{') && start.find(fmt::format("\"{}\"", kFormatName)) != std::string::npos;
}

std::string results_directory(const std::string& path) {
  return std::filesystem::absolute(results_file(path)).parent_path();
}

Results read_results(const std::string& path) {
  const std::string file = results_file(path);
  std::ifstream stream(file);
  if (!stream) throw system_error(errno, file, "cannot be read");
  Results results;
  try {
    const Json json = Json::parse(stream);
    if (json.at("format") != kFormatName) throw Error(file, "was not written by 'flamewright tune'");
    if (json.at("version").get<int>() > kResultsVersion) {
      throw Error(file, "was written by a later Flamewright", "Upgrade to open it.");
    }
    decode(json, results);
    decode(json.at("steps"), results.steps);
    for (const Json& stored : json.at("unmeasured")) {
      Step& step = results.steps.emplace_back();
      decode(stored, step);
      // Flamewright 0.1 stored it only as the start of the reason.
      if (step.status == "skipped" && !stored.contains("skipped_for"))
        step.skipped_for = step.reason.substr(0, step.reason.find(": "));
    }
  } catch (const Json::exception& error) {
    throw Error(file, fmt::format("is not a whole result of 'flamewright tune': {}", error.what()),
                "Run the plan again, into another directory.");
  }
  std::ranges::stable_sort(results.steps, {}, &Step::position);
  return results;
}

std::string results_as_json(const Results& results) {
  Json json = {{"format", kFormatName}, {"version", kResultsVersion}};
  json.update(encode(results));
  // Apart, so that every entry of "steps" has figures.
  json["steps"] = Json::array();
  json["unmeasured"] = Json::array();
  for (const Step& step : results.steps)
    json[step.measured() ? "steps" : "unmeasured"].push_back(encode(step));
  return to_text(json);
}

}  // namespace flamewright::tuning
