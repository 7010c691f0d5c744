#pragma once

#include <memory>
#include <string>

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/kernel_symbolizer.hpp"
#include "analyzer/resolve/runtime/language_runtime.hpp"
#include "analyzer/resolve/symbols/debug_files.hpp"

namespace flamewright {

enum class UnwindMode : std::uint8_t {
  dwarf,  // unwind tables over the copied stack, and frame pointers for code that has no tables
  fp,     // the sample's user_chain as it is
};

struct ResolverOptions {
  UnwindMode unwind = UnwindMode::dwarf;
  std::size_t max_depth = 1024;  // user frames, inlined ones not counted
  // The kernel's limit on a call chain (perf_event_max_stack). A user_chain that reaches it is truncated.
  std::size_t chain_limit = 127;
  RowDetail detail = RowDetail::per_sample;
  // Whether pids are those of this machine's /proc, now. If not, files are found by path and build id only.
  bool live = true;
  // When not live: whether the recording kernel is the running one, and a timestamp that the recording ended
  // before, or 0. A file without a recorded build id that was written later is not used.
  bool same_kernel = true;
  std::int64_t recorded_before = 0;
  // Whether stacks that are not complete stand under a marker. If not, call chains are kept just as they
  // came.
  bool mark_short_stacks = true;
  // Inlined calls, files and lines from DWARF. Without them symbolization takes less time and memory.
  bool source_lines = true;
  bool prefetch_symbols =
      false;              // load them on another thread, while samples are unwound. Only when not live
  bool addresses = true;  // whether frames keep them once they are symbolized
  std::shared_ptr<KernelSymbolizer> kernel_symbolizer;  // without it kernel frames have no symbols
  std::string debug_directory = kSystemDebugDirectory;
  std::string build_id_cache;         // a directory laid out as perf's ~/.debug
  std::vector<RuntimeKind> runtimes;  // those to look for. Only when live
  // Has the sampler run a walker for a process, and for those that it forks.
  std::function<void(std::int32_t pid, const SamplerSettings&)> configure_sampler;
  // That of the samples. Without one, their registers and stack copies are of no use.
  const Architecture* architecture = host_architecture();
};

}  // namespace flamewright
