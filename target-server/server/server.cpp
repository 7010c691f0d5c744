#include "target-server/server/server.hpp"

#include <cstdio>
#include <iterator>
#include <stdexcept>

#include "target-server/http/json_writer.hpp"
#include "target-server/system/socket.hpp"

namespace flamewright::target {
namespace {

constexpr auto kShutdownGrace = std::chrono::seconds(5);

// Fills in what was left to the machine, and refuses what contradicts itself.
ServerSettings completed(ServerSettings settings, std::int64_t cpus) {
  if (settings.loops == 0) settings.loops = cpus;
  if (settings.instances == 0) settings.instances = settings.loops;
  settings.pin |= settings.steer;
  if (settings.steer && (settings.loops > cpus || settings.instances != settings.loops)) {
    throw std::runtime_error("--steer needs one instance for each loop, and no more loops than the " +
                             std::to_string(cpus) + " usable CPUs");
  }
  if (settings.backend == "io_uring" && settings.io == "read-write") {
    throw std::runtime_error("--io read-write needs --backend epoll");
  }
  if (settings.idle_timeout.count() == 0) throw std::runtime_error("--idle-timeout must be above 0");
  return settings;
}

}  // namespace

Server::Server(ServerSettings settings) : settings_(completed(std::move(settings), std::ssize(cpus_))) {
  site_.max_header_bytes = settings_.max_header_bytes;
  site_.max_body_bytes = settings_.max_body_bytes;
  site_.stats = [this] { return stats(); };
  for (const auto& [name, threads] : settings_.pools) {
    if (threads > 0) site_.pools.push_back(std::make_unique<WorkerPool>(name, threads));
  }
  make_loops();
  make_handlers();
  try {
    start_loops();
  } catch (...) {
    stop_loops();
    throw;
  }
}

Server::~Server() { stop_loops(); }

void Server::make_loops() {
  const LoopOptions options{.read_write = settings_.io == "read-write",
                            .busy_poll_us = static_cast<unsigned>(settings_.busy_poll_us),
                            .timeout = settings_.idle_timeout,
                            .grace = kShutdownGrace};
  while (std::ssize(loops_) < settings_.loops) {
    loops_.push_back(settings_.backend == "epoll" ? make_epoll_loop(options) : make_uring_loop(options));
  }
  if (loops_[0]->busy_poll_us() != options.busy_poll_us) {
    std::fputs("flamewright-server: warning: --busy-poll needs Linux 6.9; set net.core.busy_poll instead\n",
               stderr);
  }
}

void Server::make_handlers() {
  const Address address = resolve_host(settings_.host, static_cast<int>(settings_.port)).front();
  std::vector<Descriptor> listeners = open_listeners(address, settings_.instances);
  address_ = local_address(listeners[0]).text();
  if (settings_.steer) steer_by_cpu(listeners[0], std::span(cpus_).first(loops_.size()));
  for (Descriptor& listener : listeners) {
    Loop& loop = *loops_[handlers_.size() % loops_.size()];
    Handler& handler = *handlers_.emplace_back(std::make_unique<Handler>(site_, loop));
    loop.listen(std::move(listener), [&handler](Token token) { return handler.open_session(token); });
  }
}

void Server::start_loops() {
  for (std::size_t index = 0; index < loops_.size(); ++index) {
    // All under one name, so that their stacks merge, and compare between runs with more or fewer loops.
    threads_.emplace_back("loop", [this, index] {
      if (settings_.pin) pin_this_thread(cpus_[index % cpus_.size()]);
      loops_[index]->run();
    });
  }
}

void Server::stop_loops() {
  site_.stopping = true;
  for (const auto& loop : loops_) loop->stop();
  threads_.clear();
}

std::string Server::stats() const {
  const auto total = [this](Counter Handler::* counter) {
    std::int64_t sum = 0;
    for (const auto& handler : handlers_) sum += (*handler.*counter).get();
    return sum;
  };
  std::uint64_t accept_failures = 0;
  for (const auto& loop : loops_) accept_failures += loop->accept_failures();

  std::string text;
  http::JsonWriter json(text);
  json.number("version", 1)
      .number("requests", total(&Handler::requests))
      .number("errors", total(&Handler::errors));
  json.open("connections")
      .number("accepted", total(&Handler::accepted))
      .number("open", total(&Handler::open));
  json.number("accept_failures", accept_failures).close();
  json.open("requests_by_instance");
  for (std::size_t index = 0; index < handlers_.size(); ++index) {
    json.number(std::to_string(index), handlers_[index]->requests.get());
  }
  json.close().open("pools");
  for (const auto& pool : site_.pools) {
    const WorkerPool::Totals totals = pool->totals();
    json.open(pool->name()).number("threads", pool->size()).number("jobs", totals.jobs);
    json.number("blocked_seconds", std::chrono::duration<double>(totals.blocked).count());
    json.number("queued", totals.queued).close();
  }
  json.close().open("settings").number("loops", loops_.size()).number("instances", handlers_.size());
  json.text("backend", settings_.backend).text("io", settings_.io).text("build", request_path_build());
  json.truth("pin", settings_.pin).truth("steer", settings_.steer).list("cpus", cpus_);
  json.number("busy_poll_us", loops_[0]->busy_poll_us())
      .number("idle_timeout_ms", settings_.idle_timeout.count());
  json.number("max_header_bytes", site_.max_header_bytes).number("max_body_bytes", site_.max_body_bytes);
  json.close().close();
  return text + '\n';
}

}  // namespace flamewright::target
