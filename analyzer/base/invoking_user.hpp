#pragma once

#include <string_view>

// Under sudo or pkexec, a command has the rights of whoever ran it, and is root only inside an AsRoot scope.
// Root is kept in the saved user id, which exec discards, so a program started outside such a scope is the
// user's for good. Without sudo, or with --stay-root, nothing here has any effect.
namespace flamewright {

// run_command() calls one of these two, before any thread is started.
// Takes on the user's ids, groups, HOME, USER and LOGNAME. False, with errno, when the kernel refuses.
[[nodiscard]] bool drop_to_invoking_user();
// Also holds for the Flamewright programs that this one starts.
void stay_root();

// Whether this thread has given up root for the user's rights.
bool acts_as_invoking_user();

// For a forked child before exec, in any scope. Makes only system calls, and returns 0 or an errno.
int become_invoking_user_for_good();

// Changes this thread's rights while it lives. Threads and programs started meanwhile inherit them. It makes
// only system calls, so a forked child may use it, and scopes may nest.
class RightsScope {
 public:
  RightsScope(const RightsScope&) = delete;
  RightsScope& operator=(const RightsScope&) = delete;
  ~RightsScope();

 protected:
  explicit RightsScope(bool root);

 private:
  bool was_root_;
};

// For the kernel's interfaces and for starting the recorder. Never for a path or a command that the user
// gave.
struct AsRoot : RightsScope {
  explicit AsRoot(bool wanted = true) : RightsScope(wanted) {}
};

// For the user's files, in code that may be called inside an AsRoot scope.
struct AsUser : RightsScope {
  AsUser() : RightsScope(false) {}
};

}  // namespace flamewright
