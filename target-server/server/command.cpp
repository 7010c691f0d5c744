#include "target-server/server/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "target-server/server/server.hpp"
#include "target-server/system/flags.hpp"

namespace flamewright::target {
namespace {

constexpr const char* kServerFooter =
    R"(Routes: /json /plaintext /cpu?steps=20000 /block?ms=5&pool=default /echo /stats

Examples:
  flamewright-server --port 8080
  flamewright-server --port 0 --backend io_uring --steer
  flamewright-server --pool 20 --pool reports=2)";

void add_pool(ServerSettings& settings, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string name = equals == std::string::npos ? "default" : text.substr(0, equals);
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    throw std::runtime_error(fmt::format("'{}' is not a name of small letters, digits, - and _", name));
  }
  settings.pools[name] = integer_between(text.substr(equals + 1), 0, 10'000);
}

void declare_server_flags(Flags& flags, ServerSettings& settings) {
  flags.add("--host", "ADDRESS", "Address to listen on (default: 127.0.0.1)",
            [&](const std::string& text) { settings.host = text; });
  flags.integer("--port", "Port to listen on; 0 takes a free one", settings.port, 0, 65535);
  flags.integer("--loops", "Event loops, each a thread; 0 is one for each CPU", settings.loops, 0, 1024);
  flags.integer("--instances", "Handlers, each with a socket, dealt out to the loops; 0 is one for each loop",
                settings.instances, 0, 1024);
  flags.choice("--backend", "How loops wait", settings.backend, {"epoll", "io_uring"});
  flags.choice("--io", "System calls that move bytes under epoll", settings.io, {"recv-send", "read-write"});
  flags.toggle("--pin", "Pin each loop to a CPU", settings.pin);
  flags.toggle("--steer", "Pin, and give each connection to the loop on the CPU where it arrives",
               settings.steer);
  flags.integer("--busy-poll", "Microseconds to poll the network device before sleeping",
                settings.busy_poll_us, 0, 1'000'000);
  flags.choice("--build", "Optimisation of the request path", settings.build,
               {"default", "O0", "O3", "native"});
  flags.add("--pool", "[NAME=]THREADS", "A worker pool for /block; may be repeated (default: default=4)",
            [&](const std::string& text) { add_pool(settings, text); });
  flags.duration("--idle-timeout", "Close a connection that makes no progress for this long",
                 settings.idle_timeout);
  flags.integer("--max-header-bytes", "Longest request head", settings.max_header_bytes, 64, 65536);
  flags.integer("--max-body-bytes", "Longest request body", settings.max_body_bytes, 0, 1 << 30);
}

// Becomes the sibling program that holds another build of the request path.
void switch_build(std::string build, char** argv) {
  const std::string stem =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "flamewright-server-";
  if (build == "native" && !std::filesystem::exists(stem + build)) {
    fmt::print(stderr,
               "flamewright-server: warning: the native build exists only in a build tree; using O3\n");
    build = "O3";
  }
  checked(execv((stem + build).c_str(), argv), ("run " + stem + build).c_str());
}

void serve_until_stopped(const ServerSettings& settings) {
  raise_descriptor_limit();
  block_stop_signals();
  const Server server(settings);
  fmt::print("listening on http://{}\n", server.address());
  std::fflush(stdout);
  while (!wait_for_stop_signal(std::chrono::hours(1))) {
  }
}

}  // namespace

int run_server_command(int argc, char** argv) {
  ServerSettings settings;
  Flags flags("flamewright-server", "An HTTP server to profile and tune", kServerFooter);
  declare_server_flags(flags, settings);
  return flags.run(argc, argv, [&] {
    if (settings.build != "default" && request_path_build() == "default") switch_build(settings.build, argv);
    serve_until_stopped(settings);
  });
}

}  // namespace flamewright::target
