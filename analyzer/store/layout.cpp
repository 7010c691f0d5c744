#include "analyzer/store/layout.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kSliceEnding = ".pprof";

std::string timestamp_in_name(std::int64_t timestamp) {
  return absl::FormatTime("%Y%m%dT%H%M%E3SZ", absl::FromUnixNanos(timestamp), absl::UTCTimeZone());
}

bool read_timestamp_in_name(const std::string& text, std::int64_t& timestamp) {
  absl::Time time;
  if (!absl::ParseTime("%E4Y%m%dT%H%M%E3SZ", text, &time, nullptr)) return false;
  timestamp = absl::ToUnixNanos(time);
  return true;
}

}  // namespace

std::string Slice::file_name() const {
  return fmt::format("{}_{}_{}{}", timestamp_in_name(begin), timestamp_in_name(end), number, kSliceEnding);
}

std::optional<Slice> Slice::from_name(std::string_view name) {
  if (!name.ends_with(kSliceEnding)) return std::nullopt;
  const std::string stem(name.substr(0, name.size() - kSliceEnding.size()));
  const std::vector<std::string> parts = absl::StrSplit(stem, '_');
  Slice slice;
  const bool read = parts.size() == 3 && read_timestamp_in_name(parts[0], slice.begin) &&
                    read_timestamp_in_name(parts[1], slice.end) && absl::SimpleAtoi(parts[2], &slice.number);
  return read && slice.number > 0 && slice.file_name() == name ? std::optional(slice) : std::nullopt;
}

bool is_store(const std::string& path) {
  const auto stamp = try_read_file(std::filesystem::path(path) / kStoreStampName);
  if (path.empty() || !stamp) return false;
  if (*stamp == kStoreStamp) return true;
  throw Error(path, "is a store of a version that this Flamewright does not know",
              "Use a newer Flamewright, or name the .pprof files in it yourself.");
}

std::vector<Slice> list_slices(const std::string& directory) {
  std::vector<Slice> slices;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto slice = Slice::from_name(entry->path().filename().native())) slices.push_back(*slice);
  }
  if (error)
    throw system_error(error.value(), directory, "can't be listed", "Check the directory's permissions.");
  std::ranges::sort(slices, {}, [](const Slice& slice) { return std::pair(slice.number, slice.begin); });
  return slices;
}

std::string slice_path(const std::string& directory, const Slice& slice) {
  return std::filesystem::path(directory) / slice.file_name();
}

}  // namespace flamewright
