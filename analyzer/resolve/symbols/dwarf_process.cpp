#include "analyzer/resolve/symbols/dwarf_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <system_error>
#include <utility>

namespace flamewright {
namespace {

constexpr int kOutOfMemoryStatus = 3;
constexpr int kOutOfDescriptorsStatus = 4;

// Unlike glibc's, a sanitizer's allocator stays locked in a child that was forked while a thread held it.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCanFork = false;
#else
constexpr bool kCanFork = true;
#endif

// The child's reply is a protobuf message, in which each field adds to the last of the kind before it.
enum ReplyField : protozero::pbf_tag_type { kAddress = 1, kFunction, kFile, kLine, kProblem };

std::string encode_reply(const SourceLines& lines) {
  std::string bytes;
  protozero::pbf_writer reply(bytes);
  for (const SymbolizedAddress& names : lines.names) {
    reply.add_bool(kAddress, true);
    for (const SourceFrame& frame : names.frames) {
      reply.add_string(kFunction, frame.function);
      reply.add_string(kFile, frame.file);
      reply.add_uint32(kLine, frame.line);
    }
  }
  reply.add_string(kProblem, lines.problem);
  return bytes;
}

SourceLines decode_reply(const std::string& bytes) {
  SourceLines lines;
  for (protozero::pbf_reader reply(bytes); reply.next();) {
    switch (reply.tag()) {
      case kAddress:
        reply.skip();
        lines.names.emplace_back();
        break;
      case kFunction:
        lines.names.back().frames.push_back({.function = reply.get_string()});
        break;
      case kFile:
        lines.names.back().frames.back().file = reply.get_string();
        break;
      case kLine:
        lines.names.back().frames.back().line = reply.get_uint32();
        break;
      default:
        lines.problem = reply.get_string();
    }
  }
  return lines;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::string receive_all(int socket) {
  std::string bytes;
  std::array<char, 16384> block;
  for (ssize_t length = 0; (length = TEMP_FAILURE_RETRY(::read(socket, block.data(), block.size()))) > 0;)
    bytes.append(block.data(), static_cast<std::size_t>(length));
  return bytes;
}

// Returns the child's exit status. If the parent dies, the request or the reply ends the child.
int serve_parent(const DwarfSource& source, int socket) noexcept {
  // Makes this process the out-of-memory killer's first choice.
  if (const UniqueFd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)); score)
    ::dprintf(score.get(), "1000");
  try {
    const DescriptorShortageWatch shortage;
    const auto receive_addresses = [socket] {
      const std::string bytes = receive_all(socket);
      std::vector<std::uint64_t> addresses(bytes.size() / sizeof(std::uint64_t));
      std::ranges::copy_n(bytes.data(), std::ssize(addresses) * 8, reinterpret_cast<char*>(addresses.data()));
      return addresses;
    };
    const std::string bytes = encode_reply(read_source_lines(source, receive_addresses));
    if (shortage.happened()) return kOutOfDescriptorsStatus;
    return send_all(socket, bytes) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::bad_alloc&) {
    return kOutOfMemoryStatus;
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
}

std::string problem_of_child(int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == kOutOfDescriptorsStatus)
    return std::string(kDescriptorShortageAdvice);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kOutOfMemoryStatus)
    return "Memory ran out while its DWARF was read. Allow more memory, or build with -g1.";
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    return "The process that read its DWARF was killed, as happens when memory runs out. Allow more memory, "
           "or build with -g1.";
  return "The process that read its DWARF failed: the DWARF is damaged, or memory ran out.";
}

}  // namespace

DwarfProcess::DwarfProcess(const DwarfSource& source) {
  if (!kCanFork) {
    unforked_ = source;
    return;
  }
  // Another child that inherited this one's end of the socket would keep its reply from ending.
  static std::mutex one_fork_at_a_time;
  const std::scoped_lock lock(one_fork_at_a_time);
  std::array<int, 2> ends{-1, -1};
  socket_ = open_making_room(
      [&] { return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? ends[0] : -1; });
  const UniqueFd childs_end(ends[1]);
  child_ = socket_ ? ::fork() : -1;
  start_error_ = errno;
  if (child_ != 0) return;
  socket_.reset();
  ::_exit(serve_parent(source, childs_end.get()));
}

DwarfProcess::~DwarfProcess() {
  if (child_ < 0) return;
  // Not kill(): where SIGCHLD is ignored, the pid may be another process's by now.
  ::shutdown(socket_.get(), SHUT_RDWR);
  TEMP_FAILURE_RETRY(::waitpid(child_, nullptr, 0));
}

SourceLines DwarfProcess::read(std::span<const std::uint64_t> addresses) {
  if (unforked_)
    return read_source_lines(*unforked_, [&] { return std::vector(addresses.begin(), addresses.end()); });
  if (child_ < 0) {
    return {.problem = fmt::format("No process could be started to read its DWARF: {}.",
                                   std::generic_category().message(start_error_))};
  }
  send_all(socket_.get(), {reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes()});
  ::shutdown(socket_.get(), SHUT_WR);
  const std::string bytes = receive_all(socket_.get());
  int status = 0;  // stays 0 if SIGCHLD is ignored, so the reply is checked too
  const pid_t child = std::exchange(child_, -1);
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  try {
    SourceLines lines = decode_reply(bytes);
    if (status == 0 && lines.names.size() == addresses.size()) return lines;
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): cut short, as reported below
  }
  return {.problem = problem_of_child(status)};
}

}  // namespace flamewright
