#include "analyzer/resolve/elf/go_table.hpp"

#include <algorithm>
#include <array>

#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/relocations.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;
constexpr std::uint8_t kGoTopFrame = 1;
constexpr std::uint8_t kGoWritesStackPointer = 2;
constexpr std::uint8_t kGoAssembly = 4;

struct GoHeader {
  std::uint32_t magic;
  std::uint16_t padding;
  std::uint8_t instruction_size;
  std::uint8_t pointer_size;
  std::uint64_t function_count, file_count, text, names, units, files, value_tables, records;
};

struct GoRecord {
  std::uint32_t start, name, argument_size, defer_return, frame_sizes;
};

// The start of the runtime's `moduledata`, which the linker puts among the program's data.
struct GoModule {
  std::uint64_t header, names;
  std::array<std::uint64_t, 20> others;
  std::uint64_t text;
};

struct GoTablePlace {
  std::uint64_t offset;  // in the file
  GoHeader header;
};

std::optional<GoTablePlace> table_at(const ElfFile& elf, std::uint64_t offset) {
  const auto header = ByteCursor(elf.file().read(offset, sizeof(GoHeader))).read<GoHeader>();
  const bool is_known = (header.magic == kGo118Magic || header.magic == kGo120Magic) &&
                        header.instruction_size == (elf.machine() == EM_AARCH64 ? 4 : 1) &&
                        header.function_count < elf.file().size() / 8;
  return is_known ? std::optional(GoTablePlace{offset, header}) : std::nullopt;
}

// Go 1.26 leaves the start of the text out of the header, and a C linker may leave it for the loader to fill
// in, or merge the table's section into another. The module's data has both addresses.
std::optional<GoTablePlace> table_of_module(const ElfFile& elf) {
  const ElfSection* data = elf.section(".go.module");
  if (data == nullptr) data = elf.section(".noptrdata");
  if (data == nullptr) return std::nullopt;
  const Architecture* architecture = architecture_of(elf.machine());
  const std::string bytes =
      architecture != nullptr ? relocated_contents(*architecture, elf, *data) : elf.contents(*data);
  for (std::size_t at = 0; at + sizeof(GoModule) <= bytes.size(); at += 8) {
    const auto module = ByteCursor(bytes, at).read<GoModule>();
    // The names come just after the header.
    if (module.names - module.header - sizeof(GoHeader) >= 64) continue;
    const auto offset = elf.offset_of(module.header);
    auto table = offset ? table_at(elf, *offset) : std::nullopt;
    if (!table || table->header.names != module.names - module.header) continue;
    table->header.text = module.text;
    return table;
  }
  return std::nullopt;
}

std::optional<GoTablePlace> find_go_table(const ElfFile& elf) {
  const ElfSection* section = elf.section(".gopclntab");
  const auto table = section != nullptr ? table_at(elf, section->header.sh_offset) : std::nullopt;
  return table && table->header.text != 0 ? table : table_of_module(elf);
}

}  // namespace

GoTable::GoTable(const ElfFile& elf) : elf_(elf) {
  const auto table = find_go_table(elf);
  if (!table) return;
  const auto& [base, header] = *table;
  text_ = header.text;
  instruction_size_ = header.instruction_size;
  names_ = base + header.names;
  value_tables_ = base + header.value_tables;
  records_ = base + header.records;
  flags_position_ = header.magic == kGo118Magic ? 37 : 41;
  index_ = elf.entries<Entry>(
      {.header = {.sh_offset = records_, .sh_size = (header.function_count + 1) * sizeof(Entry)}});
  if (!std::ranges::is_sorted(index_, {}, &Entry::start)) index_.clear();
}

std::optional<GoFunction> GoTable::find(std::uint64_t address) const {
  const std::uint64_t offset = address - text_;
  const auto after = std::ranges::upper_bound(index_, offset, {}, &Entry::start);
  if (after == index_.begin() || after == index_.end()) return std::nullopt;
  const Entry& entry = *std::prev(after);
  const std::string bytes = elf_.file().read(records_ + entry.record, flags_position_ + 1);
  if (bytes.size() <= flags_position_) return std::nullopt;
  const auto record = ByteCursor(bytes).read<GoRecord>();
  const auto flags = static_cast<std::uint8_t>(bytes.back());
  return GoFunction{.name = elf_.string_at(names_ + record.name),
                    .start = text_ + entry.start,
                    .size = after->start - entry.start,
                    .is_top_frame = (flags & kGoTopFrame) != 0,
                    .switches_stack = (flags & kGoWritesStackPointer) != 0,
                    .is_assembly = (flags & kGoAssembly) != 0,
                    .frame_size = value_at(record.frame_sizes, offset - entry.start)};
}

// A table is pairs of varints: a zigzag change of the value, then for how much code it holds.
std::optional<std::int32_t> GoTable::value_at(std::uint32_t table, std::uint64_t offset_in_function) const {
  if (table == 0) return std::nullopt;
  const std::string bytes = elf_.file().read(value_tables_ + table, 4096);
  ByteCursor cursor(bytes);
  std::uint64_t value = ~std::uint64_t{0};
  for (std::uint64_t end = 0; end <= offset_in_function;) {
    const std::uint64_t change = cursor.uleb();
    if (!cursor.ok() || (change == 0 && end != 0)) return std::nullopt;
    value += (change >> 1) ^ -(change & 1);
    end += cursor.uleb() * instruction_size_;
  }
  return static_cast<std::int32_t>(value);
}

}  // namespace flamewright
