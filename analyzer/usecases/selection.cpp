#include "analyzer/usecases/selection.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/base/text.hpp"
#include "analyzer/formats/events.hpp"
#include "analyzer/store/reading.hpp"

namespace flamewright {

std::string name_inputs(const std::vector<std::string>& files) {
  if (files.size() != 1) return counted(static_cast<std::int64_t>(files.size()), "file");
  return input_name(files[0]);
}

std::vector<std::string> Selection::files(const std::vector<std::string>& paths, Observer& observer) const {
  if (!paths.empty()) return expand_inputs(paths, period.value_or(TimeRange{}), observer, format.empty());
  if (::isatty(STDIN_FILENO) == 1) throw Error({}, "no profile was given", "Name a file, or pipe one in.");
  return {"-"};
}

LoadedProfile Selection::load(const std::vector<std::string>& files, Observer& observer,
                              ReadOptions options) const {
  // Slices are cut to the period one by one, so that a day of them need not be in memory sample by sample.
  const bool sliced = are_slices(files);
  const bool period_left = period && !sliced;
  const RowDetail detail = options.detail;
  if (filter.time || period_left) options.detail = RowDetail::per_sample;
  if (!sliced) options.format = format;
  LoadedProfile loaded = sliced ? load_slices(files, period.value_or(TimeRange{}), options, observer)
                                : load_merged(files, options, observer);
  Filter applied = filter;
  applied.fold_interpreter = !show_interpreter && has_interpreter_frames(loaded.profile);
  if (applied == Filter{} && !period_left) return loaded;

  const std::size_t rows_before = loaded.profile.row_count();
  try {
    if (const auto event = filter.metric.empty() ? std::nullopt : find_event(loaded.profile, filter.metric))
      applied.metric = loaded.profile.metric(*event).name;
    if (period_left)
      applied.time = within_period(filter.time.value_or(TimeRange{}), *period, loaded.profile.metadata());
    loaded.profile = apply_filter(loaded.profile, applied, detail);
  } catch (const Error& error) {
    throw Error(name_inputs(files), error.problem().what, error.problem().remedy);
  }
  if (rows_before > 0 && loaded.profile.row_count() == 0) {
    observer.warn({name_inputs(files), "the selection leaves no samples",
                   "Loosen the selection. 'flamewright info' and 'top' show what there is."});
  }
  // Choosing one of two columns makes it an ordinary profile.
  loaded.differential = loaded.differential && filter.metric.empty();
  return loaded;
}

// Other profiles are summed, which takes far less memory. A pipe can't be read twice to find out.
Profile Selection::load_for_report(const std::vector<std::string>& files, Observer& observer) const {
  const auto is_file = [](const std::string& path) {
    std::error_code absent;
    return path != "-" && std::filesystem::is_regular_file(path, absent);
  };
  const ReadOptions timed{.detail = RowDetail::per_sample};
  if (!std::ranges::all_of(files, is_file)) return load(files, observer, timed).profile;
  Profile summed = load(files, observer).profile;
  if (!summed.find_metric(kWaitsMetric) && !summed.find_metric(kFreedSpaceMetric)) return summed;
  MuteObserver warned_already;
  return load(files, warned_already, timed).profile;
}

std::optional<std::string> Selection::load_each(const std::vector<std::string>& files, Observer& observer,
                                                const ReadOptions& options, const RunVisitor& visit) const {
  std::int64_t deleted = 0;
  for (const std::string& file : files) {
    std::optional<LoadedProfile> run;
    try {
      run = load({file}, observer, options);
    } catch (const Error&) {
      if (!has_left_store(file) || ++deleted == std::ssize(files)) throw;
    }
    if (run) visit(file, std::move(*run));
  }
  return deleted > 0 ? std::optional(warn_of_deleted_slices(deleted, observer)) : std::nullopt;
}

}  // namespace flamewright
