#include "analyzer/runtimes/cpython/merge.hpp"

#include <algorithm>

#include "analyzer/resolve/runtime/target.hpp"

namespace flamewright::cpython {
namespace {

// For each evaluation, the index of its native frame, or the number of frames when the walk ended before.
using Hosts = std::vector<std::size_t>;

Hosts hosts_by_address(const std::vector<Evaluation>& evaluations, const UserStack& stack) {
  const std::vector<UserFrame>& frames = stack.frames;
  Hosts hosts;
  std::size_t host = 0;
  for (const Evaluation& evaluation : evaluations) {
    // Frames on an alternate signal stack lie elsewhere.
    const auto holds_it = [&](std::size_t index) {
      return AddressSpan{frames[index].sp, frames[index + 1].sp - frames[index].sp}.holds(
                 evaluation.stack_address) &&
             frames[index].sp < frames[index + 1].sp;
    };
    while (host + 1 < frames.size() && !holds_it(host)) ++host;
    hosts.push_back(host + 1 < frames.size() ? host : frames.size());
  }
  return hosts;
}

// The innermost loop may not have linked its frame yet. generator.throw() links frames with no loop at all.
Hosts hosts_by_order(std::size_t evaluations, const std::vector<std::size_t>& loops, const UserStack& stack) {
  const bool is_complete = stack.quality == StackQuality::complete && !loops.empty();
  const std::size_t idle_loops = is_complete && loops.size() == evaluations + 1 ? 1 : 0;
  const std::size_t spare = is_complete && evaluations > loops.size() ? evaluations - loops.size() : 0;
  Hosts hosts;
  for (std::size_t index = 0; index < evaluations; ++index) {
    const std::size_t loop = std::max(index, spare) - spare + idle_loops;
    hosts.push_back(loop < loops.size() ? loops[loop] : stack.frames.size());
  }
  return hosts;
}

}  // namespace

bool merge_stacks(const std::vector<Evaluation>& evaluations, const std::vector<std::size_t>& loops,
                  CodeAddress unknown, UserStack& stack) {
  const bool has_addresses = std::ranges::all_of(evaluations, &Evaluation::stack_address) &&
                             std::ranges::all_of(stack.frames, &UserFrame::sp);
  const Hosts hosts =
      has_addresses ? hosts_by_address(evaluations, stack) : hosts_by_order(evaluations.size(), loops, stack);

  std::vector<UserFrame> merged;
  bool lacks_frames = false;
  std::size_t next = 0;
  for (std::size_t index = 0; index <= stack.frames.size(); ++index) {
    const std::size_t first = next;
    for (; next < hosts.size() && hosts[next] == index; ++next) {
      for (const CodeAddress& code : evaluations[next].frames) merged.push_back({code});
    }
    if (next == first && std::ranges::binary_search(loops, index) && index != loops.front()) {
      merged.push_back({unknown});
      lacks_frames = true;
    }
    if (index < stack.frames.size()) merged.push_back(stack.frames[index]);
  }
  stack.frames = std::move(merged);
  return lacks_frames;
}

}  // namespace flamewright::cpython
