#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "analyzer/resolve/address_space.hpp"
#include "analyzer/resolve/options.hpp"

namespace flamewright {

// Tells which binaries hold a language runtime. It reads each once.
class RuntimeDetector {
 public:
  // `options` must outlive it.
  explicit RuntimeDetector(const ResolverOptions& options) : options_(options) {}

  // Null unless the mapping at `start` begins the code of such a binary.
  const RuntimeKind* kind_at(const Mapping& mapping, std::uint64_t start);

 private:
  const ResolverOptions& options_;
  absl::flat_hash_map<std::uint64_t, const RuntimeKind*> by_binary_;
};

// The language runtimes of one process.
class ProcessRuntimes {
 public:
  void add(const RuntimeKind& kind, const Mapping& mapping, std::int32_t pid, const ResolverOptions& options);
  // Those of a child that it has forked.
  ProcessRuntimes forked() const;

  // Ready for `sample`.
  std::span<const std::unique_ptr<LanguageRuntime>> for_sample(const SampleEvent& sample,
                                                               const ResolverOptions& options);
  // Called between profiles.
  void trim();

 private:
  struct Loaded {
    const RuntimeKind* kind;
    Mapping mapping;
  };

  void attach(std::int32_t pid);
  void configure_sampler(std::int32_t pid, const ResolverOptions& options) const;

  std::vector<Loaded> loaded_;
  std::vector<std::unique_ptr<LanguageRuntime>> attached_;  // for each of those, or for the first few
  std::int64_t next_configuration_ = 0;
};

}  // namespace flamewright
