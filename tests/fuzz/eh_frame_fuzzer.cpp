// Unwinds a stack by a table that any bytes stand for: .eh_frame, .debug_frame or Go's.
// The input is a byte that chooses the CPU and the section, the stack, the code, and then the section.

#include <elf.h>

#include <array>
#include <cstdlib>

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/unwind/unwinder.hpp"

namespace {

using namespace flamewright;
using namespace std::string_view_literals;

constexpr std::size_t kStackBytes = 128;
constexpr std::size_t kCodeBytes = 64;
constexpr std::uint64_t kCodeAddress = 0x1000;  // and its place in the file
constexpr std::uint64_t kStackAddress = 0x7000;

template <class Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

Elf64_Half machine_for(std::uint8_t choice) { return choice < 0x80 ? EM_X86_64 : EM_AARCH64; }

std::string binary_around(std::string_view code_and_table, std::uint8_t choice) {
  constexpr auto kNames = "\0.eh_frame\0.debug_frame\0.gopclntab\0"sv;
  constexpr std::array<Elf64_Word, 3> kNameOffsets{1, 11, 24};
  constexpr std::uint64_t kNamesOffset = 512;
  constexpr std::uint64_t kTableAddress = kCodeAddress + kCodeBytes;
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                          .e_type = ET_DYN,
                          .e_machine = machine_for(choice),
                          .e_phoff = sizeof(Elf64_Ehdr),
                          .e_shoff = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
                          .e_phentsize = sizeof(Elf64_Phdr),
                          .e_phnum = 1,
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 3,
                          .e_shstrndx = 1};
  const Elf64_Phdr segment{
      .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_filesz = kCodeAddress + code_and_table.size()};
  const std::array sections{
      Elf64_Shdr{}, Elf64_Shdr{.sh_type = SHT_STRTAB, .sh_offset = kNamesOffset, .sh_size = kNames.size()},
      Elf64_Shdr{.sh_name = kNameOffsets[choice % kNameOffsets.size()],
                 .sh_type = SHT_PROGBITS,
                 .sh_addr = kTableAddress,
                 .sh_offset = kTableAddress,
                 .sh_size = code_and_table.size() - kCodeBytes}};
  std::string file = bytes_of(header) + bytes_of(segment) + bytes_of(sections);
  file.resize(kNamesOffset);
  file += kNames;
  file.resize(kCodeAddress);
  return file.append(code_and_table);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 1 + kStackBytes + kCodeBytes) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const auto elf =
      ElfFile::parse(RegularFile::in_memory(binary_around(input.substr(1 + kStackBytes), data[0])));
  if (!elf) std::abort();
  AddressSpace space;
  space.mappings.assign(
      kCodeAddress, kCodeAddress + kCodeBytes,
      {std::make_shared<Binary>("/fuzzed", elf, DebugSearch{.root = std::make_shared<TargetRoot>()}, false)});

  const ResolverOptions options{.max_depth = 8, .architecture = architecture_of(machine_for(data[0]))};
  SampleEvent sample{.stack = {kStackAddress, std::as_bytes(std::span(input.substr(1, kStackBytes)))}};
  for (std::size_t number = 0; number < kRegisterCount; ++number) {
    if (const auto name = options.architecture->register_numbered(number))
      sample.registers.set(*name, kStackAddress + 16);
  }
  Unwinder unwinder(options);
  UserStack stack;
  for (std::uint64_t offset = 0; offset < kCodeBytes; offset += 9) {
    sample.registers.set(Register::ip, kCodeAddress + offset);
    unwinder.unwind(sample, space, stack);
    if (stack.frames.empty() || stack.frames.size() > options.max_depth) std::abort();
  }
  return 0;
}
