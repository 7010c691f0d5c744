#include "analyzer/query/source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

constexpr off_t kLargestSource = off_t{16} << 20;

using SourcePlace = LineCosts::key_type;

template <class IsChosen>
LineCosts costs_by_place(const WeightedStacks& stacks, const IsChosen& is_chosen) {
  const Profile& profile = stacks.profile();
  LineCosts costs;
  std::map<SourcePlace, std::uint32_t> depths;
  const auto when_ours = [&](StackId stack, const auto& act) {
    const FrameId id = profile.stacks().frame(stack);
    if (is_chosen(id)) act(SourcePlace(profile.string(profile.frame(id).file), profile.frame(id).line));
  };
  stacks.walk(
      [&](StackId stack) {
        when_ours(stack, [&](SourcePlace place) {
          Cost& cost = costs[place];
          if (depths[place]++ == 0) cost.total += stacks.total(stack);
          std::int64_t self = stacks.total(stack);
          stacks.for_each_child(stack, [&](StackId child) { self -= stacks.total(child); });
          cost.self += self;
        });
      },
      [&](StackId stack) { when_ours(stack, [&](SourcePlace place) { --depths[place]; }); });
  return costs;
}

std::vector<std::string> source_candidates(const std::string& file,
                                           const std::vector<std::string>& directories) {
  std::vector<std::string> paths;
  for (const std::string& directory : directories) {
    paths.push_back(fmt::format("{}/{}", directory, file));
    for (auto slash = file.find('/'); slash != std::string::npos; slash = file.find('/', slash + 1))
      paths.push_back(directory + file.substr(slash));
  }
  paths.push_back(file);
  return paths;
}

struct SourceFile {
  std::string path;
  std::vector<std::string> lines;
  std::time_t modified = 0;
};

SourceFile find_source(const std::string& file, const std::vector<std::string>& directories) {
  for (const std::string& path : source_candidates(file, directories)) {
    // The profile chose this path, so it may name a pipe, a device, or an endless file of /proc, sized 0.
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > kLargestSource)
      continue;
    SourceFile found{.path = path, .modified = status.st_mtime};
    std::ifstream in(path);
    for (std::string line; std::getline(in, line);) {
      if (line.ends_with('\r')) line.pop_back();
      found.lines.push_back(std::move(line));
    }
    if (!found.lines.empty()) return found;
  }
  return {};
}

void read_source(SourceListing& listing, const std::vector<std::string>& directories,
                 const Metadata& metadata) {
  SourceFile found = find_source(listing.file, directories);
  listing.text = std::move(found.lines);
  if (listing.text.empty()) {
    listing.caveats.push_back(
        fmt::format("{} can't be read here, so only line numbers are shown.", listing.file));
  } else if (listing.costs.rbegin()->first > listing.text.size()) {
    listing.caveats.push_back(fmt::format("{} is shorter than the file that was compiled.", found.path));
  } else if (metadata.start_time > 0 && found.modified > metadata.start_time / kNanosPerSecond) {
    listing.caveats.push_back(
        fmt::format("{} is newer than the recording, so lines may have moved.", found.path));
  }
}

}  // namespace

std::vector<std::string> read_source_file(const std::string& file,
                                          const std::vector<std::string>& source_directories) {
  return find_source(file, source_directories).lines;
}

std::string displayed_source(std::string_view line) {
  constexpr std::size_t kTabStop = 4;
  std::string text;
  for (const char character : line.substr(0, 1000)) {
    if (character == '\t') {
      text.append(kTabStop - text.size() % kTabStop, ' ');
    } else {
      text += character;
    }
  }
  return text;
}

SourceListing list_source(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions,
                          const std::vector<std::string>& source_directories) {
  return list_source(costs_by_place(stacks, [&](FrameId frame) { return functions.of(frame) == function; }),
                     stacks.profile().metadata(), source_directories);
}

SourceListing list_source(const LineCosts& costs, const Metadata& metadata,
                          const std::vector<std::string>& source_directories) {
  std::map<std::string_view, double> files;
  for (const auto& [place, cost] : costs) {
    if (!place.first.empty() && place.second != 0) files[place.first] += static_cast<double>(cost.total);
  }
  SourceListing listing;
  if (files.empty()) {
    listing.caveats.emplace_back(
        "The profile has no source lines for this function. They come from debug information: build with -g, "
        "or install the program's debug package, and record again or run 'flamewright symbolize'.");
    return listing;
  }
  listing.file = std::ranges::max_element(files, {}, [](const auto& entry) { return entry.second; })->first;
  bool left_out = false;
  for (const auto& [place, cost] : costs) {
    const bool listed = place.first == listing.file && place.second != 0;
    if (listed) listing.costs[place.second] = cost;
    left_out = left_out || (!listed && cost.total > 0);
  }
  if (left_out)
    listing.caveats.emplace_back("Some of the function's samples are in other files, or have no line.");
  read_source(listing, source_directories, metadata);
  return listing;
}

void add_other_functions(SourceListing& listing, FunctionId listed, const WeightedStacks& stacks,
                         const FunctionTable& functions) {
  const Profile& profile = stacks.profile();
  const auto file = profile.strings().find(listing.file);
  const auto is_other = [&](FrameId frame) {
    return profile.frame(frame).file == file && profile.frame(frame).line != 0 &&
           functions.of(frame) != listed;
  };
  for (const auto& [place, cost] : costs_by_place(stacks, is_other))
    listing.costs.try_emplace(place.second, cost);
}

StackId heaviest_stack_of(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions) {
  const StackTree& tree = stacks.profile().stacks();
  StackId heaviest = StackId::root;
  std::int64_t weight = 0;
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    if (stacks.total(stack) <= weight || functions.of(tree.frame(stack)) != function) continue;
    heaviest = stack;
    weight = stacks.total(stack);
  }
  return heaviest;
}

}  // namespace flamewright
