#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/base/observer.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "analyzer/store/layout.hpp"

namespace flamewright {

// 0 is no limit.
struct Retention {
  std::int64_t age = kNanosPerSecond * 3600 * 24 * 7;
  std::int64_t bytes = std::int64_t{1} << 30;
};

// How far pushing has come: all slices before `slice` are done with, and the first parts of that one.
struct PushMark {
  std::int64_t slice = 0;
  std::int64_t rows = 0;
  std::int64_t parts = 0;
};

struct StoreUsage {
  std::int64_t slices = 0;
  std::int64_t bytes = 0;
  std::int64_t unpushed = 0;
};

// The writing side of a store, held by one agent at a time. One thread may add and trim while others read.
class Store {
 public:
  // Makes the folder if need be, and clears up after an agent that was killed.
  // Throws Error when it can't, or when another agent has it.
  explicit Store(std::string folder);

  const std::string& folder() const { return folder_; }

  // The slice appears whole and synced, or Error is thrown and nothing is left of it.
  void add(std::int64_t begin, std::int64_t end, std::string_view bytes);
  // Deletes the oldest slices until the rest are within `retention`. The newest always stays.
  void trim(const Retention& retention, std::int64_t now, Observer& observer);

  // The oldest slice whose number is at least `number`.
  std::optional<Slice> first_from(std::int64_t number) const;
  StoreUsage usage() const;

  PushMark push_mark() const;
  // Takes no new room, so it works on a full disk. Throws Error when the mark holds only until we exit.
  void set_push_mark(const PushMark& mark);

 private:
  struct Entry {
    Slice slice;
    std::int64_t bytes = 0;
  };

  void lock();
  void remove_leftovers() const;
  void remember(const Slice& slice);
  void read_push_mark();
  std::deque<Entry>::const_iterator find_from(std::int64_t number) const;

  std::string folder_;
  std::string state_path_;
  UniqueFd state_;  // locked, and holds the mark
  std::int64_t next_number_ = 1;

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::int64_t bytes_ = 0;
  PushMark mark_;
};

}  // namespace flamewright
