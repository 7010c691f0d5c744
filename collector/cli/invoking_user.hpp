#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace flamewright {

// Whoever ran sudo or pkexec.
struct InvokingUser {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;  // empty, as is `home`, for a user that the system does not list
  std::string home;

  // Empty unless this process is root through one of them.
  static std::optional<InvokingUser> find();

  // For good, and with the user's HOME, USER and LOGNAME. False on failure, with errno set.
  bool become() const;
};

// While it lives, this thread has only the user's rights over files, and the files that it makes are theirs.
// Without a user it does nothing.
class FileAccessAs {
 public:
  explicit FileAccessAs(const std::optional<InvokingUser>& user);
  FileAccessAs(const FileAccessAs&) = delete;
  FileAccessAs& operator=(const FileAccessAs&) = delete;
  ~FileAccessAs();

 private:
  void restore() const;

  bool active_;
  std::vector<gid_t> own_groups_;
};

}  // namespace flamewright
