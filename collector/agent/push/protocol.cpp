#include "collector/agent/push/protocol.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>

#include "analyzer/base/json.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "collector/agent/labels.hpp"

namespace flamewright {
namespace {

Labels series_labels(const Profile& profile, const Series& series) {
  Labels labels;
  for (const auto& [name, value] : series.labels) labels[name] = valid_utf8(value);
  for (const auto& [name, value] : profile.metadata().labels) labels[name] = valid_utf8(value);
  if (const auto service = labels.extract("service")) labels.try_emplace("service_name", service.mapped());
  const std::string& metric = profile.metric(profile.default_metric()).name;
  labels["__name__"] = metric == "cpu" ? "process_cpu" : metric;
  return labels;
}

// push.v1.PushRequest, as a unary call of the Connect protocol.
std::string pyroscope_request(const Profile& profile, std::span<const Series> all_series) {
  enum Field : std::uint8_t {
    kSeries = 1,
    kLabels = 1,
    kSamples = 2,
    kName = 1,
    kValue = 2,
    kRawProfile = 1
  };
  std::string body;
  protozero::pbf_writer request(body);
  for (const Series& one : all_series) {
    protozero::pbf_writer series(request, kSeries);
    for (const auto& [name, value] : series_labels(profile, one)) {
      protozero::pbf_writer label(series, kLabels);
      label.add_string(kName, name);
      label.add_string(kValue, value);
    }
    protozero::pbf_writer(series, kSamples).add_bytes(kRawProfile, one.pprof);
  }
  return body;
}

// parca.profilestore.v1alpha1.WriteRawRequest, for Parca's HTTP gateway.
std::string parca_request(const Profile& profile, std::span<const Series> all_series) {
  Json request{{"series", Json::array()}, {"normalized", true}};
  for (const Series& one : all_series) {
    Labels labels = series_labels(profile, one);
    // Parca lists its agents by this one.
    if (labels.contains("host")) labels.try_emplace("node", labels["host"]);
    Json& series = request["series"].emplace_back();
    for (const auto& [name, value] : labels) {
      series["labels"]["labels"].push_back({{"name", name}, {"value", value}});
    }
    series["samples"][0]["raw_profile"] = absl::Base64Escape(one.pprof);
  }
  return request.dump();
}

constexpr PushProtocol kPyroscope{.name = "Pyroscope",
                                  .route = "/push.v1.PusherService/Push",
                                  .content_type = "application/proto",
                                  .most_age = 3600 * kNanosPerSecond,
                                  .keeps_sample_labels = true,
                                  .request = pyroscope_request};
constexpr PushProtocol kParca{.name = "Parca",
                              .route = "/api/profiles/writeraw",
                              .content_type = "application/json",
                              .request = parca_request};

// Parca answers a route that it does not know with its web page, and status 200.
bool is_web_page(const HttpReply& reply) { return reply.content_type.starts_with("text/html"); }

// Pyroscope answers 400 to a profile over its limits, as it does to a malformed one.
bool tells_of_size(const HttpReply& reply) {
  constexpr std::array kSigns{"size exceeds limit", "exceeds the size limit",
                              "exceeds the samples count limit"};
  return std::ranges::any_of(kSigns,
                             [&](const char* sign) { return reply.body.find(sign) != std::string::npos; });
}

}  // namespace

std::string PushProtocol::url_for(std::string url) const {
  while (url.ends_with('/')) url.pop_back();
  return url.ends_with(route) ? url : url.append(route);
}

const PushProtocol& protocol_for(const PushSettings& settings) {
  const bool parca =
      settings.server ? settings.server == PushServer::parca : settings.url.ends_with(kParca.route);
  return parca ? kParca : kPyroscope;
}

PushVerdict verdict_of(const HttpReply& reply) {
  if (reply.status / 100 == 2 && !is_web_page(reply)) return PushVerdict::accepted;
  if (reply.status == 413 || (reply.status == 400 && tells_of_size(reply))) return PushVerdict::too_large;
  // Go's server and nginx also answer 400 to plain HTTP on a port that expects TLS.
  const bool about_profile = reply.status == 400 || reply.status == 409 || reply.status == 422;
  const bool wants_tls = reply.body.find("HTTPS") != std::string::npos;
  return about_profile && !wants_tls ? PushVerdict::refused : PushVerdict::try_again;
}

Problem problem_of(const HttpReply& reply) {
  Problem problem{.what = fmt::format("the server answered {}", reply.status)};
  if (is_web_page(reply)) {
    problem.what += " with a web page";
  } else if (!reply.body.empty()) {
    problem.what +=
        ": " + elide(printable(reply.body.substr(0, reply.body.find_last_not_of("\r\n") + 1)), 500);
  }
  if (reply.status == 401 || reply.status == 403) {
    problem.remedy = fmt::format("Check the token, {} and {}.", Setting::push_user, Setting::push_tenant);
  } else if (reply.status < 400 || reply.status == 404 || reply.status == 405 || reply.status == 415) {
    problem.remedy = fmt::format("Check {} and {}.", Setting::push_url, Setting::push_server);
  }
  return problem;
}

}  // namespace flamewright
