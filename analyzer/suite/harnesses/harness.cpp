#include "analyzer/suite/harnesses/harness.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace flamewright::suite {
namespace {

const std::array kHarnesses{&kGoogleBenchmark, &kGoTest, &kCriterion, &kPytestBenchmark};

}  // namespace

Strings harness_names() {
  Strings names;
  for (const Harness* harness : kHarnesses) names.emplace_back(harness->name);
  return names;
}

const Harness* find_harness(std::string_view name) {
  const auto* found = std::ranges::find(kHarnesses, name, &Harness::name);
  return found == kHarnesses.end() ? nullptr : *found;
}

Strings with_words(Strings command, const Strings& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

// RE2::QuoteMeta also escapes characters such as '/', which POSIX and Rust refuse.
std::string exact_pattern(std::string_view text) {
  std::string escaped(text);
  RE2::GlobalReplace(&escaped, R"([\\^$.|?*+()[{])", R"(\\\0)");
  return '^' + escaped + '$';
}

}  // namespace flamewright::suite
