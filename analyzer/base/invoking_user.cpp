#include "analyzer/base/invoking_user.hpp"

#include <absl/strings/numbers.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <vector>

namespace flamewright {
namespace {

constexpr const char* kStayRootVariable = "FLAMEWRIGHT_STAY_ROOT";

struct Credentials {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

struct SudoCredentials {
  Credentials root;
  Credentials user;
};

// Set once, before there are threads, and never freed, since threads may outlive main(). Null without sudo.
const SudoCredentials* sudo_credentials = nullptr;

std::optional<unsigned> id_from_environment(const char* variable) {
  const char* text = std::getenv(variable);
  unsigned id = 0;
  if (text != nullptr && absl::SimpleAtoi(text, &id)) return id;
  return std::nullopt;
}

Credentials own_credentials() {
  Credentials own{.uid = ::geteuid(), .gid = ::getegid()};
  own.groups.resize(::getgroups(0, nullptr));
  own.groups.resize(::getgroups(static_cast<int>(own.groups.size()), own.groups.data()));
  return own;
}

// `entry` is null for a user that the system does not list.
Credentials credentials_of(uid_t uid, const passwd* entry) {
  const gid_t gid = id_from_environment("SUDO_GID").value_or(entry != nullptr ? entry->pw_gid : uid);
  Credentials user{.uid = uid, .gid = gid, .groups = {gid}};
  if (entry == nullptr) return user;
  int count = 0;
  ::getgrouplist(entry->pw_name, gid, nullptr, &count);
  user.groups.resize(count, gid);
  ::getgrouplist(entry->pw_name, gid, user.groups.data(), &count);
  return user;
}

// These are raw system calls, because the C library's wrappers change every thread.
bool set_thread_groups(const Credentials& to) {
  return ::syscall(SYS_setgroups, to.groups.size(), to.groups.data()) == 0 &&
         ::syscall(SYS_setresgid, to.gid, to.gid, to.gid) == 0;
}

bool set_thread_user(uid_t uid, uid_t saved) { return ::syscall(SYS_setresuid, uid, uid, saved) == 0; }

// The other side's id is the saved one: root's is the way back, and the user's lets them signal us.
bool switch_thread(bool to_root) {
  if (sudo_credentials == nullptr || to_root == (::geteuid() == 0)) return true;
  const auto& [root, user] = *sudo_credentials;
  // A change of user clears the signal for a parent's death.
  int death_signal = 0;
  ::prctl(PR_GET_PDEATHSIG, &death_signal);
  const bool switched = to_root ? set_thread_user(0, user.uid) && set_thread_groups(root)
                                : set_thread_groups(user) && set_thread_user(user.uid, 0);
  if (death_signal != 0) ::prctl(PR_SET_PDEATHSIG, death_signal);
  return switched;
}

// The first switch has shown that the kernel allows them, and going on with the wrong rights would be worse.
void switch_thread_or_abort(bool to_root) {
  if (!switch_thread(to_root)) std::abort();
}

}  // namespace

bool drop_to_invoking_user() {
  auto uid = id_from_environment("SUDO_UID");
  if (!uid) uid = id_from_environment("PKEXEC_UID");
  if (::geteuid() != 0 || !uid || *uid == 0 || id_from_environment(kStayRootVariable) == 1) return true;
  const passwd* entry = ::getpwuid(*uid);
  if (entry != nullptr) {
    ::setenv("HOME", entry->pw_dir, 1);
    for (const char* variable : {"USER", "LOGNAME"}) ::setenv(variable, entry->pw_name, 1);
  }
  sudo_credentials = new SudoCredentials{own_credentials(), credentials_of(*uid, entry)};
  return switch_thread(false);
}

void stay_root() { ::setenv(kStayRootVariable, "1", 1); }

bool acts_as_invoking_user() { return sudo_credentials != nullptr && ::geteuid() != 0; }

int become_invoking_user_for_good() {
  if (sudo_credentials == nullptr) return 0;
  const uid_t uid = sudo_credentials->user.uid;
  return switch_thread(false) && set_thread_user(uid, uid) ? 0 : errno;
}

RightsScope::RightsScope(bool root) : was_root_(!acts_as_invoking_user()) { switch_thread_or_abort(root); }

RightsScope::~RightsScope() { switch_thread_or_abort(was_root_); }

}  // namespace flamewright
