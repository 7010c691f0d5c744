#include "analyzer/formats/load.hpp"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/formats/table.hpp"
#include "analyzer/model/merger.hpp"

namespace flamewright {
namespace {

LoadedProfile load_input(Input input, const ReadOptions& options, Observer& observer) try {
  const Format& format = options.format.empty() ? format_of(input) : format_named(options.format);
  Reading reading(input, options, observer);
  format.read(reading);
  return std::move(reading).finish(format.name);
} catch (const std::bad_alloc&) {
  throw Error({}, "does not fit in the available memory", "Give it more memory, or a shorter recording.");
}

// A file that can't be opened or decoded may well be a profile, so that remains an error.
bool is_profile_or_warn(const std::string& path, Observer& observer) {
  Input input = placing_errors(path, [&] { return Input::open(path); });
  placing_errors(path, [&] { return input.head(); });
  try {
    format_of(input, Confidence::likely);
    return true;
  } catch (const Error& error) {
    observer.warn({path, "skipped, because it " + error.problem().what});
    return false;
  }
}

std::vector<std::string> profiles_in(const std::string& directory, Observer& observer, bool sniff) {
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored) && !entry->path().filename().string().starts_with('.')) {
      files.push_back(entry->path());
    }
  }
  if (error)
    throw system_error(error.value(), directory, "can't be listed", "Check the directory's permissions.");
  std::ranges::sort(files);
  if (sniff)
    std::erase_if(files, [&](const std::string& file) { return !is_profile_or_warn(file, observer); });
  if (files.empty()) {
    throw Error(directory, "holds no profiles",
                "Subdirectories and hidden files are not read: name them yourself.");
  }
  return files;
}

}  // namespace

LoadedProfile load_profile(const std::string& path, const ReadOptions& options, Observer& observer) {
  return placing_errors(input_name(path), [&] { return load_input(Input::open(path), options, observer); });
}

LoadedProfile load_bytes(const std::string& name, std::string_view bytes, const ReadOptions& options,
                         Observer& observer) {
  return placing_errors(name, [&] { return load_input(Input::from_memory(name, bytes), options, observer); });
}

std::vector<std::string> readable_formats() {
  std::vector<std::string> values;
  for (const Format& format : formats()) values.push_back(format_flag_value(format.name));
  return values;
}

std::vector<std::string> expand_directories(const std::vector<std::string>& paths, Observer& observer,
                                            bool sniff) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path == "-" || !std::filesystem::is_directory(path, ignored)) {
      files.push_back(path);
    } else {
      std::ranges::move(profiles_in(path, observer, sniff), std::back_inserter(files));
    }
  }
  return files;
}

LoadedProfile load_merged(const std::vector<std::string>& files, const ReadOptions& options,
                          Observer& observer) {
  if (files.size() == 1) return load_profile(files.front(), options, observer);
  ProfileMerger merger(options.detail);
  std::vector<std::string> names;
  bool differential = false;
  for (const std::string& file : files) {
    const LoadedProfile loaded = load_profile(file, options, observer);
    if (names.empty()) differential = loaded.differential;
    if (loaded.differential != differential) {
      throw Error(input_name(file), "files with one column of weights can't be added to files with two",
                  "Read them one by one.");
    }
    placing_errors(input_name(file), [&] { merger.add(loaded.profile); });
    if (std::ranges::find(names, loaded.format) == names.end()) names.push_back(loaded.format);
  }
  return {std::move(merger).build(), absl::StrJoin(names, ", "), differential};
}

}  // namespace flamewright
