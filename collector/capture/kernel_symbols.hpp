#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

class BpfSampler;

// Whether /proc/kallsyms shows this process real addresses.
bool kernel_addresses_visible();

// Names in the running kernel. Its table takes a while to read, so a thread does that during the recording.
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
    struct Entry {
      std::uint64_t address;
      std::uint32_t name;  // offsets of NUL-terminated strings in `text`
      std::uint32_t module;
    };
    void add(std::string_view name, std::string_view module, std::uint64_t address);

    std::vector<Entry> entries;
    std::string text = std::string(1, '\0');
    std::uint64_t core_end = 0;
    // BCC serves only root, while the kernel may show its addresses to others too.
    std::unique_ptr<KernelSymbolizer> without_bcc;
  };
  static Table read_table();

  std::shared_future<Table> table_;
  std::shared_ptr<BpfSampler> bpf_;
};

}  // namespace flamewright
