#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/model/profile.hpp"

// Selecting and grouping samples by their labels: their own, their thread's and those of the whole profile.
namespace flamewright {

// "KEY=VALUE", where the value is a whole text or a Pattern for the whole text; or "KEY" for any value.
// Throws Error when it is malformed.
void check_label_selector(const std::string& selector);

// By row. A row is kept when, for each key of `wanted`, it has a value that one of them selects, and none
// that `excluded` selects. Throws Error when no row has a key of `wanted`.
std::vector<bool> rows_with_labels(const Profile& profile, const std::vector<std::string>& wanted,
                                   const std::vector<std::string>& excluded);

struct SampleGrouping {
  enum class By : std::uint8_t { thread, process, label };

  By by = By::label;
  std::string key;  // of the label. When empty, all of a sample's own labels together
};

struct SampleGroup {
  std::string name;  // empty for the samples that have none
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int64_t weight = 0;  // of the default metric
};

// Heaviest first. Each sample is in one group. Throws Error when no sample says what is asked.
std::vector<SampleGroup> group_samples(const Profile& profile, const SampleGrouping& grouping);

}  // namespace flamewright
