#include "collector/experiment/conditions/network.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sched.h>
#include <sys/mount.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <future>

#include "analyzer/base/invoking_user.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

// From the range set aside for benchmarks.
constexpr const char* kServerAddress = "198.18.0.1";
constexpr const char* kClientAddress = "198.18.0.2";

// A stateful firewall that turns nobody away.
constexpr const char* kConntrackRules = R"(table inet firewall {
  chain input { type filter hook input priority filter; ct state established,related accept; }
  chain output { type filter hook output priority filter; ct state established,related accept; }
})";

// What a container host has for a published port. The lab's own traffic matches none of it.
constexpr const char* kNatRules = R"(table ip containers {
  chain prerouting { type nat hook prerouting priority dstnat; tcp dport 1 dnat to 198.19.0.2; }
  chain output { type nat hook output priority -100; tcp dport 1 dnat to 198.19.0.2; }
  chain postrouting { type nat hook postrouting priority srcnat; ip saddr 198.19.0.0/16 masquerade; }
})";

// As sysfs takes it: words of 32 bits, the highest first.
std::string cpu_mask(const std::vector<int>& cpus) {
  std::vector<std::uint32_t> words(cpus.empty() ? 1 : std::ranges::max(cpus) / 32 + 1);
  for (const int cpu : cpus) words[words.size() - 1 - cpu / 32] |= 1U << cpu % 32;
  return fmt::format("{:x}", fmt::join(words, ","));
}

// /sys shows the devices of the namespace that mounted it. This mount is attached nowhere.
UniqueFd mount_private_sysfs() {
  const UniqueFd context(::fsopen("sysfs", FSOPEN_CLOEXEC));
  const bool made = context && ::fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0;
  UniqueFd mounted(made ? ::fsmount(context.get(), FSMOUNT_CLOEXEC, 0) : -1);
  if (!mounted) throw system_error(errno, {}, "cannot mount the namespace's sysfs");
  return mounted;
}

}  // namespace

NetworkSpace NetworkSpace::make() {
  NetworkSpace space;
  std::async(std::launch::async, [&] {
    if (::unshare(CLONE_NEWNET) == 0)
      space.handle_.reset(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
    if (!space.handle_)
      throw system_error(errno, {}, "cannot make a network namespace", "Run this plan with sudo.");
  }).get();
  space.run({"ip", "link", "set", "lo", "up"});
  return space;
}

int NetworkSpace::enter() const {
  const AsRoot root;
  return handle_ && ::setns(handle_.get(), CLONE_NEWNET) != 0 ? errno : 0;
}

void NetworkSpace::visit(const std::function<void()>& work) const {
  std::async(std::launch::async, [&] {
    if (const int failure = enter()) throw system_error(failure, {}, "cannot enter the network namespace");
    work();
  }).get();
}

std::string NetworkSpace::run(const Strings& command) const {
  return run_tool(command, {.prepare = [this] { return enter(); }});
}

std::string NetworkSpace::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), handle_.get()); }

Network::Network(const std::string& kind, std::string host, const Knobs& knobs) : host_(std::move(host)) {
  if (kind == "host") return;
  const AsRoot root;
  if_set({{"network", {kind}}}, "network", [&](const std::string&) {
    server_ = NetworkSpace::make();
    if (kind == "veth") join_with_veth();
  });
  apply(knobs);
}

void Network::join_with_veth() {
  client_ = NetworkSpace::make();
  paired_ = true;
  host_ = kServerAddress;
  device_ = "server";
  const std::string queues = std::to_string(cpus_of(0).size());
  server_.run({"ip", "link", "add", "server", "numtxqueues", queues, "numrxqueues", queues, "type", "veth",
               "peer", "name", "client", "numtxqueues", queues, "numrxqueues", queues, "netns",
               client_.path()});
  server_.run({"ip", "address", "add", host_ + "/30", "dev", "server"});
  client_.run({"ip", "address", "add", std::string(kClientAddress) + "/30", "dev", "client"});
  server_.run({"ip", "link", "set", "server", "up"});
  client_.run({"ip", "link", "set", "client", "up"});
}

void Network::apply(const Knobs& knobs) {
  if_true(knobs, "net.conntrack", [&] { server_.run({"nft", kConntrackRules}); });
  if_true(knobs, "net.nat", [&] { server_.run({"nft", kNatRules}); });
  if_true(knobs, "net.packet_socket", [&] { server_.visit([&] { open_packet_socket(); }); });
  if_set(knobs, "net.qdisc", [&](const std::string& value) {
    server_.run(split_words(fmt::format("tc qdisc replace dev {} root {}", device_, value)));
  });
  if_set(knobs, "net.congestion_control", [&](const std::string& value) {
    server_.visit([&] {
      const std::string allowed = read_kernel_file("/proc/sys/net/ipv4/tcp_allowed_congestion_control");
      if (std::ranges::count(split_words(allowed), value) == 0) {
        throw Error({}, fmt::format("a namespace on this machine may use only: {}", allowed));
      }
      write_kernel_file("/proc/sys/net/ipv4/tcp_congestion_control", value);
    });
  });
  if_set(knobs, "net.gro", [&](const std::string& value) {
    server_.run({"ethtool", "-K", device_, "gro", value == "true" ? "on" : "off"});
    // veth passes packets through GRO only from a peer that does not offload segmentation.
    if (paired_) client_.run({"ethtool", "-K", "client", "tso", "off"});
  });
  if_set(knobs, "net.rps", [&](const std::string& value) {
    set_queue_masks("rx-{}/rps_cpus", [&](int) { return cpus_named(value); });
  });
  if_true(knobs, "net.xps", [&] {
    if (!paired_) throw Error({}, "loopback has one queue", R"(Use network = "veth".)");
    set_queue_masks("tx-{}/xps_cpus", [](int queue) { return std::vector{cpus_of(0)[queue]}; });
  });
}

// As a DHCP client keeps one: it sees every packet, and its filter drops ours.
void Network::open_packet_socket() {
  packet_socket_.reset(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
  std::array<sock_filter, 1> drop_all = {{BPF_STMT(BPF_RET | BPF_K, 0)}};
  const sock_fprog filter{drop_all.size(), drop_all.data()};
  const sockaddr_ll everything{.sll_family = AF_PACKET,
                               .sll_protocol = htons(ETH_P_ALL),
                               .sll_ifindex = static_cast<int>(::if_nametoindex(device_.c_str()))};
  if (!packet_socket_ ||
      ::setsockopt(packet_socket_.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) != 0 ||
      ::bind(packet_socket_.get(), reinterpret_cast<const sockaddr*>(&everything), sizeof everything) != 0) {
    throw system_error(errno, {}, "cannot open a packet socket");
  }
}

void Network::set_queue_masks(const std::string& file,
                              const std::function<std::vector<int>(int)>& cpus_of_queue) const {
  server_.visit([&] {
    const UniqueFd sysfs = mount_private_sysfs();
    for (int queue = 0; queue < (paired_ ? std::ssize(cpus_of(0)) : 1); ++queue) {
      write_kernel_file(fmt::format("/proc/self/fd/{}/class/net/{}/queues/{}", sysfs.get(), device_,
                                    fmt::format(fmt::runtime(file), queue)),
                        cpu_mask(cpus_of_queue(queue)));
    }
  });
}

int Network::claim_port(int port) const {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  server_.visit([&] {
    const UniqueFd probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    socklen_t size = sizeof address;
    if (::bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) {
      const int code = errno;
      throw system_error(
          code, fmt::format("port {}", port), "cannot be used",
          "Stop what listens there, or choose another: 'tune' measures only a server that it starts.");
    }
    ::getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
  });
  return ntohs(address.sin_port);
}

bool Network::tracks_connections() const {
  std::string count;
  server_.visit([&] { count = read_kernel_file("/proc/sys/net/netfilter/nf_conntrack_count"); });
  return !count.empty() && count != "0";
}

}  // namespace flamewright::lab
