#pragma once

#include <filesystem>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/suite_result.hpp"

namespace flamewright::suite {

// The user's git repository, which is only read. Checkouts borrow its objects. All members throw Error.
class Repository {
 public:
  // The one that `directory` is in.
  explicit Repository(const std::filesystem::path& directory);

  const std::filesystem::path& root() const { return root_; }

  Commit commit(const std::string& revision) const;
  // Whether tracked files differ from HEAD.
  bool is_modified() const;
  std::optional<std::string> file_at(const Commit& commit, const std::filesystem::path& path) const;

  // `target` must not exist.
  void check_out(const std::string& commit, const std::filesystem::path& target) const;
  // With the files as they are now, untracked ones too, but none that git ignores.
  void copy_working_tree(const std::filesystem::path& target) const;

  // The commits that `bad` has and no `good` one has. Those that halve them best come first.
  Strings between(const Strings& good, const std::string& bad) const;

 private:
  std::filesystem::path git_path(const std::string& name) const;
  void make_borrower(const std::filesystem::path& target) const;

  std::filesystem::path root_;
};

}  // namespace flamewright::suite
