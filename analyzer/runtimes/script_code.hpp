#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <string>
#include <vector>

#include "analyzer/resolve/code_source.hpp"

namespace flamewright {

// Frames that a language runtime has named already. Their code may be gone when the profile is symbolized, so
// each distinct one gets a number, which stands for its address until then. Make it with std::make_shared.
class ScriptCode final : public CodeSource {
 public:
  // `module` is in brackets, such as "[python]", and is also the name of a frame that could not be read.
  ScriptCode(std::string module, Runtime runtime) : module_(std::move(module)), runtime_(runtime) {}

  // A function, then the calls inlined into it.
  CodeAddress intern(std::vector<SourceFrame> frames);
  CodeAddress unreadable() { return {this, kUnreadable}; }
  std::size_t bytes_held() const { return bytes_held_; }

  std::string_view path() const override { return module_; }
  FrameType type() const override { return {.runtime = runtime_}; }
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override;
  std::string missing_symbols_advice() const override { return {}; }  // the runtime's caveats say why

 private:
  static constexpr std::uint64_t kUnreadable = 1;

  std::string module_;
  Runtime runtime_;
  absl::flat_hash_map<std::string, std::uint64_t> numbers_;
  std::size_t bytes_held_ = 0;
  std::mutex frames_mutex_;  // the agent symbolizes on another thread
  std::vector<std::vector<SourceFrame>> frames_ = std::vector<std::vector<SourceFrame>>(kUnreadable + 1);
};

}  // namespace flamewright
