#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/json/v8_profile.hpp"

namespace flamewright {

bool sniff_cpuprofile(std::string_view head) {
  const auto has = [&](std::string_view key) { return json::mentions_key(head, key); };
  if (has("traceEvents") || has("selfSize")) return false;
  return (has("nodes") && has("callFrame")) || (has("head") && has("functionName")) || has("timeDeltas") ||
         (has("startTime") && has("samples"));
}

void read_cpuprofile(Reading& reading) {
  constexpr std::string_view kFormat = ".cpuprofile";
  json::read_document(reading, kFormat, [&](json::Value root) {
    // The debugging protocol's reply wraps the profile.
    for (const char* wrapper : {"result", "profile"}) root = root.find(wrapper).value_or(root);
    if (!root.find("head") && !json::member<json::Array>(root, "nodes"))
      throw json::invalid(kFormat, "a member that it needs is missing");
    json::V8Profile profile(reading, kFormat, false);
    profile.add(root, root);
    profile.add_rows(ThreadId::none);
    reading.builder.metadata().duration = profile.duration() * json::V8Profile::kNanosPerMicrosecond;
  });
}

}  // namespace flamewright
