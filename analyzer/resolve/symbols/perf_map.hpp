#pragma once

#include <optional>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/files/proc.hpp"
#include "analyzer/resolve/files/target_root.hpp"
#include "analyzer/resolve/range_map.hpp"

namespace flamewright {

// A process's JIT code, named by the /tmp/perf-PID.map that its runtime writes: "START SIZE name" in hex.
class PerfMap final : public CodeSource {
 public:
  PerfMap(const proc::Identity& owner, std::shared_ptr<const TargetRoot> root);

  std::string_view path() const override { return kJitModule; }
  FrameType type() const override { return FrameType::of(FrameKind::jit); }
  // Reads what has been added to the file since the last call. Of two lines for an address, the later holds.
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override;
  std::string missing_symbols_advice() const override;

 private:
  // Names stay in the file, which may grow for weeks.
  struct NamePlace {
    std::uint64_t offset;
    std::size_t size;
  };

  void reopen();
  void read_new_lines();
  void add_line(std::string_view line, std::uint64_t offset);

  proc::Identity owner_;
  std::shared_ptr<const TargetRoot> root_;
  std::string file_path_;
  RegularFile file_;
  std::string refusal_;  // why the file that is there is not used
  std::uint64_t read_to_ = 0;
  std::string last_bytes_read_;
  RangeMap<NamePlace> names_;
};

}  // namespace flamewright
