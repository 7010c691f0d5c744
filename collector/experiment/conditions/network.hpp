#pragma once

#include <functional>
#include <string>

#include "analyzer/base/unique_fd.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// A network namespace, or by default the machine's own. It has no name, so the kernel removes it, with its
// devices and rules, as soon as this object and the processes in it are gone, however they go.
class NetworkSpace {
 public:
  static NetworkSpace make();

  // For a child before exec. Returns 0 or an errno.
  int enter() const;
  // Runs `work` inside, on another thread, and passes on what it throws.
  void visit(const std::function<void()>& work) const;
  // As run_tool().
  std::string run(const Strings& command) const;
  std::string path() const;

 private:
  UniqueFd handle_;
};

// The network between the load generator and the server, with the net.* conditions applied on the server's
// side.
class Network {
 public:
  // Throws Unavailable.
  Network(const std::string& kind, std::string host, const Knobs& knobs);

  const NetworkSpace& server_side() const { return server_; }
  const NetworkSpace& client_side() const { return paired_ ? client_ : server_; }
  const std::string& host() const { return host_; }

  // Returns `port`, or any free one for 0. Throws Error when something listens there.
  int claim_port(int port) const;
  bool tracks_connections() const;

 private:
  void join_with_veth();
  void apply(const Knobs& knobs);
  void open_packet_socket();
  void set_queue_masks(const std::string& file,
                       const std::function<std::vector<int>(int)>& cpus_of_queue) const;

  NetworkSpace server_, client_;
  bool paired_ = false;
  std::string host_;
  std::string device_ = "lo";
  UniqueFd packet_socket_;
};

}  // namespace flamewright::lab
