#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A store is a directory of pprof files, one for each slice of time, that an agent fills.
namespace flamewright {

// The hidden file that makes a directory a store, and what it holds.
inline constexpr std::string_view kStoreStampName = ".flamewright-store";
inline constexpr std::string_view kStoreStamp = "flamewright store 1\n";

// What a slice's name says: 20260301T140000.000Z_20260301T140010.000Z_42.pprof
struct Slice {
  std::int64_t begin = 0;  // timestamps; a name keeps their whole milliseconds
  std::int64_t end = 0;
  std::int64_t number = 0;  // counts up in each store, even when the clock is set back

  std::string file_name() const;
  // Empty for any name that file_name() would not give.
  static std::optional<Slice> from_name(std::string_view name);
};

// Throws Error for a store of another version.
bool is_store(const std::string& path);

// In the order in which they were written. No slice is opened. Throws Error when the directory can't be read.
std::vector<Slice> list_slices(const std::string& directory);

std::string slice_path(const std::string& directory, const Slice& slice);

}  // namespace flamewright
