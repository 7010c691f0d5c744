#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <memory>

#include "analyzer/runtimes/v8/call_sites.hpp"
#include "analyzer/runtimes/v8/functions.hpp"
#include "analyzer/runtimes/v8/positions.hpp"

namespace flamewright::v8 {

// The first three are in V8's order.
enum class CodeKind : std::uint8_t { baseline, maglev, turbofan, other };

// What tells one piece of machine code from the next at its address.
struct CodeHead {
  AddressSpan instructions;
  CodeKind kind = CodeKind::other;
  std::uint64_t object = 0;  // the Code
  std::uint64_t data = 0;    // as Layout::code_data
  std::uint64_t table = 0;   // of source positions, or for baseline code of bytecode offsets
  std::uint64_t shared = 0;  // this and the rest are only for optimized code
  std::uint64_t literals = 0;
  std::uint64_t inlinings = 0;

  bool operator==(const CodeHead&) const = default;
  // Whether it was compiled from the function of this frame.
  bool belongs_to(const v8_frame& frame) const {
    if (kind == CodeKind::other) return false;
    return kind == CodeKind::baseline ? frame.code == object : frame.function.shared == shared;
  }
};

struct Inlining {
  std::shared_ptr<const Function> function;  // null when it could not be read
  SourcePosition call;
};

struct CodeTables {
  PositionTable positions;
  std::vector<Inlining> inlinings;
  bool has_only_calls = false;
  std::vector<CallSite> calls;
};

struct CompiledCode {
  CodeHead head;
  std::int64_t checked_at = 0;
  std::optional<CodeTables> tables;                        // read when they are first needed
  absl::flat_hash_map<std::uint64_t, CodeAddress> frames;  // that were named, by address
  std::shared_ptr<const Function> function;                // for which they were
};

// Finds the machine code that V8 has compiled, by an address in it.
class CodeSpace {
 public:
  explicit CodeSpace(Heap& heap) : heap_(heap) {}

  // Null when there is none, as in WebAssembly. Code is freed and moved, so what was read more than
  // `most_age` nanoseconds before `time` is checked.
  std::shared_ptr<CompiledCode> at(std::uint64_t address, std::int64_t time, std::uint64_t most_age);
  bool is_unchanged(const CodeHead& head);

  // Whether a word that may be anything is worth looking up.
  bool may_hold(std::uint64_t address) const { return regions_.contains(address >> kRegionBits); }

  std::size_t bytes_held() const { return (codes_.size() + misses_.size()) * sizeof(CompiledCode); }
  void clear();

 private:
  static constexpr unsigned kRegionBits = 26;

  struct Miss {
    std::int64_t time = 0;
    std::uint64_t wait = 0;  // until the next search
  };

  std::optional<CodeHead> read_head(std::uint64_t stream);
  std::optional<CodeHead> search_before(std::uint64_t address);

  Heap& heap_;
  std::map<std::uint64_t, std::shared_ptr<CompiledCode>> codes_;  // by the start of their instructions
  absl::flat_hash_map<std::uint64_t, Miss> misses_;               // by block
  absl::flat_hash_set<std::uint64_t> regions_;
  absl::flat_hash_set<std::uint64_t> stream_maps_;
};

}  // namespace flamewright::v8
