#include "analyzer/resolve/files/target_root.hpp"

#include <absl/container/flat_hash_map.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "analyzer/base/large_buffer.hpp"
#include "analyzer/base/limits.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/resolve/files/path_in_root.hpp"

namespace flamewright {
namespace {

// A descriptor made with O_PATH has no effect on its file, so we can look before we open.
UniqueFd open_if_regular(const UniqueFd& handle) {
  struct stat status{};
  if (!handle || ::fstat(handle.get(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = EINVAL;
    return {};
  }
  const std::string path = fmt::format("/proc/self/fd/{}", handle.get());
  return open_making_room([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); });
}

// Equal for processes that see the same files. Empty when the process can't be asked.
std::string root_identity(const std::string& proc_directory) {
  struct stat root{};
  struct stat mounts{};
  if (::stat((proc_directory + "/root").c_str(), &root) != 0) return {};
  if (::stat((proc_directory + "/ns/mnt").c_str(), &mounts) != 0) return {};
  return fmt::format("{} {} {}", mounts.st_ino, root.st_dev, root.st_ino);
}

}  // namespace

RegularFile::RegularFile(UniqueFd fd) {
  if (fd && ::fstat(fd.get(), &status_) == 0 && S_ISREG(status_.st_mode))
    file_ = std::make_shared<PooledFile>(std::move(fd));
}

RegularFile RegularFile::open(const std::string& path) { return TargetRoot().open(path); }

RegularFile RegularFile::in_memory(std::string_view bytes) { return RegularFile(memory_file(bytes)); }

void RegularFile::set_location(const TargetRoot& root, const std::string& path) const {
  if (file_)
    file_->set_opener([root, path] { return root.open_descriptor(path, TargetRoot::LastLink::follow); });
}

std::int64_t RegularFile::modified_at() const {
  constexpr std::int64_t kLatestSecond = INT64_MAX / kNanosPerSecond - 1;
  return std::clamp<std::int64_t>(status_.st_mtim.tv_sec, 0, kLatestSecond) * kNanosPerSecond +
         status_.st_mtim.tv_nsec;
}

struct stat RegularFile::current_status() const {
  const PooledFile::Lease lease = file_ ? file_->lease() : PooledFile::Lease();
  struct stat now{};
  return lease.fd && !lease.is_copy && ::fstat(lease.fd->get(), &now) == 0 ? now : status_;
}

bool RegularFile::written_since_opening() const {
  const struct stat now = current_status();
  return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

RegularFile RegularFile::duplicate() const {
  RegularFile same = *this;
  same.status_ = current_status();
  return same;
}

std::string RegularFile::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= this->size()) return {};
  size = std::min(size, this->size() - offset);
  if (size > limits::kDocumentBytes) return {};
  std::string bytes = buffer_of(size);
  bytes.resize(read_into(offset, bytes));
  return bytes;
}

std::size_t RegularFile::read_into(std::uint64_t offset, std::span<char> target) const {
  const SharedFd fd = descriptor();
  std::size_t done = 0;
  while (fd && done < target.size()) {
    const ssize_t count =
        ::pread(fd->get(), target.data() + done, target.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

std::shared_ptr<const TargetRoot> TargetRoot::of(std::int32_t pid,
                                                 const std::shared_ptr<const TargetRoot>& known) {
  static const std::string ours = root_identity("/proc/self");
  const std::string proc_directory = fmt::format("/proc/{}", pid);
  std::string identity = root_identity(proc_directory);
  if (identity.empty() || identity == (known->is_ours() ? ours : known->identity_)) return known;
  if (identity == ours) return std::make_shared<TargetRoot>();

  static std::mutex mutex;
  static absl::flat_hash_map<std::string, std::weak_ptr<const TargetRoot>> roots;
  const std::scoped_lock lock(mutex);
  if (auto shared = roots[identity].lock()) return shared;
  absl::erase_if(roots, [](const auto& entry) { return entry.second.expired(); });
  UniqueFd directory = open_making_room(
      [&] { return ::open((proc_directory + "/root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC); });
  if (!directory) return known;
  auto root = std::make_shared<TargetRoot>();
  root->directory_ = std::make_shared<UniqueFd>(std::move(directory));
  root->identity_ = identity;
  roots[identity] = root;
  return root;
}

UniqueFd TargetRoot::open_descriptor(const std::string& path, LastLink last_link) const {
  const bool follows = last_link == LastLink::follow;
  if (!is_ours()) return open_if_regular(open_path_in_root(*directory_, path, follows));
  return open_if_regular(open_making_room(
      [&] { return ::open(path.c_str(), O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW)); }));
}

RegularFile TargetRoot::open(const std::string& path, LastLink last_link) const {
  RegularFile file(open_descriptor(path, last_link));
  file.set_location(*this, path);
  return file;
}

}  // namespace flamewright
