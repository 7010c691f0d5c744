#pragma once

#include <sys/socket.h>

#include <span>
#include <string>
#include <vector>

#include "target-server/system/descriptor.hpp"

namespace flamewright::target {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // "127.0.0.1:8080" or "[::1]:8080"
  std::string text() const;
};

// At least one address, or throws.
std::vector<Address> resolve_host(const std::string& host, int port);

Address local_address(const Descriptor& socket);

// Non-blocking, without Nagle's delay. Not valid, with errno set, when there is none to be had.
Descriptor open_stream(const Address& address);

// `count` sockets that share one address through SO_REUSEPORT. Throws if anything else listens there.
std::vector<Descriptor> open_listeners(Address address, std::size_t count);

// Makes the kernel give a connection that arrives on cpus[i] to the i-th of the listeners.
void steer_by_cpu(const Descriptor& first_listener, std::span<const int> cpus);

}  // namespace flamewright::target
