#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/observer.hpp"

// Skips a test that lacks something, saying what. In CI nothing may be lacking, so there it fails.
#define NEEDS(condition, what)                                                 \
  do {                                                                         \
    if (condition) break;                                                      \
    if (::flamewright::test::running_in_ci()) FAIL() << "CI lacks " << (what); \
    GTEST_SKIP() << "needs " << (what);                                        \
  } while (false)

namespace flamewright::test {

bool running_in_ci();

std::filesystem::path source_dir();
std::filesystem::path build_dir();

std::string read_file(const std::filesystem::path& path);

// A new directory, removed with all in it.
class ScratchDir {
 public:
  ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  // Returns the new file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

struct CollectingObserver final : Observer {
  void warn(const Problem& problem) override { warnings.push_back(problem.describe()); }
  std::vector<std::string> warnings;
};

// The message of the Error that `work` throws, or "no error".
template <class Work>
std::string error_from(Work&& work) {
  try {
    std::forward<Work>(work)();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace flamewright::test
