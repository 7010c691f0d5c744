#include "analyzer/runtimes/hotspot/freshness.hpp"

namespace flamewright::hotspot {
namespace {

// An agent that redefines a class frees methods, which no counter tells.
constexpr std::uint64_t kLongestUnchecked = 4 * kLongestWait;

// Whether a sample at `time` was surely taken after the read that was made for a sample at `read`.
bool follows_read(std::int64_t time, std::optional<std::int64_t> read) {
  return !read || (time > *read && nanos_between(time, *read) > kLongestWait);
}

}  // namespace

bool Freshness::was_in_use(std::int64_t now) const {
  return nanos_between(now, checked) <= kLongestUnchecked + kLongestWait;
}

void FreeCounter::look(std::int64_t now) {
  looked_ = now;
  const auto value = address_ ? target_.value<std::uint64_t>(*address_) : std::nullopt;
  if (!value) return;
  const std::int64_t read = time_of_read(target_, now);
  if (!value_) first_read_ = read;
  if (value_ && value != value_) changed_ = std::max(read, changed_.value_or(read));
  value_ = value;
  last_read_ = std::max(now, target_.read_time());
}

// Once the process has ended, the last value also serves its last moments, if they are unwound in time.
bool FreeCounter::was_read_for(std::int64_t now) const {
  return now <= last_read_ || (!follows_read(now, last_read_) && time_of_read(target_, now) == now);
}

bool FreeCounter::needs_check(const Freshness& entry, std::int64_t now) {
  const std::uint64_t age = nanos_between(now, entry.checked);
  if (age <= kBetweenChecks) return false;
  if (!looked_ || nanos_between(now, *looked_) > kBetweenChecks) look(now);
  // Freeing may come long after the count, but not for what was in use after the count.
  return !value_ || age > kLongestUnchecked || !was_read_for(now) ||
         !follows_read(entry.checked, changed_ ? changed_ : first_read_);
}

bool FreeCounter::outlasts_process(const Freshness& entry, std::int64_t now) const {
  if (!value_) return nanos_between(now, entry.checked) <= kLongestWait;
  return follows_read(entry.checked, changed_) && was_read_for(now);
}

bool FreeCounter::may_have_freed_since(std::int64_t now) {
  look(now);
  return !follows_read(now, changed_);
}

}  // namespace flamewright::hotspot
