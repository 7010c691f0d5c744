#include "analyzer/usecases/late_symbolization.hpp"

#include <absl/container/flat_hash_map.h>

#include <filesystem>

#include "analyzer/base/setting.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/binary_finder.hpp"
#include "analyzer/resolve/symbolize.hpp"
#include "analyzer/store/layout.hpp"

namespace flamewright {

LateSymbolizer::LateSymbolizer(const std::vector<std::string>& symbol_paths)
    : finder_(std::make_unique<BinaryFinder>(symbol_paths)) {}
LateSymbolizer::~LateSymbolizer() = default;

std::shared_ptr<CodeSource> LateSymbolizer::source_for(const Profile& profile, ModuleId module) {
  const std::string path(profile.string(profile.module(module).path));
  const std::string build_id(profile.string(profile.module(module).build_id));
  std::shared_ptr<CodeSource>& source = sources_[{path, build_id, profile.module(module).range.start}];
  if (source) return source;
  FoundBinary found = finder_->find(profile, module, BinaryFinder::Need::symbols);
  if (!found.elf) {
    const std::string remedy =
        build_id.empty() ? ""
                         : fmt::format(" Give {} the debug file of that build, or set DEBUGINFOD_URLS.",
                                       Setting::symbol_paths);
    return source =
               std::make_shared<Binary>(path, build_id, path.starts_with('[') ? "" : found.trouble + remedy);
  }
  const auto binary = std::make_shared<Binary>(path, found.elf, finder_->debug_search(), true);
  binary->set_found_at(std::move(found.path), load_bias_of(*found.elf, profile.module(module).range));
  return source = binary;
}

Profile LateSymbolizer::symbolize(const Profile& profile) {
  CodeSources sources(profile.modules().size());
  for (const Frame& frame : profile.frames()) {
    const bool is_native = frame.type.privilege == Privilege::user && frame.type.runtime == Runtime::native;
    std::shared_ptr<CodeSource>& source = sources[index_of(frame.module)];
    if (!source && is_native && frame.module != ModuleId::none && frame.line == 0 &&
        profile.location(frame.location).address != 0)
      source = source_for(profile, frame.module);
  }
  return flamewright::symbolize(profile, sources, RowDetail::per_sample).build();
}

void LateSymbolizer::write_store(const std::vector<std::string>& slices, const Selection& selection,
                                 const std::string& directory, Observer& observer) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::create_directories(directory, error);
  if (error)
    throw system_error(error.value(), directory, "can't be made",
                       "Name a new directory where you may write.");
  if (!fs::is_empty(directory, error))
    throw Error(directory, "is not empty", "Name a new directory. The store that is read stays as it is.");
  write_file(fs::path(directory) / kStoreStampName, kStoreStamp);
  std::uint64_t written = 0;
  const auto write_slice = [&](const std::string& file, const LoadedProfile& slice) {
    OutputFile output(fs::path(directory) / fs::path(file).filename());
    save_profile(symbolize(slice.profile), "pprof", output);
    output.commit();
    observer.progress("writing slices", ++written, slices.size());
  };
  selection.load_each(slices, observer, {.detail = RowDetail::per_sample, .addresses = true}, write_slice);
}

SymbolCoverage symbol_coverage(const Profile& profile) {
  absl::flat_hash_map<std::pair<ModuleId, std::uint64_t>, std::pair<bool, bool>> known;
  for (const Frame& frame : profile.frames()) {
    const std::uint64_t address = profile.location(frame.location).address;
    if (address == 0) continue;
    auto& [has_function, has_line] = known[{frame.module, address}];
    has_function = has_function || !frame.unsymbolized;
    has_line = has_line || frame.line != 0;
  }
  SymbolCoverage coverage{.addresses = std::ssize(known)};
  for (const auto& [address, has] : known) {
    coverage.with_function += has.first ? 1 : 0;
    coverage.with_line += has.second ? 1 : 0;
  }
  return coverage;
}

}  // namespace flamewright
