#include "collector/cli/record_on_request.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/formats/save.hpp"
#include "collector/capture/session.hpp"

namespace flamewright {

void record_on_request(const Targets& targets, const CaptureOptions& options) {
  const AsRoot root;
  Session session(targets, options);
  const int requests = STDIN_FILENO;
  for (;;) {
    session.wait(std::span(&requests, 1), kNanosPerSecond);
    session.poll();
    pollfd input{requests, POLLIN};
    if (::poll(&input, 1, 0) <= 0) continue;
    char request = 0;
    if (::read(requests, &request, 1) != 1) return;
    if (request != '\n') continue;
    StringSink profile;
    save_profile(session.cut().build(), "pprof", profile);
    write_file("-", fmt::format("{}\n{}", profile.text.size(), profile.text));
  }
}

}  // namespace flamewright
