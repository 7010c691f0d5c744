#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "analyzer/runtimes/cpython/qualified_names.hpp"
#include "analyzer/runtimes/script_code.hpp"

namespace flamewright::cpython {

// Names sampled frames, reading each code object once.
class CodeCache {
 public:
  // All three must outlive it.
  CodeCache(Target& target, const Layout& layout, ScriptCode& scripts)
      : layout_(layout),
        scripts_(scripts),
        objects_(target, layout),
        qualified_names_(target, layout, objects_) {}

  // Empty when the code object can't be read, or is no longer the one that was sampled. Without a source for
  // a frame that the interpreter uses internally, and that tracebacks leave out too.
  std::optional<CodeAddress> frame(const cpython_frame& sampled, const ObjectCopies& copies);
  std::size_t bytes_held() const { return bytes_held_ + qualified_names_.bytes_held(); }

 private:
  struct Code {
    SourceFrame start;
    std::optional<std::string> line_table;
    absl::flat_hash_map<std::int32_t, CodeAddress> by_instruction;
  };

  std::optional<Code> read(const cpython_frame& sampled, ObjectReader& objects, bool needs_lines);

  const Layout& layout_;
  ScriptCode& scripts_;
  ObjectReader objects_;
  QualifiedNames qualified_names_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint32_t>, Code> codes_;  // by address and cookie
  std::size_t bytes_held_ = 0;
};

}  // namespace flamewright::cpython
