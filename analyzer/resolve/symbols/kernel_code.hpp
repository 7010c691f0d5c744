#pragma once

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

class KernelCode final : public CodeSource {
 public:
  // `names` may be null.
  explicit KernelCode(KernelSymbolizer* names) : names_(names) {}

  std::string_view path() const override { return "[kernel.kallsyms]"; }
  FrameKind kind() const override { return FrameKind::kernel; }
  std::vector<SymbolizedAddress> name(std::span<const std::uint64_t> addresses) override;
  std::string missing_symbols_advice() const override { return names_ == nullptr ? "" : names_->remedy(); }

  // Whether the thread is in exit or exec, which take its user stack away while its registers stay.
  bool is_leaving_program(std::span<const std::uint64_t> chain) const;

 private:
  KernelSymbolizer* names_;
};

}  // namespace flamewright
