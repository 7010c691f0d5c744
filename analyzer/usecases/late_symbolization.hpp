#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/usecases/selection.hpp"

namespace flamewright {

class BinaryFinder;
class CodeSource;

// Adds functions, lines and inlined calls to stored profiles, from files that have turned up since.
class LateSymbolizer {
 public:
  // Each path is a binary, a debug file, or a directory of them. Throws Error when one can't be read.
  explicit LateSymbolizer(const std::vector<std::string>& symbol_paths);
  ~LateSymbolizer();

  // `profile` must have been read with its addresses.
  Profile symbolize(const Profile& profile);

  // Writes each of `slices`, symbolized, into a new store. Those without addresses are copied as they are.
  void write_store(const std::vector<std::string>& slices, const Selection& selection,
                   const std::string& directory, Observer& observer);

 private:
  std::shared_ptr<CodeSource> source_for(const Profile& profile, ModuleId module);

  std::unique_ptr<BinaryFinder> finder_;
  // By path, build id and first address. Each remembers its answers, so DWARF is read once for a whole store.
  std::map<std::tuple<std::string, std::string, std::uint64_t>, std::shared_ptr<CodeSource>> sources_;
};

// Of the distinct addresses in a profile.
struct SymbolCoverage {
  std::int64_t addresses = 0;
  std::int64_t with_function = 0;
  std::int64_t with_line = 0;

  bool operator==(const SymbolCoverage&) const = default;
};

SymbolCoverage symbol_coverage(const Profile& profile);

}  // namespace flamewright
