#include "analyzer/resolve/binary_finder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

// Without a build id, a file can only be taken on trust, where it ran and if it has not been written since.
FoundBinary find_in_place(const std::string& path, std::int64_t recorded_at) {
  auto elf = ElfFile::parse(RegularFile::open(path));
  if (!elf || !elf->build_id().empty() || recorded_at == 0 || elf->file().modified_at() > recorded_at) {
    return {.trouble =
                "It has no build id, so no file can be matched to it, and the one at its path is missing or "
                "may be newer than the recording. Link with --build-id, and record again."};
  }
  return {
      .elf = std::move(elf),
      .path = path,
      .trouble = fmt::format(
          "{} has no build id. It is assumed to be the file that ran, since it is older than the recording.",
          printable(path))};
}

}  // namespace

std::uint64_t load_bias_of(const ElfFile& elf, const AddressRange& range) {
  const auto code = std::ranges::find_if(elf.segments(), is_code_segment);
  if (range.limit == 0 || code == elf.segments().end() || page_start(code->p_vaddr) == range.start) return 0;
  // A separate debug file does not keep the offsets of its segments.
  const auto mapped =
      elf.has_code() ? elf.address_of_mapping(range.file_offset, range.limit - range.start) : std::nullopt;
  return range.start - mapped.value_or(page_start(code->p_vaddr));
}

BinaryFinder::BinaryFinder(const std::vector<std::string>& paths)
    : search_{kSystemDebugDirectory, perf_cache_directory(), std::make_shared<TargetRoot>(),
              std::make_shared<BuildIdIndex>(paths)} {}

FoundBinary BinaryFinder::find(const Profile& profile, ModuleId module, Need need) const {
  const std::string path(profile.string(profile.module(module).path));
  const std::string build_id(profile.string(profile.module(module).build_id));
  // The id becomes part of paths and URLs.
  const bool has_id =
      !build_id.empty() && build_id.find_first_not_of("0123456789abcdef") == std::string::npos;
  return has_id ? find_by_build_id(path, build_id, need) : find_in_place(path, profile.metadata().start_time);
}

FoundBinary BinaryFinder::find_by_build_id(const std::string& path, const std::string& build_id,
                                           Need need) const {
  std::vector<std::string> places = search_.index->paths_of(build_id);
  places.push_back(path);
  if (!search_.cache.empty())
    places.push_back(build_id_path(search_.cache, build_id) + (path == "[vdso]" ? "/vdso" : "/elf"));
  for (std::string& place : places) {
    auto elf = ElfFile::parse(RegularFile::open(place));
    if (elf && elf->build_id() == build_id && elf->has_code()) return {std::move(elf), std::move(place)};
  }
  if (auto elf = need == Need::code ? download_executable(build_id) : find_debug_file(build_id, search_))
    return {std::move(elf), path};
  return {.trouble = why_missing(path, build_id)};
}

std::string BinaryFinder::why_missing(const std::string& path, const std::string& build_id) const {
  const auto other_build = [&](const std::string& file, const std::string& id) {
    return fmt::format("{} is another build: its build id is {}, but the recorded binary's is {}.",
                       printable(file), id.empty() ? "missing" : id, build_id);
  };
  if (const auto debug_files = search_.index->paths_of(build_id); !debug_files.empty())
    return fmt::format("{} is only its debug file, which holds no code.", printable(debug_files.front()));
  if (const BuildIdIndex::File* file = search_.index->lookalike(path))
    return other_build(file->path, file->build_id);
  if (const auto elf = ElfFile::parse(RegularFile::open(path))) return other_build(path, elf->build_id());
  return fmt::format("No file has its build id, {}.", build_id);
}

}  // namespace flamewright
