#include "analyzer/runtimes/script_code.hpp"

#include <fmt/format.h>

namespace flamewright {

CodeAddress ScriptCode::intern(std::vector<SourceFrame> frames) {
  std::string key;
  for (const SourceFrame& frame : frames) {
    key += fmt::format("{} {} {} {}{}", frame.line, frame.function.size(), frame.file.size(), frame.function,
                       frame.file);
  }
  const std::size_t bytes = 2 * key.size() + (frames.size() + 1) * sizeof(SourceFrame);
  const auto [entry, is_new] = numbers_.try_emplace(std::move(key), frames_.size());
  if (is_new) {
    const std::scoped_lock lock(frames_mutex_);
    frames_.push_back(std::move(frames));
    bytes_held_ += bytes;
  }
  return {this, entry->second};
}

std::vector<SymbolizedAddress> ScriptCode::symbolize(std::span<const std::uint64_t> addresses) {
  const std::scoped_lock lock(frames_mutex_);
  std::vector<SymbolizedAddress> results;
  results.reserve(addresses.size());
  for (const std::uint64_t number : addresses) results.push_back({.frames = frames_.at(number)});
  return results;
}

}  // namespace flamewright
