#include "target-server/load/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "target-server/http/json_writer.hpp"

namespace flamewright::target {
namespace {

constexpr double kSaturatedShare = 0.9;

double ratio(double amount, double per) { return per > 0 ? amount / per : 0; }

std::array<std::pair<const char*, double>, 6> latencies_us(const Histogram& latency) {
  const auto at = [&](double percent) { return static_cast<double>(latency.percentile(percent)) / 1e3; };
  return {{{"mean", latency.mean() / 1e3},
           {"p50", at(50)},
           {"p90", at(90)},
           {"p99", at(99)},
           {"p999", at(99.9)},
           {"max", at(100)}}};
}

std::array<std::pair<const char*, std::uint64_t>, 5> errors_by_kind(const Tally& tally) {
  return {{{"connect", tally.connect_errors},
           {"socket", tally.socket_errors},
           {"timeout", tally.timeouts},
           {"status", tally.bad_statuses},
           {"malformed", tally.malformed}}};
}

}  // namespace

void Tally::merge(const Tally& other) {
  for (const auto count :
       {&Tally::requests, &Tally::total_requests, &Tally::unsent, &Tally::connect_errors,
        &Tally::socket_errors, &Tally::timeouts, &Tally::bad_statuses, &Tally::malformed}) {
    this->*count += other.*count;
  }
  latency.merge(other.latency);
  seconds = std::max(seconds, other.seconds);
  cpu_seconds += other.cpu_seconds;
  busiest_thread = std::max(busiest_thread, other.busiest_thread);
}

std::string tally_as_json(const Tally& tally, const LoadSettings& settings) {
  std::string text;
  http::JsonWriter json(text);
  json.number("version", 1).text("url", settings.url).text("backend", settings.backend);
  json.number("connections", settings.connections).number("threads", settings.threads);
  json.number("pipeline", settings.pipeline).number("rate", settings.rate).number("seconds", tally.seconds);
  json.number("requests", tally.requests).number("requests_per_second", ratio(tally.requests, tally.seconds));
  json.number("total_requests", tally.total_requests).number("unsent", tally.unsent).open("errors");
  json.number("total", tally.errors());
  for (const auto& [kind, count] : errors_by_kind(tally)) json.number(kind, count);
  json.close().open("latency_us");
  for (const auto& [name, value] : latencies_us(tally.latency)) json.number(name, value);
  json.close()
      .number("cpu_seconds", tally.cpu_seconds)
      .number("busiest_thread", tally.busiest_thread)
      .close();
  return text + '\n';
}

std::string tally_as_text(const Tally& tally, const LoadSettings& settings) {
  std::string text =
      fmt::format("{}: {} connections, {}\n", settings.url, settings.connections,
                  settings.rate > 0 ? fmt::format("{} a second", settings.rate) : "closed loop");
  text += fmt::format("  requests  {:.0f} a second ({} in {:.2f} s)\n  latency ",
                      ratio(tally.requests, tally.seconds), tally.requests, tally.seconds);
  for (const auto& [name, value] : latencies_us(tally.latency)) {
    text += value < 1000 ? fmt::format("  {} {:.0f} µs", name, value)
                         : fmt::format("  {} {:.2f} ms", name, value / 1e3);
  }
  text += fmt::format("\n  errors    {}", tally.errors());
  for (const auto& [kind, count] : errors_by_kind(tally)) {
    if (count > 0) text += fmt::format("  {} {}", kind, count);
  }
  return text + fmt::format("\n  own CPU   {:.1f} µs a request; the busiest thread ran {:.0f}% of the time\n",
                            ratio(tally.cpu_seconds * 1e6, tally.total_requests), tally.busiest_thread * 100);
}

std::vector<std::string> doubts_about(const Tally& tally) {
  std::vector<std::string> doubts;
  if (tally.busiest_thread > kSaturatedShare) {
    doubts.emplace_back("the load generator is saturated, so it may be what was measured; add --threads");
  }
  if (tally.unsent > tally.requests / 100) {
    doubts.push_back(
        fmt::format("{} requests fell due but were never sent; their latency counts up to the end "
                    "of the run. Lower --rate, or add --connections",
                    tally.unsent));
  }
  return doubts;
}

}  // namespace flamewright::target
