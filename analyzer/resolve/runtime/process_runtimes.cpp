#include "analyzer/resolve/runtime/process_runtimes.hpp"

#include <algorithm>

#include "analyzer/base/time.hpp"
#include "analyzer/resolve/runtime/live_target.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostBinariesRemembered = 65'536;
constexpr std::size_t kMostRuntimeBytes = std::size_t{64} << 20;
constexpr std::int64_t kBetweenConfigurations = kNanosPerSecond / 10;

}  // namespace

const RuntimeKind* RuntimeDetector::kind_at(const Mapping& mapping, std::uint64_t start) {
  if (options_.runtimes.empty() || mapping.elf() == nullptr) return nullptr;
  // V8 maps a part of its binary a second time, near the code that it compiles.
  const auto begins_here = [&](const Elf64_Phdr& segment) {
    return is_code_segment(segment) && page_start(segment.p_vaddr) == start - mapping.bias;
  };
  if (std::ranges::none_of(mapping.elf()->segments(), begins_here)) return nullptr;
  if (const auto known = by_binary_.find(mapping.binary->serial()); known != by_binary_.end())
    return known->second;

  const DescriptorShortageWatch shortage;
  const auto binary = live_target(0, mapping.binary, 0);
  const auto found = std::ranges::find_if(
      options_.runtimes, [&](const RuntimeKind& kind) { return binary->exported(kind.symbol).has_value(); });
  const RuntimeKind* kind = found == options_.runtimes.end() ? nullptr : &*found;
  if (by_binary_.size() == kMostBinariesRemembered) by_binary_.clear();
  if (!shortage.happened()) by_binary_[mapping.binary->serial()] = kind;
  return kind;
}

void ProcessRuntimes::add(const RuntimeKind& kind, const Mapping& mapping, std::int32_t pid,
                          const ResolverOptions& options) {
  const auto known = std::ranges::find(loaded_, &kind, &Loaded::kind);
  if (known == loaded_.end()) {
    loaded_.push_back({&kind, mapping});
  } else if (known->mapping.binary != mapping.binary || known->mapping.bias != mapping.bias) {
    known->mapping = mapping;
    attached_.clear();
  }
  attach(pid);
  configure_sampler(pid, options);
}

ProcessRuntimes ProcessRuntimes::forked() const {
  ProcessRuntimes child;
  child.loaded_ = loaded_;
  return child;
}

void ProcessRuntimes::attach(std::int32_t pid) {
  for (const Loaded& runtime : std::span(loaded_).subspan(attached_.size()))
    attached_.push_back(runtime.kind->attach(live_target(pid, runtime.mapping.binary, runtime.mapping.bias)));
}

// The sampler runs one walker for a process.
void ProcessRuntimes::configure_sampler(std::int32_t pid, const ResolverOptions& options) const {
  if (!options.configure_sampler) return;
  for (const auto& runtime : attached_) {
    if (const SamplerSettings settings = runtime->sampler_settings(); settings.walker != 0)
      return options.configure_sampler(pid, settings);
  }
}

std::span<const std::unique_ptr<LanguageRuntime>> ProcessRuntimes::for_sample(
    const SampleEvent& sample, const ResolverOptions& options) {
  if (loaded_.empty()) return {};
  attach(sample.pid);
  // The sampler forgets processes that have long been idle, and a daemon's parent may have ended too early.
  if (sample.runtime_walker == 0 && sample.time >= next_configuration_) {
    configure_sampler(sample.pid, options);
    next_configuration_ = sample.time + kBetweenConfigurations;
  }
  return attached_;
}

void ProcessRuntimes::trim() {
  const auto is_large = [](const auto& runtime) { return runtime->bytes_held() > kMostRuntimeBytes; };
  if (std::ranges::any_of(attached_, is_large)) attached_.clear();
}

}  // namespace flamewright
