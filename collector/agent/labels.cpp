#include "collector/agent/labels.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

// Pyroscope's limits. It takes 30 labels, and we add some.
constexpr std::size_t kMostLabels = 20;
constexpr std::size_t kMostLabelNameBytes = 1024;
constexpr std::size_t kMostLabelValueBytes = 2048;

bool is_label_name(const std::string& name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && name.size() <= kMostLabelNameBytes && !absl::ascii_isdigit(name.front()) &&
         !name.starts_with("__") && std::ranges::all_of(name, allowed);
}

// Docker, containerd, CRI-O and Podman each put a container's 64-digit id in its cgroup's name.
std::string container_in(const std::string& cgroup) {
  std::string container;
  for (const absl::string_view word : absl::StrSplit(cgroup, absl::ByAnyChar("/-.:"))) {
    if (word.size() == 64 && std::ranges::all_of(word, absl::ascii_isxdigit)) container = std::string(word);
  }
  return container;
}

}  // namespace

void check_labels(const Labels& labels) {
  if (labels.size() > kMostLabels) throw Error({}, fmt::format("there are more than {} labels", kMostLabels));
  for (const auto& [name, value] : labels) {
    if (!is_label_name(name)) {
      throw Error({}, fmt::format("'{}' can't be a label's name", name),
                  "Use letters, digits and '_', and start with neither a digit nor '__'.");
    }
    if (value.empty() || value.size() > kMostLabelValueBytes || valid_utf8(value) != value) {
      throw Error({}, fmt::format("the label '{}' must have from 1 to {} bytes of UTF-8", name,
                                  kMostLabelValueBytes));
    }
  }
}

std::string shared_cgroup(const Profile& profile) {
  StringId shared = StringId::empty;
  for (const Thread& thread : profile.threads()) {
    if (thread.cgroup == StringId::empty) continue;
    if (shared != StringId::empty && shared != thread.cgroup) return {};
    shared = thread.cgroup;
  }
  return std::string(profile.string(shared));
}

void label_slice(ProfileBuilder& slice, const Labels& labels) {
  Labels all = labels;
  all.try_emplace("host", slice.metadata().host);
  const std::string& cgroup = all.try_emplace("cgroup", shared_cgroup(slice.peek())).first->second;
  all.try_emplace("container", container_in(cgroup));
  std::erase_if(all, [](const auto& label) { return label.second.empty(); });
  slice.metadata().labels = std::move(all);
}

}  // namespace flamewright
