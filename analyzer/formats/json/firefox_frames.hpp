#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "analyzer/formats/json/firefox_table.hpp"
#include "analyzer/resolve/binary_finder.hpp"
#include "analyzer/resolve/code_source.hpp"

namespace flamewright::json {

// The frames of a Firefox profile. samply and Gecko leave native ones as addresses, for whoever has the
// binaries.
class FirefoxFrames {
 public:
  explicit FirefoxFrames(Reading& reading) : reading_(reading), builder_(reading.builder), finder_({}) {}

  // One for each row of the frame table. A table is the thread's own, or else in the process's `shared`.
  std::vector<FrameId> read(Value process, Value thread);

  // Once all rows are added. Names the addresses whose binaries are on this machine, and cautions about the
  // rest.
  void symbolize();

 private:
  std::vector<FrameId> read_gecko(Value table, const Column& strings, const Column& libraries);
  ModuleId module_of(std::optional<Value> library);
  FrameId unnamed(std::optional<Value> library, std::uint64_t offset, FrameType type);

  Reading& reading_;
  ProfileBuilder& builder_;
  BinaryFinder finder_;
  absl::flat_hash_map<ModuleId, std::uint64_t>
      bases_;  // the address in each binary from which the profile counts
  CodeSources sources_;
  std::set<std::string> missing_;
};

std::optional<Value> firefox_table(Value process, Value thread, std::string_view name);

}  // namespace flamewright::json
