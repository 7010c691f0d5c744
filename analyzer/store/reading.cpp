#include "analyzer/store/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/model/merger.hpp"
#include "analyzer/store/layout.hpp"

namespace flamewright {
namespace {

// How much later than its name says a slice may end.
constexpr std::int64_t kNameRounding = 1'000'000;
// For a store that another machine wrote.
constexpr std::int64_t kClockTolerance = 60 * kNanosPerSecond;

std::optional<Slice> slice_at(const std::string& path) {
  return Slice::from_name(std::filesystem::path(path).filename().native());
}

void append_slices(const std::string& directory, const TimeRange& period, std::vector<std::string>& files,
                   Observer& observer) {
  const std::vector<Slice> slices = list_slices(directory);
  if (slices.empty()) {
    throw Error(directory, "the store holds no slices yet",
                "Wait until the agent has written its first slice.");
  }
  const std::size_t before = files.size();
  const std::int64_t future = wall_clock_now() + kClockTolerance;
  std::int64_t misdated = 0;
  for (const Slice& slice : slices) {
    if (slice.begin < period.end && slice.end + kNameRounding > period.begin) {
      files.push_back(slice_path(directory, slice));
      misdated += slice.begin > future ? 1 : 0;
    }
  }
  if (misdated > 0 && period != TimeRange{}) {
    observer.warn({directory,
                   fmt::format("the selection includes {} dated in the future", counted(misdated, "slice")),
                   "A clock was wrong, so when they were recorded is not known. End the period at 'now' to "
                   "leave them out."});
  }
  if (files.size() > before) return;
  throw Error(directory, "the store holds nothing from that time",
              fmt::format("Its slices run from {} to {}.", format_timestamp(slices.front().begin),
                          format_timestamp(slices.back().end)));
}

// Only the slices at the edges of the period need the times of their samples.
Profile load_slice(const std::string& file, const TimeRange& period, const ReadOptions& options,
                   Observer& observer) {
  const Slice slice = slice_at(file).value();
  const bool inside = period.holds(slice.begin) && period.holds(slice.end + kNameRounding);
  Profile profile =
      load_profile(
          file, {.detail = inside ? options.detail : RowDetail::per_sample, .addresses = options.addresses},
          observer)
          .profile;
  if (inside) return profile;
  return apply_filter(profile, {.time = within_period({}, period, profile.metadata())}, options.detail);
}

}  // namespace

std::vector<std::string> expand_inputs(const std::vector<std::string>& paths, const TimeRange& period,
                                       Observer& observer, bool sniff) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (is_store(path)) {
      append_slices(path, period, files, observer);
    } else {
      std::ranges::move(expand_directories({path}, observer, sniff), std::back_inserter(files));
    }
  }
  return files;
}

bool are_slices(const std::vector<std::string>& files) {
  return std::ranges::all_of(files, [](const std::string& file) { return slice_at(file).has_value(); });
}

bool has_left_store(const std::string& file) {
  std::error_code unknown;
  return slice_at(file) && !std::filesystem::exists(file, unknown) && !unknown;
}

std::string warn_of_deleted_slices(std::int64_t count, Observer& observer) {
  const std::string loss = fmt::format("{} left the store before being read", counted(count, "slice"));
  observer.warn({.what = loss,
                 .remedy = fmt::format("The agent deletes the oldest: see its {} and {}.",
                                       Setting::retention_age, Setting::retention_size)});
  return loss + '.';
}

LoadedProfile load_slices(const std::vector<std::string>& files, const TimeRange& period,
                          const ReadOptions& options, Observer& observer) {
  ProfileMerger merger(options.detail);
  std::int64_t deleted = 0;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string& file = files[index];
    try {
      merger.add(load_slice(file, period, options, observer));
    } catch (const Error& error) {
      if (!has_left_store(file) || ++deleted == std::ssize(files))
        throw Error(file, error.problem().what, error.problem().remedy);
    }
    observer.progress("reading slices", index + 1, files.size());
  }
  if (deleted > 0) merger.add_note({"deleted-slices", warn_of_deleted_slices(deleted, observer)});
  return {std::move(merger).build(), "pprof"};
}

TimeRange within_period(TimeRange range, const TimeRange& period, const Metadata& metadata) {
  if (metadata.start_time <= 0) {
    throw Error({}, "the profile does not say when it was recorded",
                fmt::format("Choose a range from its start with {}.", Setting::time_range));
  }
  const TimeRange open;
  if (period.begin != open.begin) range.begin = std::max(range.begin, period.begin - metadata.start_time);
  if (period.end != open.end) range.end = std::min(range.end, period.end - metadata.start_time);
  return range;
}

}  // namespace flamewright
