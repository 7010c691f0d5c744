#include "analyzer/query/homonyms.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

// Of the total. Less than this changes no reading of a graph.
constexpr std::int64_t kLeastShareDivisor = 200;
constexpr std::size_t kMostHomonymsListed = 3;

std::vector<std::int64_t> self_weights_of_frames(const Profile& profile) {
  std::vector<std::int64_t> weights(profile.frames().size());
  const auto values = profile.row_values(profile.default_metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    if (stack != StackId::root) weights[index_of(profile.stacks().frame(stack))] += values[row];
  }
  return weights;
}

}  // namespace

std::optional<Problem> homonym_warning(const Profile& profile, Grouping grouping) {
  // The first is no module.
  if (profile.modules().size() <= 2 || grouping == Grouping::module) return std::nullopt;
  const bool libraries_apart = grouping == Grouping::function_and_library || grouping == Grouping::line;
  const std::vector<std::int64_t> of_frames = self_weights_of_frames(profile);
  absl::flat_hash_map<std::pair<StringId, std::string_view>, std::int64_t> of_functions;
  for (std::size_t index = 0; index < of_frames.size(); ++index) {
    const Frame& frame = profile.frames()[index];
    const bool is_apart = libraries_apart && frame.type.runtime != Runtime::native;
    if (of_frames[index] > 0 && !frame.unsymbolized && !is_apart)
      of_functions[{frame.function, binary_of(profile, frame)}] += of_frames[index];
  }
  std::map<std::string_view, std::vector<std::string_view>> binaries;  // by a function's name
  for (const auto& [function, weight] : of_functions) {
    if (libraries_apart && is_shared_library(function.second)) continue;
    if (!function.second.empty() && weight > profile.total(profile.default_metric()) / kLeastShareDivisor)
      binaries[profile.string(function.first)].push_back(function.second);
  }
  std::erase_if(binaries, [](const auto& entry) { return entry.second.size() < 2; });
  if (binaries.empty()) return std::nullopt;

  std::vector<std::string> listed;
  for (auto& [name, files] : binaries) {
    if (listed.size() == kMostHomonymsListed) {
      listed.push_back(fmt::format("and {} more", binaries.size() - kMostHomonymsListed));
      break;
    }
    std::ranges::sort(files);
    const std::size_t shown = std::min(files.size(), kMostHomonymsListed);
    listed.push_back(
        fmt::format("{} ({}{})", elide(printable(name), 60),
                    fmt::join(files.begin(), files.begin() + static_cast<std::ptrdiff_t>(shown), ", "),
                    shown < files.size() ? fmt::format(" and {} more", files.size() - shown) : ""));
  }
  return Problem{.what = fmt::format("functions of one name in different modules may be added together: {}",
                                     fmt::join(listed, ", ")),
                 .remedy = fmt::format(
                     "{} selects one, and 'flamewright top' lists those of libraries and scripts apart.",
                     Setting::module)};
}

}  // namespace flamewright
