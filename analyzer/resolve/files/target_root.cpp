#include "analyzer/resolve/files/target_root.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

// A descriptor made with O_PATH has no effect on its file, so we can look before we open.
RegularFile open_if_regular(const UniqueFd& handle) {
  struct stat status{};
  if (!handle || ::fstat(handle.get(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = EINVAL;
    return {};
  }
  const std::string path = fmt::format("/proc/self/fd/{}", handle.get());
  return RegularFile(UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

// Equal for processes that see the same files. Empty when the process can't be asked.
std::string root_identity(const std::string& proc_folder) {
  struct stat root{};
  struct stat mounts{};
  if (::stat((proc_folder + "/root").c_str(), &root) != 0) return {};
  if (::stat((proc_folder + "/ns/mnt").c_str(), &mounts) != 0) return {};
  return fmt::format("{} {} {}", mounts.st_ino, root.st_dev, root.st_ino);
}

}  // namespace

RegularFile::RegularFile(UniqueFd fd) {
  if (fd && ::fstat(fd.get(), &status_) == 0 && S_ISREG(status_.st_mode)) fd_ = std::move(fd);
}

RegularFile RegularFile::open(const std::string& path) { return TargetRoot().open(path); }

RegularFile RegularFile::in_memory(std::string_view bytes) {
  UniqueFd fd(::memfd_create("flamewright", MFD_CLOEXEC));
  if (!fd || ::write(fd.get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) return {};
  return RegularFile(std::move(fd));
}

std::int64_t RegularFile::modified_at() const {
  constexpr std::int64_t kLatestSecond = INT64_MAX / kNanosPerSecond - 1;
  return std::clamp<std::int64_t>(status_.st_mtim.tv_sec, 0, kLatestSecond) * kNanosPerSecond +
         status_.st_mtim.tv_nsec;
}

bool RegularFile::written_since_opening() const {
  struct stat now{};
  return ::fstat(fd_.get(), &now) != 0 || now.st_size != status_.st_size ||
         now.st_mtim.tv_sec != status_.st_mtim.tv_sec || now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

RegularFile RegularFile::duplicate() const {
  return RegularFile(UniqueFd(::fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0)));
}

std::string RegularFile::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= this->size()) return {};
  size = std::min(size, this->size() - offset);
  if (size > limits::kDocumentBytes) return {};
  std::string bytes(size, '\0');
  bytes.resize(read_into(offset, bytes));
  return bytes;
}

std::size_t RegularFile::read_into(std::uint64_t offset, std::span<char> target) const {
  std::size_t done = 0;
  while (done < target.size()) {
    const ssize_t count =
        ::pread(fd_.get(), target.data() + done, target.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

std::shared_ptr<const TargetRoot> TargetRoot::of(std::int32_t pid,
                                                 const std::shared_ptr<const TargetRoot>& known) {
  static const std::string ours = root_identity("/proc/self");
  const std::string proc_folder = fmt::format("/proc/{}", pid);
  std::string identity = root_identity(proc_folder);
  if (identity.empty() || identity == (known->is_ours() ? ours : known->identity_)) return known;
  auto root = std::make_shared<TargetRoot>();
  if (identity == ours) return root;
  root->folder_.reset(::open((proc_folder + "/root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  root->identity_ = std::move(identity);
  return root->folder_ ? root : known;
}

RegularFile TargetRoot::open(const std::string& path, LastLink last_link) const {
  const int flags = O_PATH | O_CLOEXEC | (last_link == LastLink::refuse ? O_NOFOLLOW : 0);
  if (is_ours()) return open_if_regular(UniqueFd(::open(path.c_str(), flags)));
  const open_how how{.flags = static_cast<std::uint64_t>(flags),
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return open_if_regular(
      UniqueFd(static_cast<int>(::syscall(SYS_openat2, folder_.get(), path.c_str(), &how, sizeof how))));
}

}  // namespace flamewright
