#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/model/frame.hpp"

namespace flamewright {

struct SourceFrame {
  std::string function;  // empty when unknown
  std::string file;
  std::uint32_t line = 0;
};

// What is at one address.
struct SymbolizedAddress {
  std::vector<SourceFrame> frames;   // the function, then the calls inlined into it; empty when unknown
  std::string module;                // only when it is not the source's path()
  std::uint64_t function_start = 0;  // only when the function is unknown, as in Location
};

// Anonymous memory that no language runtime has claimed.
inline constexpr std::string_view kJitModule = "[jit]";

// How many binaries' DWARF is loaded ahead, and how many are symbolized at once. It can be large.
inline constexpr std::size_t kMostDwarfAtOnce = 4;

// Something that holds code and can symbolize it: a binary, a process's JIT code, the kernel.
class CodeSource : public std::enable_shared_from_this<CodeSource> {
 public:
  virtual ~CodeSource() = default;

  virtual std::string_view path() const = 0;
  virtual std::string_view build_id() const { return {}; }
  virtual FrameType type() const = 0;
  // Empty when its addresses must not be stored: those of JIT code mean nothing later, and the kernel's would
  // tell every reader of the profile where it is loaded.
  virtual AddressRange range() const { return {}; }

  // One result for each address, which must be in rising order. Different sources may be asked at once.
  virtual std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) = 0;
  // The same from the symbol table alone, which is quick and starts no process.
  virtual std::vector<SymbolizedAddress> symbolize_without_dwarf(std::span<const std::uint64_t> addresses) {
    return symbolize(addresses);
  }

  // Starts the slow part of the next symbolize() early. Returns whether DWARF is held in memory until then.
  virtual bool prefetch(bool /*with_dwarf*/) { return false; }

  // Why symbols are missing and how to get them, in whole sentences. Empty when nothing can be done.
  virtual std::string missing_symbols_advice() const = 0;
  // Why inlined calls and lines are missing though there is DWARF, likewise.
  virtual std::string missing_lines_advice() const { return {}; }
  // Why no stack can be unwound through it, likewise.
  virtual std::string unwinding_advice() const { return {}; }
  // Why the names and callers that it gives may be wrong, likewise.
  virtual std::string doubt() const { return {}; }
};

// By a profile's ModuleId. Null for a module whose frames are to stay as they are.
using CodeSources = std::vector<std::shared_ptr<CodeSource>>;

// An address as its source knows it. The source is null when nothing is mapped there.
struct CodeAddress {
  CodeSource* source = nullptr;
  std::uint64_t address = 0;
};

}  // namespace flamewright
