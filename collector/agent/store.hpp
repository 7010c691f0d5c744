#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/base/unique_fd.hpp"
#include "analyzer/store/layout.hpp"
#include "collector/agent/retention.hpp"

namespace flamewright {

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
  // Makes the directory if need be, and clears up after an agent that was killed.
  // Throws Error when it can't, or when another agent has it.
  Store(std::string directory, Log& log);

  const std::string& directory() const { return directory_; }

  // The slice appears whole and synced, or Error is thrown and nothing is left of it. A store that has
  // been deleted is first made and locked again.
  void add(std::int64_t begin, std::int64_t end, std::string_view bytes);
  // Deletes the slices that are too old, then the first written until the rest fit. The last always stays.
  void trim(const Retention& retention);

  // The oldest slice whose number is at least `number`.
  std::optional<Slice> first_from(std::int64_t number) const;
  // The time since a slice began, even if the clock has been set meanwhile. 0 when it has left the store.
  std::int64_t age_of(const Slice& slice) const;
  StoreUsage usage() const;

  PushMark push_mark() const;
  // Takes no new room, so it works on a full disk. Throws Error when the mark holds only until we exit.
  void set_push_mark(const PushMark& mark);

 private:
  struct Entry {
    Slice slice;
    std::int64_t bytes = 0;
    std::int64_t ended = 0;  // by boot_clock_now()
  };

  void claim();
  bool is_claimed() const;
  UniqueFd lock() const;
  void remove_leftovers() const;
  void remember(const Slice& slice, std::int64_t ended);
  void remember_existing();
  void read_push_mark();
  void write_push_mark() const;  // with mutex_ held
  std::deque<Entry>::const_iterator find_from(std::int64_t number) const;

  std::string directory_;
  std::string state_path_;
  Log& log_;
  RetentionLog retention_log_;
  std::int64_t next_number_ = 1;

  mutable std::mutex mutex_;
  UniqueFd state_;  // locked, and holds the mark
  std::deque<Entry> entries_;
  std::int64_t bytes_ = 0;
  PushMark mark_;
};

}  // namespace flamewright
