#include "target-server/system/socket.hpp"

#include <linux/filter.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace flamewright::target {
namespace {

constexpr int kListenBacklog = 65535;  // the kernel lowers it to net.core.somaxconn

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  checked(setsockopt(socket.number(), level, option, &on, sizeof on), "set a socket option");
}

Descriptor bound_socket(const Address& address, bool shared) {
  Descriptor socket = open_stream(address);
  checked(socket.number(), "open a socket");
  switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
  if (shared) switch_on(socket, SOL_SOCKET, SO_REUSEPORT);
  if (bind(socket.number(), address.raw(), address.size) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw std::runtime_error("cannot listen on " + address.text() + ": " + reason +
                             "\nChoose another --host or --port; --port 0 takes a free one.");
  }
  return socket;
}

}  // namespace

std::string Address::text() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(raw(), size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string name = host.data();
  return (storage.ss_family == AF_INET6 ? "[" + name + "]" : name) + ":" + port.data();
}

std::vector<Address> resolve_host(const std::string& host, int port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
    throw std::runtime_error("cannot find the host '" + host + "': " + gai_strerror(error));
  }
  std::vector<Address> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Address& address = addresses.emplace_back();
    address.size = entry->ai_addrlen;
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  return addresses;
}

Address local_address(const Descriptor& socket) {
  Address address;
  checked(getsockname(socket.number(), reinterpret_cast<sockaddr*>(&address.storage), &address.size),
          "read a socket's address");
  return address;
}

Descriptor open_stream(const Address& address) {
  Descriptor stream(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (stream.valid()) switch_on(stream, IPPROTO_TCP, TCP_NODELAY);  // accepted sockets inherit it
  return stream;
}

std::vector<Descriptor> open_listeners(Address address, std::size_t count) {
  // SO_REUSEPORT alone would join another server on the port, and quietly take half of its connections.
  const Descriptor claim = bound_socket(address, false);
  address = local_address(claim);
  std::vector<Descriptor> listeners;
  while (listeners.size() < count) {
    listeners.push_back(bound_socket(address, true));
    checked(listen(listeners.back().number(), kListenBacklog), "listen");
  }
  return listeners;
}

void steer_by_cpu(const Descriptor& first_listener, std::span<const int> cpus) {
  std::vector<sock_filter> code = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<unsigned>(SKF_AD_OFF + SKF_AD_CPU))};
  for (unsigned index = 0; index < cpus.size(); ++index) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(cpus[index]), 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, index));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, ~0U));  // no such listener: the kernel falls back on its hash
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  checked(setsockopt(first_listener.number(), SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program),
          "attach the program that steers connections");
}

}  // namespace flamewright::target
