#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/runtimes/hotspot/freshness.hpp"
#include "analyzer/runtimes/hotspot/layout.hpp"

namespace flamewright::hotspot {

enum class BlobKind : std::uint8_t {
  compiled,        // a Java method
  native_wrapper,  // what compiled code calls for a native method
  interpreter,
  adapter,         // between the interpreter's calling convention and the compilers'
  frameless,       // never moves the stack pointer: virtual dispatch, inline caches, signature handlers
  native_callee,   // called by native code: JNI's fast getters, and upcalls of the foreign function API
  continuation,    // copies a virtual thread's frames from the heap
  deoptimization,  // replaces a compiled frame with interpreted ones
  safepoint,       // entered from a poll, not by a call
  routines,        // intrinsics and other stubs that the JVM never frees
  stub,            // any other
};

// What a compiler recorded of an nmethod, to tell the methods and bytecodes behind its instructions.
struct DebugInfo {
  struct PcDesc {
    std::uint64_t pc = 0;     // the end of the instructions that it describes
    std::uint32_t scope = 0;  // an offset in `scopes`
  };
  struct Scope {
    std::uint64_t method = 0;
    std::uint32_t bci = 0;
  };

  // The first at or after `pc`, or null.
  const PcDesc* at_or_after(std::uint64_t pc) const;
  bool describes(std::uint64_t pc) const;
  // The compiled method, then the calls inlined into it. Empty when the data make no sense.
  std::vector<Scope> scopes_at(std::uint32_t offset, int java_version) const;

  std::vector<PcDesc> pcs;
  std::string scopes;
  std::string metadata;
};

// A CodeBlob: one allocation in the code cache.
class Blob {
 public:
  // `block` is the address of the allocator's header before it. `bytes_taken` must outlive it, and is raised
  // by all that it reads to keep.
  static std::optional<Blob> read(Target& target, const Layout& layout, std::uint64_t block,
                                  std::size_t& bytes_taken);
  // Whether the JVM still has it. False too when that can't be read.
  bool is_unchanged(Target& target, const Layout& layout) const;

  bool is_nmethod() const { return kind == BlobKind::compiled || kind == BlobKind::native_wrapper; }
  bool is_permanent() const { return kind == BlobKind::interpreter || kind == BlobKind::routines; }
  bool is_deopt_handler(std::uint64_t pc) const {
    return kind == BlobKind::compiled && (pc == deopt_handler || pc == deopt_mh_handler);
  }
  // Enough of the code from `address` for one instruction, or less at its end. Valid until the next call.
  std::string_view code_at(Target& target, std::uint64_t address);
  // Empty unless a call ends at `pc`; then its target, or 0 when the code does not tell.
  std::optional<std::uint64_t> call_before(Target& target, std::uint64_t pc);

  BlobKind kind = BlobKind::stub;
  std::string name;
  AddressSpan block, code;
  std::uint64_t frame_bytes = 0;  // with the return address; 0 when it has no frame of a fixed size

  Freshness freshness;

  // Of nmethods:
  std::uint32_t compile_id = 0;  // rises in the order in which compilations are asked for
  std::uint64_t method = 0;
  std::uint64_t stubs = 0;  // where its own code ends
  std::uint64_t deopt_handler = 0, deopt_mh_handler = 0;
  std::uint64_t original_pc_offset = 0;  // where a deoptimized frame keeps its return address
  DebugInfo debug;

  absl::flat_hash_map<std::uint64_t, CodeAddress> names;  // its frames so far, by scope or by stub

 private:
  bool read_nmethod(Target& target, const Layout& layout, std::string_view header);

  std::uint64_t name_address_ = 0;
  std::size_t* bytes_taken_ = nullptr;
  absl::flat_hash_map<std::uint64_t, std::string> chunks_;
};

}  // namespace flamewright::hotspot
