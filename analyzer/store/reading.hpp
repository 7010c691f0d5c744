#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/formats/load.hpp"
#include "analyzer/query/filter.hpp"

// Stores as inputs, read while their agents write and delete. A `period` is of timestamps, not offsets.
namespace flamewright {

// As expand_directories(), but a store stands for those of its slices that reach into `period`.
// Throws Error, saying what time the store does hold, when there are none.
std::vector<std::string> expand_inputs(const std::vector<std::string>& paths, const TimeRange& period,
                                       Observer& observer, bool sniff = true);

// Whether every one is named as a slice is.
bool are_slices(const std::vector<std::string>& files);

// For those who read slices one by one: whether one that can't be read has been deleted since it was listed.
bool has_left_store(const std::string& file);
// Returns the same as a sentence, for a note.
std::string warn_of_deleted_slices(std::int64_t count, Observer& observer);

// The sum of the samples that the slices hold in `period`, with one slice in memory at a time.
// Slices that have been deleted since they were listed are left out, with a warning and a note.
LoadedProfile load_slices(const std::vector<std::string>& files, const TimeRange& period,
                          const ReadOptions& options, Observer& observer);

// `range`, which is of offsets from the profile's start, narrowed to the timestamps in `period`.
// Throws Error, without a place, when the start is not known.
TimeRange within_period(TimeRange range, const TimeRange& period, const Metadata& metadata);

}  // namespace flamewright
