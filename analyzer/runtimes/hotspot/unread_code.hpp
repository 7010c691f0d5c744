#pragma once

#include "analyzer/resolve/code_source.hpp"

namespace flamewright::hotspot {

inline constexpr std::string_view kJavaModule = "[java]";

// The code of a JVM that can't be read. It is marked as Java's, and still named by a perf map if there is
// one.
class UnreadCode final : public CodeSource {
 public:
  explicit UnreadCode(CodeSource& perf_map) : perf_map_(perf_map.shared_from_this()) {}

  std::string_view path() const override { return kJavaModule; }
  FrameType type() const override { return perf_map_->type(); }
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override {
    return perf_map_->symbolize(addresses);
  }
  std::string missing_symbols_advice() const override { return perf_map_->missing_symbols_advice(); }

 private:
  std::shared_ptr<CodeSource> perf_map_;
};

}  // namespace flamewright::hotspot
