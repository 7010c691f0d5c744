#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <string>

#include "analyzer/resolve/kallsyms.hpp"

namespace flamewright {

class BpfSampler;

// Whether /proc/kallsyms shows this process real addresses.
bool kernel_addresses_visible();

// Symbols of the running kernel. Its table takes a while to read, so a thread does that during the recording.
class LiveKernelSymbolizer final : public KernelSymbolizer {
 public:
  LiveKernelSymbolizer();

  // Modules and BPF programs come and go, and without root the table is hidden: `bpf` answers for those.
  void also_ask(std::shared_ptr<BpfSampler> bpf) { bpf_ = std::move(bpf); }

  // From any thread.
  std::optional<KernelSymbol> find(std::uint64_t address) override;
  std::string remedy() const override;

 private:
  struct Table {
    Kallsyms symbols;
    std::uint64_t core_start = 0;
    std::uint64_t core_end = 0;
  };

  std::shared_future<std::shared_ptr<Table>> table_;
  std::shared_ptr<BpfSampler> bpf_;
};

}  // namespace flamewright
