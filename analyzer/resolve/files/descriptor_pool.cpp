#include "analyzer/resolve/files/descriptor_pool.hpp"

#include <absl/container/flat_hash_set.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <vector>

namespace flamewright {
namespace {

thread_local std::uint64_t descriptor_failures = 0;

bool is_out_of_descriptors(int error) { return error == EMFILE || error == ENFILE; }

rlim_t descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

}  // namespace

class DescriptorPool {
 public:
  // Never destroyed, so that it outlives every file.
  static DescriptorPool& instance() {
    static auto* const pool = [] {
      // A child that reads DWARF uses the pool, so it must not inherit a mutex that another thread holds.
      const auto unlock = [] { instance().mutex.unlock(); };
      ::pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
      return new DescriptorPool;
    }();
    return *pool;
  }

  void close_least_used(double share) {
    const std::scoped_lock lock(mutex);
    std::vector<PooledFile*> files(open_files.begin(), open_files.end());
    std::ranges::sort(files, {}, &PooledFile::last_use_);
    files.resize(static_cast<std::size_t>(static_cast<double>(files.size()) * share));
    for (PooledFile* file : files) {
      file->close();
      open_files.erase(file);
    }
  }

  std::mutex mutex;
  absl::flat_hash_set<PooledFile*> open_files;
  std::uint64_t uses = 0;
};

// Only write(2) reads the mapping, so a file that is cut short gives an error and not SIGBUS.
struct PooledFile::Contents {
  explicit Contents(int fd) {
    if (::fstat(fd, &status) == 0) start = ::mmap(nullptr, size(), PROT_READ, MAP_PRIVATE, fd, 0);
  }
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents() {
    if (start != MAP_FAILED) ::munmap(start, size());
  }

  std::size_t size() const { return static_cast<std::size_t>(status.st_size); }

  bool are_those_of(const UniqueFd& fd) const {
    struct stat other{};
    return ::fstat(fd.get(), &other) == 0 && other.st_dev == status.st_dev && other.st_ino == status.st_ino;
  }

  UniqueFd copy() const {
    return start == MAP_FAILED ? UniqueFd() : memory_file({static_cast<const char*>(start), size()});
  }

  struct stat status{};
  void* start = MAP_FAILED;
};

PooledFile::PooledFile(UniqueFd fd) : open_{std::make_shared<UniqueFd>(std::move(fd))} {
  DescriptorPool& pool = DescriptorPool::instance();
  const std::scoped_lock lock(pool.mutex);
  last_use_ = ++pool.uses;
  pool.open_files.insert(this);
}

PooledFile::~PooledFile() {
  DescriptorPool& pool = DescriptorPool::instance();
  const std::scoped_lock lock(pool.mutex);
  pool.open_files.erase(this);
}

void PooledFile::set_opener(Opener opener) {
  const std::scoped_lock lock(DescriptorPool::instance().mutex);
  opener_ = std::move(opener);
}

void PooledFile::close() {
  if (!open_.is_copy) contents_ = std::make_shared<Contents>(open_.fd->get());
  open_ = {};
}

PooledFile::Lease PooledFile::lease() {
  DescriptorPool& pool = DescriptorPool::instance();
  std::unique_lock lock(pool.mutex);
  last_use_ = ++pool.uses;
  if (open_.fd) return open_;
  const Opener opener = opener_;
  const auto contents = contents_;
  lock.unlock();  // since opening may close other files

  const DescriptorShortageWatch shortage;
  UniqueFd fd = opener ? opener() : UniqueFd();
  if (shortage.happened()) return {};
  const bool is_copy = !contents->are_those_of(fd);
  if (is_copy) fd = contents->copy();
  if (!fd) {
    ++descriptor_failures;
    return {};
  }
  lock.lock();
  open_ = {std::make_shared<UniqueFd>(std::move(fd)), is_copy};
  pool.open_files.insert(this);
  return open_;
}

UniqueFd open_making_room(absl::FunctionRef<int()> open) {
  UniqueFd fd(open());
  if (!fd && is_out_of_descriptors(errno)) {
    DescriptorPool::instance().close_least_used(1);
    fd.reset(open());
    if (!fd && is_out_of_descriptors(errno)) ++descriptor_failures;
  } else if (fd && static_cast<rlim_t>(fd.get()) >= descriptor_limit() / 4 * 3) {
    // The kernel gives out the lowest free number, so all those below this one are in use.
    DescriptorPool::instance().close_least_used(0.5);
  }
  return fd;
}

void make_room_for_descriptors() {
  open_making_room([] { return ::open("/", O_PATH | O_CLOEXEC); });
}

UniqueFd memory_file(std::string_view contents) {
  UniqueFd fd = open_making_room([] { return ::memfd_create("flamewright", MFD_CLOEXEC); });
  while (fd && !contents.empty()) {
    const ssize_t written = ::write(fd.get(), contents.data(), contents.size());
    if (written <= 0) return {};
    contents.remove_prefix(static_cast<std::size_t>(written));
  }
  return fd;
}

DescriptorShortageWatch::DescriptorShortageWatch() : failures_before_(descriptor_failures) {}

bool DescriptorShortageWatch::happened() const { return descriptor_failures != failures_before_; }

}  // namespace flamewright
