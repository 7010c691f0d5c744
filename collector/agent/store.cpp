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
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kStateName = ".flamewright-agent";
const std::string& choose_store() {
  static const std::string text =
      fmt::format("Give {} a directory that this user may write to.", Setting::store);
  return text;
}

// What OutputFile calls a file until it renames it.
bool is_leftover(const std::string& name) {
  return name.starts_with(".flamewright-") && name.ends_with(".tmp");
}

}  // namespace

Store::Store(std::string directory, Log& log)
    : directory_(std::move(directory)),
      state_path_(std::filesystem::path(directory_) / kStateName),
      log_(log),
      retention_log_(directory_, log) {
  const AsUser user;
  claim();
  read_push_mark();
}

void Store::claim() {
  std::error_code error;
  std::filesystem::create_directories(directory_, error);
  if (error) throw system_error(error.value(), directory_, "can't be made a store", choose_store());
  const bool stamped = is_store(directory_);
  UniqueFd locked = lock();
  remove_leftovers();
  if (!stamped) write_file(std::filesystem::path(directory_) / kStoreStampName, kStoreStamp);
  remember_existing();
  const std::lock_guard guard(mutex_);
  state_ = std::move(locked);
}

// A lock on a file that has been deleted or moved away keeps no other agent out.
bool Store::is_claimed() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(state_.get(), &held) == 0 && ::lstat(state_path_.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// The kernel lets go of the lock however we end, so it is never stale.
UniqueFd Store::lock() const {
  UniqueFd file(::open(state_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) throw system_error(errno, directory_, "can't be written to", choose_store());
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(file.get(), F_SETLK, &whole) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) {
    throw system_error(errno, state_path_, "can't be locked", "Keep the store on a local file system.");
  }
  ::fcntl(file.get(), F_GETLK, &whole);
  const std::string holder = whole.l_pid > 0 ? fmt::format(" (pid {})", whole.l_pid) : "";
  throw Error(directory_, fmt::format("another agent{} is writing to this store", holder),
              fmt::format("Stop it, or give each agent a {} of its own.", Setting::store));
}

void Store::remove_leftovers() const {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, ignored)) {
    if (is_leftover(entry.path().filename())) ::unlink(entry.path().c_str());
  }
}

// Only their dates tell how old the slices of earlier agents are. One that is dated in the future is taken to
// be as old as the next that was written.
void Store::remember_existing() {
  const std::vector<Slice> slices = list_slices(directory_);
  const std::int64_t now = wall_clock_now();
  std::vector<std::int64_t> ages(slices.size() + 1);
  for (std::size_t index = slices.size(); index-- > 0;) {
    const std::int64_t end = std::max<std::int64_t>(slices[index].end, 0);
    ages[index] = end > now ? ages[index + 1] : now - end;
  }
  {
    const std::lock_guard guard(mutex_);
    entries_.clear();
    bytes_ = 0;
  }
  for (std::size_t index = 0; index < slices.size(); ++index)
    remember(slices[index], boot_clock_now() - ages[index]);
}

void Store::remember(const Slice& slice, std::int64_t ended) {
  next_number_ = std::max(next_number_, slice.number + 1);
  struct stat file{};
  if (::lstat(slice_path(directory_, slice).c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return;
  // Small files take whole blocks, and a limit on size is about the disk.
  const std::int64_t bytes = std::max<std::int64_t>(file.st_size, file.st_blocks * 512);
  const std::lock_guard guard(mutex_);
  entries_.push_back({slice, bytes, ended});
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
  if (!is_claimed()) {
    claim();
    log_.warn({directory_, "the store or its lock was deleted, and has been made again"});
    const std::lock_guard guard(mutex_);
    write_push_mark();
  }
  const Slice slice{.begin = begin, .end = end, .number = next_number_};
  write_file(slice_path(directory_, slice), bytes);
  remember(slice, boot_clock_now());
}

void Store::trim(const Retention& retention) {
  const AsUser user;
  retention_log_.check_clock();
  if (!is_claimed()) return;
  std::vector<Slice> doomed;
  std::int64_t for_age = 0;
  {
    const std::lock_guard guard(mutex_);
    const std::int64_t now = boot_clock_now();
    const auto take = [&](const Entry& entry) {
      doomed.push_back(entry.slice);
      bytes_ -= entry.bytes;
    };
    // Not only the first few: slices from before a clock was set need not be in order of age.
    std::erase_if(entries_,
                  [&, last = entries_.empty() ? 0 : entries_.back().slice.number](const Entry& entry) {
                    const bool too_old =
                        retention.age > 0 && now - entry.ended > retention.age && entry.slice.number != last;
                    if (too_old) take(entry);
                    return too_old;
                  });
    for_age = std::ssize(doomed);
    for (; retention.bytes > 0 && bytes_ > retention.bytes && entries_.size() > 1; entries_.pop_front())
      take(entries_.front());
  }
  for (const Slice& slice : doomed) {
    const std::string path = slice_path(directory_, slice);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT)
      log_.warn(system_error(errno, path, "can't be deleted", "Delete it yourself.").problem());
  }
  retention_log_.deleted(for_age, std::ssize(doomed) - for_age);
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

std::int64_t Store::age_of(const Slice& slice) const {
  const std::lock_guard guard(mutex_);
  const auto found = find_from(slice.number);
  if (found == entries_.end() || found->slice.number != slice.number) return 0;
  return boot_clock_now() - found->ended + (slice.end - slice.begin);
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
  const std::lock_guard guard(mutex_);
  mark_ = mark;
  write_push_mark();
}

void Store::write_push_mark() const {
  // Always the same length, in one write: kill -9 leaves the old mark or the new.
  const std::string text = fmt::format("{:19} {:19} {:19}\n", mark_.slice, mark_.rows, mark_.parts);
  if (::pwrite(state_.get(), text.data(), text.size(), 0) != std::ssize(text)) {
    throw system_error(errno, state_path_, "writing failed", "Free some space, or write somewhere else.");
  }
}

}  // namespace flamewright
