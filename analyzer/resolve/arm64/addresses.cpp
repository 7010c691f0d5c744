#include "analyzer/resolve/arm64/addresses.hpp"

#include <array>

#include "analyzer/resolve/arm64/instruction.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/relocations.hpp"

namespace flamewright::arm64 {
namespace {

// The pages that adrp has put in registers, for code that is read from start to end.
class Pages {
 public:
  // The whole address, if `instruction` completes one.
  std::optional<std::uint64_t> follow(const Instruction& instruction) {
    const std::optional<std::uint64_t> page = pages_[instruction.source()];
    const auto access = instruction.memory_access();
    const auto offset = access ? access->offset : instruction.addend();
    const bool overwrites = access ? access->is_load && instruction.bits(26, 1) == 0 : offset.has_value();
    if (overwrites) pages_[instruction.destination()].reset();
    if (instruction.is_adrp()) pages_[instruction.destination()] = instruction.address_taken();
    return page && offset ? std::optional(*page + static_cast<std::uint64_t>(*offset)) : std::nullopt;
  }

 private:
  std::array<std::optional<std::uint64_t>, 32> pages_;
};

std::vector<Instruction> instructions_at(const ElfFile& elf, std::uint64_t address, std::uint64_t size) {
  const std::string code = elf.read_loaded(address, size);
  std::vector<Instruction> instructions;
  for (ByteCursor cursor(code); cursor.rest().size() >= kInstructionBytes; address += kInstructionBytes)
    instructions.push_back({cursor.u32(), address});
  return instructions;
}

}  // namespace

std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section) {
  constexpr std::uint32_t kNop = 0xd503201f;
  std::vector<PltEntry> stubs;
  Pages pages;
  PltEntry stub{section.header.sh_addr, 0, 0};
  for (const Instruction& instruction :
       instructions_at(elf, section.header.sh_addr, section.header.sh_size)) {
    const std::uint64_t next = instruction.address + kInstructionBytes;
    if (instruction.word == kNop && stub.address == instruction.address) stub.address = next;  // padding
    if (const auto slot = pages.follow(instruction)) stub.slot = *slot;
    if (!instruction.is_indirect_jump()) continue;
    stubs.push_back({stub.address, next - stub.address, stub.slot});
    stub = {next, 0, 0};
  }
  return stubs;
}

std::set<std::uint64_t> addresses_taken(const Architecture& architecture, const ElfFile& elf,
                                        std::uint64_t resolver, std::uint64_t size) {
  const ElfSection* got = elf.section(".got");
  const std::string slots = got == nullptr ? "" : relocated_contents(architecture, elf, *got);
  std::set<std::uint64_t> addresses;
  Pages pages;
  for (const Instruction& instruction : instructions_at(elf, resolver, size)) {
    // glibc's gettimeofday looks its implementation up in the vdso, with such a call.
    if (instruction.is_indirect_call()) return {};
    const auto address = pages.follow(instruction);
    if (address && !instruction.memory_access()) {
      addresses.insert(*address);
    } else if (address && got != nullptr && got->holds(*address)) {
      addresses.insert(ByteCursor(slots, *address - got->header.sh_addr).u64());
    } else if (const auto near = instruction.address_taken(); near && !instruction.is_adrp()) {
      addresses.insert(*near);
    }
  }
  return addresses;
}

std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                             const std::function<std::string(std::uint64_t)>& name_at) {
  constexpr std::uint32_t kLow12Bits = 0x003ffc00, kAdrBits = 0x60ffffe0, kJumpBits = 0x03ffffff;
  std::string relocatable;
  Pages pages;
  for (const Instruction& instruction : instructions_at(elf, address, size)) {
    std::uint32_t word = instruction.word;
    if (pages.follow(instruction)) word &= ~kLow12Bits;
    if (instruction.address_taken()) word &= ~kAdrBits;
    const auto target = instruction.branch_target();
    if (target && (instruction.is_direct_call() || instruction.is_direct_jump()) &&
        *target - address >= size) {
      word &= ~kJumpBits;
      relocatable += name_at(*target);
    }
    relocatable.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  return relocatable;
}

}  // namespace flamewright::arm64
