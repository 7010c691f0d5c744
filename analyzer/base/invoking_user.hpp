#pragma once

#include <sys/types.h>

#include <filesystem>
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

// Gives what root has just made, and all below it, to whoever ran sudo, if they could have made it there.
void hand_over(const std::filesystem::path& made);

// Makes a folder and its missing parents, and hands over the new ones. Throws Error.
void make_users_folder(const std::filesystem::path& folder);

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
