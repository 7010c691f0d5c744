#pragma once

#include <future>
#include <optional>
#include <string>

#include "analyzer/formats/perf_data/header.hpp"
#include "analyzer/resolve/kallsyms.hpp"
#include "analyzer/resolve/range_map.hpp"

namespace flamewright::perf_data {

// Symbols for the kernel that a recording was made on: from the list that perf kept in its cache, and from
// the running kernel if it is that one.
class RecordedKernel final : public KernelSymbolizer {
 public:
  RecordedKernel(const Header& header, const std::string& build_id_cache);

  bool is_running() const { return is_running_.value_or(false); }

  // The mapping "[kernel.kallsyms]_text", whose file offset is the address that its symbol had.
  // Starts reading the symbols in the background, if the recording may need them.
  void on_mapping(std::string_view name, std::uint64_t end, std::uint64_t symbol_address);
  // Code that the kernel made while it ran, such as a BPF program.
  void on_symbol(std::uint64_t address, std::uint64_t size, std::string name);

  std::optional<KernelSymbol> find(std::uint64_t address) override;
  std::string remedy() const override;

 private:
  void align(Kallsyms symbols);

  std::optional<bool> is_running_;  // empty when the header does not say
  bool is_sampled_;
  std::string cached_list_;
  bool asked_for_symbols_ = false;
  bool is_from_cache_ = false;
  std::optional<Kallsyms> symbols_;  // empty when they are not this kernel's
  std::string reference_name_;
  std::uint64_t reference_address_ = 0;
  std::uint64_t recorded_end_ = 0;
  std::uint64_t shift_ = 0;              // from the recording's addresses to those of `symbols_`
  std::uint64_t core_end_ = UINT64_MAX;  // in the addresses of `symbols_`
  RangeMap<std::string> generated_;
  std::future<Kallsyms> loading_;  // last, since its thread uses the rest
};

}  // namespace flamewright::perf_data
