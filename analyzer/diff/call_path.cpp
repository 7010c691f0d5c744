#include "analyzer/diff/call_path.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace flamewright {
namespace {

constexpr std::size_t kMostPaths = 3;
// A further path with less of the sum is not worth a line.
constexpr double kLeastPathPart = 0.1;

bool is_start_up(std::string_view name) {
  constexpr std::array<std::string_view, 8> kNames{
      "_start", "_start_c", "clone", "clone3", "__clone3", "start_thread", "runtime.goexit", "runtime.main"};
  return name.starts_with("__libc_start_") || name == "libc_start_main_stage2" || name == "__clone" ||
         std::ranges::find(kNames, name) != kNames.end();
}

std::vector<FrameId> simplified_path(const CostMatrix& matrix, StackId stack) {
  std::vector<FrameId> frames, path;
  matrix.merged().stacks().frames_of(stack, frames);
  absl::flat_hash_map<FrameId, std::size_t> positions(2 * frames.size());
  path.reserve(frames.size());
  bool started = false;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    const FrameId frame = frames[depth];
    if (!started && depth + 1 < frames.size() && is_start_up(matrix.merged().function_name(frame))) continue;
    // In folded stacks the first frame may be a thread's name without being marked as one.
    started = started || (depth > 0 && is_code(matrix.names.kind(frame)));
    const auto seen = positions.find(frame);
    if (seen != positions.end() && seen->second < path.size() && path[seen->second] == frame)
      path.resize(seen->second);
    positions[frame] = path.size();
    path.push_back(frame);
  }
  return path;
}

CallPath describe_frames(const CostMatrix& matrix, const std::vector<FrameId>& path, StackId stack,
                         double amount) {
  const Profile& merged = matrix.merged();
  CallPath described{.percent = amount};
  for (const FrameId frame : path) {
    if (is_own_code(merged, frame)) described.own_code = described.names.size();
    described.names.emplace_back(merged.function_name(frame));
  }
  if (described.own_code) described.own_line = matrix.origins.hottest_line(path[*described.own_code], false);
  std::vector<FrameId> frames;
  merged.stacks().frames_of(stack, frames);
  for (const FrameId frame : frames) described.stack.emplace_back(merged.function_name(frame));
  return described;
}

}  // namespace

bool is_own_code(const Profile& merged, FrameId function) {
  const Frame& frame = merged.frame(function);
  const std::string_view module = merged.string(merged.module(frame.module).path);
  return frame.kind() == FrameKind::user && !module.empty() && !module.starts_with('[') &&
         !is_shared_library(module);
}

std::vector<CallPath> largest_paths(const CostMatrix& matrix,
                                    std::vector<std::pair<double, StackId>> amounts) {
  double sum = 0;
  for (const auto& [amount, stack] : amounts) sum += amount;
  if (sum == 0) return {};
  const auto part = [sum](const auto& entry) { return entry.first / sum; };
  std::ranges::stable_sort(amounts, std::greater(), part);
  std::map<std::vector<FrameId>, std::pair<double, StackId>> by_path;
  for (const auto& [amount, stack] : amounts)
    by_path.try_emplace(simplified_path(matrix, stack), 0, stack).first->second.first += amount;

  amounts.clear();
  for (const auto& [path, entry] : by_path) amounts.push_back(entry);
  std::ranges::stable_sort(amounts, std::greater(), part);
  std::vector<CallPath> paths;
  for (const auto& [amount, stack] : amounts) {
    if (paths.size() == kMostPaths || (!paths.empty() && amount / sum < kLeastPathPart)) break;
    paths.push_back(describe_frames(matrix, simplified_path(matrix, stack), stack, amount));
  }
  return paths;
}

}  // namespace flamewright
