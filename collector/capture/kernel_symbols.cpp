#include "collector/capture/kernel_symbols.hpp"

#include <fstream>

#include "collector/capture/bpf_sampler.hpp"

namespace flamewright {

bool kernel_addresses_visible() {
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.find(" T ") != std::string::npos) return !line.starts_with("00000000");
  }
  return false;
}

LiveKernelSymbolizer::LiveKernelSymbolizer()
    : table_(std::async(std::launch::async, [] {
        auto table = std::make_shared<Table>();
        if (kernel_addresses_visible()) table->symbols = Kallsyms(std::ifstream("/proc/kallsyms"));
        table->core_start = table->symbols.address_of("_stext").value_or(0);
        table->core_end = table->symbols.address_of("_etext").value_or(0);
        return table;
      })) {}

std::string LiveKernelSymbolizer::remedy() const {
  if (!kernel_addresses_visible()) return KernelSymbolizer::remedy();
  return "That is code which the kernel made and did not name, such as a compiled seccomp or socket filter.";
}

std::optional<KernelSymbol> LiveKernelSymbolizer::find(std::uint64_t address) {
  Table& table = *table_.get();
  // Modules and BPF programs are above the kernel on x86-64, and may be below it on arm64.
  const bool is_in_core = address >= table.core_start && address < table.core_end;
  return !is_in_core && bpf_ != nullptr ? bpf_->name_of(address) : table.symbols.find(address);
}

}  // namespace flamewright
