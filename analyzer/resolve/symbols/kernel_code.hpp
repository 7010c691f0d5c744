#pragma once

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

class KernelCode final : public CodeSource {
 public:
  // `symbolizer` may be null.
  explicit KernelCode(std::shared_ptr<KernelSymbolizer> symbolizer) : symbolizer_(std::move(symbolizer)) {}

  std::string_view path() const override { return "[kernel.kallsyms]"; }
  FrameType type() const override { return FrameType::of(FrameKind::kernel); }
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override;
  std::string missing_symbols_advice() const override {
    return symbolizer_ == nullptr ? "" : symbolizer_->remedy();
  }

  // Whether the thread is in exit or exec, which take its user stack away while its registers stay.
  bool is_leaving_program(std::span<const std::uint64_t> chain) const;
  // How many of its frames, from the innermost, are an interrupt's. 0 when it is not in one.
  std::size_t interrupt_frames(std::span<const std::uint64_t> chain) const;

 private:
  std::shared_ptr<KernelSymbolizer> symbolizer_;
};

}  // namespace flamewright
