#include "analyzer/query/function_table.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace flamewright {
namespace {

FrameKind grouped_kind(FrameKind kind, Grouping grouping) {
  const bool user_code = kind == FrameKind::jit || kind == FrameKind::inlined;
  return user_code && grouping != Grouping::function_and_kind ? FrameKind::user : kind;
}

Function describe_frame(const Profile& profile, const Frame& frame, Grouping grouping) {
  const bool by_module = grouping == Grouping::module && is_code(frame.kind);
  return {.name = by_module ? module_label(profile, frame) : profile.string(frame.function),
          .kind = grouped_kind(frame.kind, grouping),
          .module = frame.module,
          .file = by_module ? StringId::empty : frame.file,
          .line = grouping == Grouping::line ? frame.line : 0};
}

}  // namespace

std::string_view module_label(const Profile& profile, const Frame& frame) {
  const std::string_view name = module_basename(profile.string(profile.module(frame.module).path));
  if (!name.empty()) return name;
  return frame.kind == FrameKind::kernel ? "[kernel]" : "[unknown]";
}

FunctionTable::FunctionTable(const Profile& profile, Grouping grouping)
    : grouping_(grouping), by_frame_(profile.frames().size()) {
  std::vector<Function> described;
  described.reserve(by_frame_.size());
  for (const Frame& frame : profile.frames()) described.push_back(describe_frame(profile, frame, grouping));

  const auto identity = [&](const Function& function) {
    const std::string_view file = grouping == Grouping::line ? profile.string(function.file) : "";
    return std::tuple(function.name, function.kind, file, function.line);
  };
  std::vector<std::uint32_t> order(described.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t frame) { return identity(described[frame]); });

  for (const std::uint32_t frame : order) {
    const Function& function = described[frame];
    if (functions_.empty() || identity(functions_.back()) != identity(function))
      functions_.push_back(function);
    Function& group = functions_.back();
    if (group.module != function.module) group.module = ModuleId::none;
    if (group.file == StringId::empty) group.file = function.file;
    by_frame_[frame] = static_cast<FunctionId>(functions_.size() - 1);
  }
}

std::optional<FunctionId> FunctionTable::find(std::string_view name, FrameKind kind) const {
  const auto identity = [](const Function& function) { return std::pair(function.name, function.kind); };
  const std::pair wanted(name, grouped_kind(kind, grouping_));
  const auto found = std::ranges::lower_bound(functions_, wanted, {}, identity);
  if (found == functions_.end() || identity(*found) != wanted) return std::nullopt;
  return static_cast<FunctionId>(found - functions_.begin());
}

}  // namespace flamewright
