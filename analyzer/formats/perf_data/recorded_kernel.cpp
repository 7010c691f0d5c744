#include "analyzer/formats/perf_data/recorded_kernel.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/symbols/debug_files.hpp"

namespace flamewright::perf_data {
namespace {

constexpr std::string_view kKernelPath = "[kernel.kallsyms]";

std::string kernel_build_id(const Header& header) {
  const auto found = header.build_ids.find(std::string(kKernelPath));
  return found == header.build_ids.end() ? std::string() : found->second;
}

std::optional<bool> is_running_kernel(const Header& header) {
  const std::string recorded = kernel_build_id(header);
  const std::string running = build_id_in_notes(try_read_file("/sys/kernel/notes").value_or(""));
  if (!recorded.empty() && !running.empty()) return recorded.starts_with(running);
  utsname system{};
  if (header.metadata.kernel.empty() || ::uname(&system) != 0) return std::nullopt;
  return header.metadata.kernel == system.release && header.metadata.host == system.nodename;
}

Kallsyms read_running_symbols() {
  const AsRoot root;  // the kernel may hide its addresses from other users
  return Kallsyms(std::ifstream("/proc/kallsyms"));
}

}  // namespace

RecordedKernel::RecordedKernel(const Header& header, const std::string& build_id_cache)
    : is_running_(is_running_kernel(header)),
      is_sampled_(std::ranges::any_of(
          header.events, [](const Event& event) { return event.attributes.exclude_kernel == 0; })) {
  const std::string build_id = kernel_build_id(header);
  if (!build_id.empty() && !build_id_cache.empty())
    cached_list_ = build_id_path(build_id_cache, build_id) + "/kallsyms";
}

void RecordedKernel::on_mapping(std::string_view name, std::uint64_t end, std::uint64_t symbol_address) {
  if (!name.starts_with(kKernelPath)) return;
  reference_name_ = name.substr(kKernelPath.size());
  reference_address_ = symbol_address;
  recorded_end_ = end;
  // Without this address no list of symbols could be lined up, so none is read.
  if (!is_sampled_ || symbol_address == 0 || std::exchange(asked_for_symbols_, true)) return;
  loading_ = std::async(std::launch::async | std::launch::deferred, [this] {
    // perf's copy reads ten times faster than /proc/kallsyms, which the kernel has to print.
    Kallsyms cached = RegularFile::open(cached_list_) ? Kallsyms(std::ifstream(cached_list_)) : Kallsyms();
    is_from_cache_ = !cached.empty();
    return is_from_cache_ || !is_running_.value_or(true) ? std::move(cached) : read_running_symbols();
  });
}

void RecordedKernel::on_symbol(std::uint64_t address, std::uint64_t size, std::string name) {
  generated_.assign(address, address + size, std::move(name));
}

// A kernel is loaded at another address each time that it boots.
void RecordedKernel::align(Kallsyms symbols) {
  const auto reference = symbols.address_of(reference_name_);
  if (!reference || reference_address_ == 0) return;
  shift_ = *reference - reference_address_;
  const bool lies_alike = shift_ == 0 && (symbols.address_of("_etext") == recorded_end_ ||
                                          symbols.address_of("_edata") == recorded_end_);
  core_end_ = symbols.address_of("_etext").value_or(UINT64_MAX);
  if (is_running_.has_value() || lies_alike) symbols_ = std::move(symbols);
}

std::optional<KernelSymbol> RecordedKernel::find(std::uint64_t address) {
  if (const std::string* name = generated_.find(address)) return KernelSymbol{*name, "bpf"};
  if (loading_.valid()) align(loading_.get());
  // The copy may be of an earlier boot, which had other modules.
  if (is_running() && (!symbols_ || address + shift_ >= core_end_) && std::exchange(is_from_cache_, false))
    align(read_running_symbols());
  auto symbol = symbols_ ? symbols_->find(address + shift_) : std::nullopt;
  // Modules and BPF programs don't move with the kernel, and the programs of the time may have gone.
  const bool is_placed_alike = symbol && (symbol->module.empty() || (shift_ == 0 && symbol->module != "bpf"));
  return is_placed_alike ? symbol : std::nullopt;
}

std::string RecordedKernel::remedy() const {
  if (symbols_)
    return shift_ == 0 ? "" : "The machine has restarted since, so its modules are at other addresses.";
  if (is_running() && reference_address_ != 0) return "Kernel addresses are hidden: read the file as root.";
  return "It was recorded on another kernel, or with kernel addresses hidden. Read it where it was recorded, "
         "or run "
         "'perf archive' there and unpack the result into ~/.debug.";
}

}  // namespace flamewright::perf_data
