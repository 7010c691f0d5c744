#include "analyzer/suite/repository.hpp"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/base/error.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/measure/interruption.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

Strings git_command(const Strings& arguments) {
  Strings command{"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::string git(const fs::path& directory, const Strings& arguments) try {
  return std::string(absl::StripSuffix(output_of(git_command(arguments), directory), "\n"));
} catch (const Error& error) {
  throw Error(directory, fmt::format("git {}: {}", arguments[0], error.problem().what),
              error.problem().remedy);
}

Strings git_list(const fs::path& directory, const Strings& arguments, char separator) {
  return absl::StrSplit(git(directory, arguments), separator, absl::SkipEmpty());
}

}  // namespace

Repository::Repository(const fs::path& directory) : root_(git(directory, {"rev-parse", "--show-toplevel"})) {}

fs::path Repository::git_path(const std::string& name) const {
  return root_ / git(root_, {"rev-parse", "--git-path", name});
}

Commit Repository::commit(const std::string& revision) const {
  const CapturedRun found =
      run_tool(git_command({"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"}), root_);
  if (found.status != 0)
    throw Error(revision, "is not a commit of " + root_.string(),
                "Check its name. A shallow clone may have to fetch it first.");
  Commit commit{.id = std::string(absl::StripSuffix(found.output, "\n"))};
  const auto field = [&](const char* format) {
    return git(root_, {"log", "-1", "--no-show-signature", fmt::format("--format={}", format), commit.id});
  };
  commit.subject = field("%s");
  commit.time = std::stoll(field("%ct"));
  commit.generation = std::stoll(git(root_, {"rev-list", "--count", commit.id}));
  return commit;
}

bool Repository::is_modified() const {
  return !git(root_, {"status", "--porcelain", "--untracked-files=no"}).empty();
}

std::optional<std::string> Repository::file_at(const Commit& commit, const fs::path& path) const {
  CapturedRun run = run_tool(git_command({"cat-file", "blob", commit.id + ':' + path.string()}), root_);
  return run.status == 0 ? std::optional(std::move(run.output)) : std::nullopt;
}

// `git worktree` would write to the user's repository, and `git clone` leaves out commits that no branch has.
void Repository::make_borrower(const fs::path& target) const {
  fs::create_directories(target);
  git(target, {"init", "--quiet",
               "--template=", "--object-format=" + git(root_, {"rev-parse", "--show-object-format"})});
  git(target,
      {"config", "lfs.storage", (root_ / git(root_, {"rev-parse", "--git-common-dir"}) / "lfs").string()});
  write_file(target / ".git/objects/info/alternates", git_path("objects").string() + '\n');
  if (fs::exists(git_path("shallow"))) fs::copy_file(git_path("shallow"), target / ".git/shallow");
  // Builds often ask `git describe` for their version.
  if (const std::string tags = git(root_, {"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"});
      !tags.empty())
    write_file(target / ".git/packed-refs", tags + '\n');
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as submodules nest
void Repository::check_out(const std::string& commit, const fs::path& target) const {
  make_borrower(target);
  git(target, {"checkout", "--quiet", "--detach", commit});
  for (const std::string& entry : git_list(target, {"ls-files", "--stage", "-z"}, '\0')) {
    std::string id, path;
    // One that the user has not checked out stays empty, as it is on the other side.
    if (!RE2::FullMatch(entry, R"((?s)160000 (\w+) \d\t(.*))", &id, &path) ||
        !fs::exists(root_ / path / ".git"))
      continue;
    const Repository submodule(root_ / path);
    submodule.check_out(submodule.commit(id).id, target / path);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as submodules nest
void Repository::copy_working_tree(const fs::path& target) const {
  make_borrower(target);
  if (const CapturedRun head = run_tool(git_command({"rev-parse", "--verify", "HEAD"}), root_);
      head.status == 0)
    git(target, {"reset", "--quiet", std::string(absl::StripSuffix(head.output, "\n"))});
  // As in a checkout, no file is newer than another, so that make regenerates the same on both sides.
  const auto now = fs::file_time_type::clock::now();
  for (const std::string& name : git_list(
           root_, {"ls-files", "--cached", "--others", "--exclude-standard", "--deduplicate", "-z"}, '\0')) {
    stop_if_interrupted();
    const fs::path source = root_ / name, copy = target / name;
    const fs::file_status status = fs::symlink_status(source);
    if (fs::exists(status)) fs::create_directories(copy.parent_path());
    if (fs::is_symlink(status)) {
      fs::copy_symlink(source, copy);
    } else if (fs::is_regular_file(status)) {
      fs::copy_file(source, copy);
      fs::last_write_time(copy, now);
    } else if (fs::is_directory(status) && fs::exists(source / ".git")) {
      Repository(source).copy_working_tree(copy);
    }
  }
}

Strings Repository::between(const Strings& good, const std::string& bad) const {
  Strings arguments{"rev-list", "--bisect-all", bad, "--not"};
  arguments.insert(arguments.end(), good.begin(), good.end());
  // It fails when there are none.
  Strings commits = absl::StrSplit(run_tool(git_command(arguments), root_).output, '\n', absl::SkipEmpty());
  for (std::string& line : commits) line.resize(std::min(line.find(' '), line.size()));
  return commits;
}

}  // namespace flamewright::suite
