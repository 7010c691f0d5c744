#include "analyzer/resolve/symbols/dwarf_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <system_error>

namespace flamewright {
namespace {

constexpr int kOutOfMemoryStatus = 3;
constexpr int kOutOfDescriptorsStatus = 4;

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

// Returns the child's exit status.
int reply_to_parent(const DwarfSource& source, std::span<const std::uint64_t> addresses, int pipe) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Makes this process the out-of-memory killer's first choice.
  if (const UniqueFd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)); score)
    ::dprintf(score.get(), "1000");
  try {
    const DescriptorShortageWatch shortage;
    const std::string bytes = encode_reply(read_source_lines(source, addresses));
    if (shortage.happened()) return kOutOfDescriptorsStatus;
    for (std::string_view rest = bytes; !rest.empty();) {
      const ssize_t written = TEMP_FAILURE_RETRY(::write(pipe, rest.data(), rest.size()));
      if (written <= 0) return EXIT_FAILURE;
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
    return EXIT_SUCCESS;
  } catch (const std::bad_alloc&) {
    return kOutOfMemoryStatus;
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
}

std::string read_reply(const UniqueFd& pipe) {
  std::string bytes;
  std::array<char, 16384> block;
  for (ssize_t length = 0; (length = TEMP_FAILURE_RETRY(::read(pipe.get(), block.data(), block.size()))) > 0;)
    bytes.append(block.data(), static_cast<std::size_t>(length));
  return bytes;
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

SourceLines read_source_lines_in_child(const DwarfSource& source, std::span<const std::uint64_t> addresses) {
  std::array<int, 2> ends{-1, -1};
  UniqueFd from_child = open_making_room([&] { return ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1; });
  UniqueFd to_parent(ends[1]);
  const pid_t child = from_child ? ::fork() : -1;
  if (child < 0) {
    return {.problem = fmt::format("No process could be started to read its DWARF: {}.",
                                   std::generic_category().message(errno))};
  }
  if (child == 0) {
    from_child.reset();
    ::_exit(reply_to_parent(source, addresses, to_parent.get()));
  }
  to_parent.reset();
  const std::string bytes = read_reply(from_child);
  int status = 0;  // stays 0 if SIGCHLD is ignored, so the reply is checked too
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  try {
    SourceLines lines = decode_reply(bytes);
    if (status == 0 && lines.names.size() == addresses.size()) return lines;
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): cut short, as reported below
  }
  return {.problem = problem_of_child(status)};
}

}  // namespace flamewright
