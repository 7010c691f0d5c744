// usage: sessions [REQUESTS]
// A table of sessions in the standard containers, which makes about five allocations for each request and
// leaks 1,000 bytes in every tenth.

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "workload.h"

namespace {

struct alignas(64) Session {
  std::string user;
  std::vector<long> visits;
};

}  // namespace

FRAME void audits() {
  auto* const entry = new std::array<char, 1000>;
  __asm__ volatile("" : : "r"(entry) : "memory");
}

FRAME void serves(std::map<std::string, std::unique_ptr<Session>>& sessions, long request) {
  const std::string key = "session-of-user-" + std::to_string(request * 7919 % 50'021);
  auto session = std::make_unique<Session>(Session{key + "@example.org", {}});
  for (long visit = 0; visit < 2; ++visit) session->visits.push_back(request);
  sessions[key] = std::move(session);
  if (request % 10 == 0) audits();
}

int main(int argc, char** argv) {
  const long start = nanos_of(CLOCK_MONOTONIC);
  {
    std::map<std::string, std::unique_ptr<Session>> sessions;
    for (long request = argument(argc, argv, 1, 600'000); request > 0; --request) serves(sessions, request);
  }
  dprintf(STDOUT_FILENO, "took %ld\n", nanos_of(CLOCK_MONOTONIC) - start);
}
