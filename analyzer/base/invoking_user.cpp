#include "analyzer/base/invoking_user.hpp"

#include <absl/strings/numbers.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "analyzer/base/error.hpp"

namespace flamewright {
namespace {

std::optional<unsigned> id_from_environment(const char* variable) {
  const char* text = std::getenv(variable);
  unsigned id = 0;
  if (text != nullptr && absl::SimpleAtoi(text, &id)) return id;
  return std::nullopt;
}

// The C library's setgroups() would change every thread.
bool set_thread_groups(const std::vector<gid_t>& groups) {
  return ::syscall(SYS_setgroups, groups.size(), groups.data()) == 0;
}

void give_to(const InvokingUser& user, const std::filesystem::path& path) {
  struct stat status{};
  // A file with a second name may be one that the user linked here.
  if (::lstat(path.c_str(), &status) != 0 || status.st_uid != 0) return;
  if (!S_ISDIR(status.st_mode) && !(S_ISREG(status.st_mode) && status.st_nlink == 1)) return;
  // Some file systems have no owners, and there the file serves as it is.
  std::ignore = ::lchown(path.c_str(), user.uid, user.gid);
}

}  // namespace

std::optional<InvokingUser> InvokingUser::find() {
  auto uid = id_from_environment("SUDO_UID");
  if (!uid) uid = id_from_environment("PKEXEC_UID");
  if (::geteuid() != 0 || !uid || *uid == 0) return std::nullopt;
  const passwd* entry = ::getpwuid(*uid);
  const gid_t gid = id_from_environment("SUDO_GID").value_or(entry != nullptr ? entry->pw_gid : *uid);
  InvokingUser user{.uid = *uid, .gid = gid, .groups = {gid}};
  if (entry == nullptr) return user;
  user.name = entry->pw_name;
  user.home = entry->pw_dir;
  int count = 0;
  ::getgrouplist(user.name.c_str(), gid, nullptr, &count);
  user.groups.resize(count, gid);
  ::getgrouplist(user.name.c_str(), gid, user.groups.data(), &count);
  return user;
}

bool InvokingUser::become() const {
  if (!name.empty()) {
    ::setenv("HOME", home.c_str(), 1);
    for (const char* variable : {"USER", "LOGNAME"}) ::setenv(variable, name.c_str(), 1);
  }
  return ::setgroups(groups.size(), groups.data()) == 0 && ::setresgid(gid, gid, gid) == 0 &&
         ::setresuid(uid, uid, uid) == 0;
}

void hand_over(const std::filesystem::path& made) {
  namespace fs = std::filesystem;
  const std::optional<InvokingUser> user = InvokingUser::find();
  struct stat folder{};
  if (!user || ::stat(fs::absolute(made).parent_path().c_str(), &folder) != 0) return;
  if (folder.st_uid != user->uid && (folder.st_mode & S_IWOTH) == 0) return;
  give_to(*user, made);
  std::error_code failure;
  if (fs::is_symlink(made, failure)) return;
  for (fs::recursive_directory_iterator entry(made, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    give_to(*user, entry->path());
  }
}

void make_users_folder(const std::filesystem::path& folder) {
  std::filesystem::path so_far;
  for (const std::filesystem::path& name : folder) {
    std::error_code failure;
    so_far /= name;
    if (std::filesystem::create_directory(so_far, failure)) hand_over(so_far);
    if (failure)
      throw system_error(failure.value(), folder, "cannot be made a folder", "Choose another place.");
  }
}

FileAccessAs::FileAccessAs(const std::optional<InvokingUser>& user) : active_(user.has_value()) {
  if (!active_) return;
  own_groups_.resize(::getgroups(0, nullptr));
  own_groups_.resize(::getgroups(static_cast<int>(own_groups_.size()), own_groups_.data()));
  ::setfsgid(user->gid);
  ::setfsuid(user->uid);
  // These report no failure, only the id that was in force.
  if (!set_thread_groups(user->groups) || static_cast<gid_t>(::setfsgid(user->gid)) != user->gid ||
      static_cast<uid_t>(::setfsuid(user->uid)) != user->uid) {
    restore();
    throw Error({}, "cannot take on the rights of the user who ran sudo", "--stay-root does without them.");
  }
}

FileAccessAs::~FileAccessAs() {
  if (active_) restore();
}

void FileAccessAs::restore() const {
  ::setfsuid(::geteuid());
  ::setfsgid(::getegid());
  set_thread_groups(own_groups_);
}

}  // namespace flamewright
