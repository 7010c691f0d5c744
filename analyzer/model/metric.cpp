#include "analyzer/model/metric.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; unit + 1 < kUnits.size() && std::abs(bytes) >= 1024; ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits[unit]);
}

}  // namespace

std::string format_decimal(std::int64_t value, int scale) {
  if (scale == 0) return fmt::to_string(value);
  std::string text = fmt::format("{:0{}}", value, scale + (value < 0 ? 2 : 1));
  text.insert(text.size() - static_cast<std::size_t>(scale), 1, '.');
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

double to_real(std::int64_t value, const Metric& metric) {
  return static_cast<double>(value) / std::pow(10.0, metric.scale);
}

std::string format_value(std::int64_t value, const Metric& metric) {
  if (const auto factor = nanoseconds_per(metric.unit)) {
    return format_duration(to_real(value, metric) * static_cast<double>(*factor));
  }
  if (metric.unit == kBytesUnit) return format_bytes(to_real(value, metric));
  return fmt::format("{} {}", metric.scale == 0 ? with_commas(value) : format_decimal(value, metric.scale),
                     metric.noun());
}

std::optional<std::int64_t> nanoseconds_per(std::string_view unit) {
  if (unit == kNanosecondsUnit || unit == "ns") return 1;
  if (unit == "microseconds" || unit == "us") return 1'000;
  if (unit == "milliseconds" || unit == "ms") return 1'000'000;
  if (unit == "seconds" || unit == "s") return kNanosPerSecond;
  return std::nullopt;
}

}  // namespace flamewright
