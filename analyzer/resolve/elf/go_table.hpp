#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

struct GoFunction {
  std::string name;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  bool is_top_frame = false;    // the runtime's own tracebacks end here
  bool switches_stack = false;  // so its frame size says nothing of where its caller is
  bool is_assembly = false;
  // How far the stack pointer is below its value on entry. Empty in the padding after the function.
  std::optional<std::int32_t> frame_size;
};

// The table of functions that Go 1.18 and later keep in every program, stripped or not.
class GoTable {
 public:
  // `elf` must outlive the table, which is empty for a program of another language.
  explicit GoTable(const ElfFile& elf);

  std::optional<GoFunction> find(std::uint64_t address) const;
  std::size_t bytes_held() const { return index_.size() * sizeof(Entry); }

 private:
  struct Entry {
    std::uint32_t start;
    std::uint32_t record;
  };

  std::optional<std::int32_t> value_at(std::uint32_t table, std::uint64_t offset_in_function) const;

  const ElfFile& elf_;
  std::vector<Entry> index_;  // the last one marks the end of the code
  std::uint64_t text_ = 0;
  std::uint64_t instruction_size_ = 1;  // the unit in which tables measure code
  // Places in the file.
  std::uint64_t names_ = 0;
  std::uint64_t value_tables_ = 0;
  std::uint64_t records_ = 0;
  std::size_t flags_position_ = 0;
};

}  // namespace flamewright
