#include "analyzer/query/function_table.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace flamewright {
namespace {

FrameKind grouped_kind(FrameKind kind, Grouping grouping) {
  const bool user_code = kind == FrameKind::jit || kind == FrameKind::script || kind == FrameKind::inlined;
  return user_code && grouping != Grouping::function_and_kind ? FrameKind::user : kind;
}

Function describe_frame(const Profile& profile, const Frame& frame, Grouping grouping) {
  const bool by_module = grouping == Grouping::module && is_code(frame.kind());
  return {.name = by_module ? module_label(profile, frame) : profile.string(frame.function),
          .kind = grouped_kind(frame.kind(), grouping),
          .module = frame.module,
          .file = by_module ? StringId::empty : frame.file,
          .line = grouping == Grouping::line ? frame.line : 0,
          .inlined = frame.type.inlined && !by_module};
}

// By frame. All programs count as one, so that `main` stays one row. A frame that names no binary, as perf's
// inlined frames do not, gets its function's library if there is only one.
std::vector<std::string_view> libraries_of_frames(const Profile& profile) {
  constexpr std::string_view kAnyProgram = "/";
  std::vector<std::string_view> libraries;
  absl::flat_hash_map<StringId, std::string_view> only_library;  // by function; empty when there are several
  for (const Frame& frame : profile.frames()) {
    std::string_view& library = libraries.emplace_back(binary_of(profile, frame));
    if (library.empty()) continue;
    if (frame.type.runtime == Runtime::native && !is_shared_library(library)) library = kAnyProgram;
    std::string_view& only = only_library.try_emplace(frame.function, library).first->second;
    if (only != library) only = {};
  }
  for (std::size_t frame = 0; frame < libraries.size() && !only_library.empty(); ++frame) {
    if (libraries[frame].empty()) libraries[frame] = only_library[profile.frames()[frame].function];
  }
  return libraries;
}

}  // namespace

std::string_view binary_of(const Profile& profile, const Frame& frame) {
  if (frame.type.runtime != Runtime::native) return profile.string(frame.file);
  if (frame.kind() != FrameKind::user && frame.kind() != FrameKind::inlined) return {};
  return module_basename(profile.string(profile.module(frame.module).path));
}

std::string name_by_start(const Profile& profile, const Frame& frame) {
  const std::uint64_t start = profile.location(frame.location).function_start;
  if (start == 0 || !frame.unsymbolized || frame.type.inlined) return {};
  const std::string_view placeholder = profile.string(frame.function);
  return fmt::format("{}+{:#x}]", placeholder.substr(0, placeholder.size() - 1), start);
}

std::string_view module_label(const Profile& profile, const Frame& frame) {
  const std::string_view name = module_basename(profile.string(profile.module(frame.module).path));
  if (!name.empty()) return name;
  return frame.kind() == FrameKind::kernel ? "[kernel]" : "[unknown]";
}

FunctionTable::FunctionTable(const Profile& profile, Grouping grouping, Unsymbolized unsymbolized)
    : grouping_(grouping), by_frame_(profile.frames().size()) {
  std::vector<Function> described;
  described.reserve(by_frame_.size());
  for (const Frame& frame : profile.frames()) {
    Function& function = described.emplace_back(describe_frame(profile, frame, grouping));
    if (!frame.unsymbolized || unsymbolized == Unsymbolized::merged || grouping == Grouping::module) continue;
    if (const std::string name = name_by_start(profile, frame); !name.empty())
      function.name = own_names_[own_names_.intern(name)];
  }

  const bool by_library = grouping == Grouping::function_and_library || grouping == Grouping::line;
  const std::vector<std::string_view> libraries =
      by_library ? libraries_of_frames(profile) : std::vector<std::string_view>();
  const auto identity = [&](std::uint32_t frame) {
    const Function& function = described[frame];
    const std::string_view file = grouping == Grouping::line ? profile.string(function.file) : "";
    return std::tuple(function.name, function.kind, by_library ? libraries[frame] : "", file, function.line);
  };
  std::vector<std::uint32_t> order(described.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, identity);

  std::uint32_t first_of_group = 0;
  for (const std::uint32_t frame : order) {
    const Function& function = described[frame];
    if (functions_.empty() || identity(first_of_group) != identity(frame)) {
      functions_.push_back(function);
      first_of_group = frame;
    }
    Function& group = functions_.back();
    if (group.module != function.module) group.module = ModuleId::none;
    if (group.file == StringId::empty) group.file = function.file;
    group.inlined = group.inlined && function.inlined;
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
