#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/runtimes/hotspot/counters.hpp"
#include "analyzer/runtimes/hotspot/freshness.hpp"

namespace flamewright::hotspot {

struct JavaMethod {
  struct Line {
    std::uint32_t first_bci = 0;
    std::uint32_t number = 0;
  };

  // `bci` is an index into the bytecode.
  SourceFrame frame_at(std::uint32_t bci) const;

  std::string name;  // such as java.util.HashMap.get
  std::string file;  // such as java/util/HashMap.java
  AddressSpan bytecode;
  std::uint64_t pool_cache = 0;  // which its interpreted frames hold too
  std::vector<Line> lines;       // by bci
  Freshness freshness;
  absl::flat_hash_map<std::uint32_t, CodeAddress> interpreted;  // its frames so far, by bci
};

// The JVM's methods, by the address of their Method.
class Methods {
 public:
  Methods(Target& target, const Layout& layout, const Counters& counters)
      : target_(target), layout_(layout), unloading_(target, counters.unloaded_classes) {}

  // Null when it can't be read. Valid until the next call.
  JavaMethod* find(std::uint64_t address, std::int64_t now);
  std::size_t bytes_held() const { return bytes_held_; }

 private:
  // A class that takes the place of an unloaded one often has the same addresses, so names are compared too.
  struct Identity {
    std::uint64_t const_method = 0, pool_cache = 0, name = 0, file = 0;
    std::uint32_t words = 0;
    std::uint16_t code_size = 0;
    bool has_lines = false;
    std::string holder;

    bool operator==(const Identity&) const = default;
  };
  struct Entry {
    Identity identity;
    JavaMethod method;
  };
  struct Pool {
    std::uint64_t cache = 0, file = 0;
    std::uint32_t length = 0;
    std::string holder;  // empty when it could not be read
    std::int64_t checked = 0;
  };

  JavaMethod* read(std::uint64_t address, const Identity& identity, std::int64_t now);
  const Pool& pool_at(std::uint64_t address, std::int64_t now);
  std::optional<Identity> identify(std::uint64_t address, std::int64_t now);
  std::optional<JavaMethod> read_method(const Identity& identity);
  std::string read_symbol(std::uint64_t address);

  Target& target_;
  const Layout& layout_;
  FreeCounter unloading_;
  absl::flat_hash_map<std::uint64_t, Entry> entries_;
  absl::flat_hash_map<std::uint64_t, Pool> pools_;
  std::size_t bytes_held_ = 0;
};

}  // namespace flamewright::hotspot
