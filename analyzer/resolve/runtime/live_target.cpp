#include "analyzer/resolve/runtime/live_target.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

namespace flamewright {
namespace {

class LiveTarget final : public Target {
 public:
  LiveTarget(std::int32_t pid, std::shared_ptr<Binary> binary, std::uint64_t bias)
      : pid_(pid), binary_(std::move(binary)), bias_(bias) {}

  std::string binary_path() override { return std::string(binary_->path()); }

  std::int64_t read_time() const override {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  AddressSpan binary_span() override {
    if (binary_->elf() == nullptr) return {};
    std::uint64_t start = UINT64_MAX, end = 0;
    for (const Elf64_Phdr& segment : binary_->elf()->segments()) {
      if (segment.p_type != PT_LOAD) continue;
      start = std::min(start, segment.p_vaddr);
      end = std::max(end, segment.p_vaddr + segment.p_memsz);
    }
    return {start + bias_, end - start};
  }

  std::vector<TargetSymbol> symbols(std::string_view prefix, SymbolScope scope) override {
    const ElfFile* elf = binary_->elf();
    if (elf == nullptr) return {};
    const bool has_all = scope == SymbolScope::all && elf->section(".symtab") != nullptr;
    const ElfSection* table = elf->section(has_all ? ".symtab" : ".dynsym");
    if (table == nullptr) table = elf->section(".symtab");
    if (table == nullptr || table->header.sh_link >= elf->sections().size()) return {};
    const std::string names = elf->contents(elf->sections()[table->header.sh_link]);
    std::vector<TargetSymbol> found;
    if (names.find(prefix) == std::string::npos) return found;
    for (const Elf64_Sym& entry : elf->entries<Elf64_Sym>(*table)) {
      if (entry.st_shndx == SHN_UNDEF || entry.st_name >= names.size()) continue;
      if (std::string_view(names).substr(entry.st_name).starts_with(prefix))
        found.push_back({&names[entry.st_name], {entry.st_value + bias_, entry.st_size}});
    }
    return found;
  }

  AddressSpan function_at(std::uint64_t address) override {
    if (binary_->elf() == nullptr) return {};
    const auto fde = binary_->with_unwind_table(
        [&](UnwindTable& table) { return table.eh_frame().find(address - bias_); });
    return fde ? AddressSpan{fde->start + bias_, fde->length} : AddressSpan{};
  }

  std::string read_file(std::uint64_t address, std::size_t size) override {
    if (binary_->elf() == nullptr) return {};
    return binary_->elf()->read_loaded(address - bias_, std::min(size, kLongestRead));
  }

 private:
  ReadFailure read_memory(std::uint64_t address, std::span<char> into) override {
    const iovec local{into.data(), into.size()}, remote{reinterpret_cast<void*>(address), into.size()};
    const ssize_t got = ::process_vm_readv(pid_, &local, 1, &remote, 1, 0);
    if (got == std::ssize(into)) return ReadFailure::none;
    if (got >= 0 || errno == EFAULT || errno == EINVAL) return ReadFailure::unmapped;
    return errno == ESRCH ? ReadFailure::process_gone : ReadFailure::refused;
  }

  std::int32_t pid_;
  std::shared_ptr<Binary> binary_;
  std::uint64_t bias_;
};

}  // namespace

std::unique_ptr<Target> live_target(std::int32_t pid, std::shared_ptr<Binary> binary, std::uint64_t bias) {
  return std::make_unique<LiveTarget>(pid, std::move(binary), bias);
}

}  // namespace flamewright
