#include "analyzer/resolve/symbols/kernel_code.hpp"

#include <algorithm>

namespace flamewright {

std::vector<SymbolizedAddress> KernelCode::symbolize(std::span<const std::uint64_t> addresses) {
  std::vector<SymbolizedAddress> names(addresses.size());
  for (std::size_t index = 0; symbolizer_ != nullptr && index < addresses.size(); ++index) {
    auto symbol = symbolizer_->find(addresses[index]);
    if (!symbol) continue;
    names[index].frames.push_back({.function = std::string(without_padding_prefix(symbol->function))});
    if (!symbol->module.empty()) names[index].module = "[" + symbol->module + "]";
  }
  return names;
}

bool KernelCode::is_leaving_program(std::span<const std::uint64_t> chain) const {
  return symbolizer_ != nullptr && std::ranges::any_of(chain, [&](std::uint64_t address) {
           const auto symbol = symbolizer_->find(address - 1);
           if (!symbol) return false;
           const std::string_view name = without_compiler_suffixes(symbol->function);
           return name == "do_exit" || name == "do_execveat_common" || name == "bprm_execve" ||
                  name == "load_elf_binary";
         });
}

std::size_t KernelCode::interrupt_frames(std::span<const std::uint64_t> chain) const {
  for (std::size_t depth = 0; symbolizer_ != nullptr && depth < chain.size(); ++depth) {
    const auto symbol = symbolizer_->find(chain[depth] - 1);
    if (symbol &&
        (symbol->function.starts_with("asm_sysvec_") || symbol->function == "asm_common_interrupt" ||
         symbol->function == "el1h_64_irq" || symbol->function == "el0t_64_irq"))
      return depth + 1;
  }
  return 0;
}

}  // namespace flamewright
