#include "collector/agent/store.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kStateName = ".flamewright-agent";
constexpr std::string_view kChooseStore = "Give --store a folder that this user may write to.";

// What OutputFile calls a file until it renames it.
bool is_leftover(const std::string& name) {
  return name.starts_with(".flamewright-") && name.ends_with(".tmp");
}

}  // namespace

Store::Store(std::string folder)
    : folder_(std::move(folder)), state_path_(std::filesystem::path(folder_) / kStateName) {
  const AsUser user;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw system_error(error.value(), folder_, "can't be made a store", std::string(kChooseStore));
  const bool stamped = is_store(folder_);
  lock();
  remove_leftovers();
  if (!stamped) write_file(std::filesystem::path(folder_) / kStoreStampName, kStoreStamp);
  for (const Slice& slice : list_slices(folder_)) remember(slice);
  read_push_mark();
}

// The kernel lets go of the lock however we end, so it is never stale.
void Store::lock() {
  state_.reset(::open(state_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!state_) throw system_error(errno, folder_, "can't be written to", std::string(kChooseStore));
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(state_.get(), F_SETLK, &whole) == 0) return;
  if (errno != EAGAIN && errno != EACCES) {
    throw system_error(errno, state_path_, "can't be locked", "Keep the store on a local file system.");
  }
  ::fcntl(state_.get(), F_GETLK, &whole);
  const std::string holder = whole.l_pid > 0 ? fmt::format(" (pid {})", whole.l_pid) : "";
  throw Error(folder_, fmt::format("another agent{} is writing to this store", holder),
              "Stop it, or give each agent a --store of its own.");
}

void Store::remove_leftovers() const {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    if (is_leftover(entry.path().filename())) ::unlink(entry.path().c_str());
  }
}

void Store::remember(const Slice& slice) {
  next_number_ = slice.number + 1;
  struct stat file{};
  if (::lstat(slice_path(folder_, slice).c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return;
  // Small files take whole blocks, and a limit on size is about the disk.
  const std::int64_t bytes = std::max<std::int64_t>(file.st_size, file.st_blocks * 512);
  const std::lock_guard guard(mutex_);
  entries_.push_back({slice, bytes});
  bytes_ += bytes;
}

// Without a mark that can be read, everything is still to be pushed.
void Store::read_push_mark() {
  const std::vector<std::string> words = absl::StrSplit(read_to_end(state_.get()), ' ', absl::SkipEmpty());
  PushMark mark;
  const bool read = words.size() == 3 && absl::SimpleAtoi(words[0], &mark.slice) &&
                    absl::SimpleAtoi(words[1], &mark.rows) && absl::SimpleAtoi(words[2], &mark.parts);
  if (read && mark.slice > 0 && mark.rows >= 0 && mark.parts >= 0) {
    mark_ = mark;
    next_number_ = std::max(next_number_, mark.slice + (mark.rows > 0 ? 1 : 0));
  } else {
    set_push_mark({.slice = entries_.empty() ? next_number_ : entries_.front().slice.number});
  }
}

void Store::add(std::int64_t begin, std::int64_t end, std::string_view bytes) {
  const AsUser user;
  const Slice slice{.begin = begin, .end = end, .number = next_number_};
  write_file(slice_path(folder_, slice), bytes);
  remember(slice);
}

void Store::trim(const Retention& retention, std::int64_t now, Observer& observer) {
  const AsUser user;
  while (true) {
    std::unique_lock guard(mutex_);
    if (entries_.size() <= 1) return;
    const Entry oldest = entries_.front();
    const bool too_old = retention.age > 0 && oldest.slice.end < now - retention.age;
    if (!too_old && (retention.bytes == 0 || bytes_ <= retention.bytes)) return;
    entries_.pop_front();
    bytes_ -= oldest.bytes;
    guard.unlock();
    const std::string path = slice_path(folder_, oldest.slice);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
      observer.warn(system_error(errno, path, "can't be deleted", "Delete it yourself.").problem());
    }
  }
}

std::deque<Store::Entry>::const_iterator Store::find_from(std::int64_t number) const {
  return std::ranges::lower_bound(entries_, number, {},
                                  [](const Entry& entry) { return entry.slice.number; });
}

std::optional<Slice> Store::first_from(std::int64_t number) const {
  const std::lock_guard guard(mutex_);
  const auto found = find_from(number);
  return found == entries_.end() ? std::nullopt : std::optional(found->slice);
}

StoreUsage Store::usage() const {
  const std::lock_guard guard(mutex_);
  return {
      .slices = std::ssize(entries_), .bytes = bytes_, .unpushed = entries_.end() - find_from(mark_.slice)};
}

PushMark Store::push_mark() const {
  const std::lock_guard guard(mutex_);
  return mark_;
}

void Store::set_push_mark(const PushMark& mark) {
  {
    const std::lock_guard guard(mutex_);
    mark_ = mark;
  }
  // Always the same length, in one write: kill -9 leaves the old mark or the new.
  const std::string text = fmt::format("{:19} {:19} {:19}\n", mark.slice, mark.rows, mark.parts);
  if (::pwrite(state_.get(), text.data(), text.size(), 0) != std::ssize(text)) {
    throw system_error(errno, state_path_, "writing failed", "Free some space, or write somewhere else.");
  }
}

}  // namespace flamewright
