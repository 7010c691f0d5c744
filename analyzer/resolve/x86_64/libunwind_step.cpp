#include "analyzer/resolve/x86_64/libunwind_step.hpp"

#include <libunwind.h>

#include "analyzer/resolve/byte_cursor.hpp"

// Exported for remote unwinders, though no public header declares it.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace flamewright::x86_64 {
namespace {

// libunwind wants a search table in the target's memory. It gets one with a single entry, where nothing is
// mapped.
constexpr unw_word_t kSearchTableAddress = 8;

const ComplexFrame& complex_frame(void* argument) { return *static_cast<const ComplexFrame*>(argument); }

int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t* info, int need_rules,
                   void* argument) {
  const ComplexFrame& frame = complex_frame(argument);
  unw_dyn_info_t table{};
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.start_ip = frame.fde.start + frame.bias;
  table.end_ip = table.start_ip + frame.fde.length;
  table.u.rti.segbase = table.start_ip;
  table.u.rti.table_data = kSearchTableAddress;
  table.u.rti.table_len = 1;
  if (ip < table.start_ip || ip >= table.end_ip) return -UNW_EINVAL;
  const int result = UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_rules, argument);
  // Told that there is no information, libunwind would guess.
  return result == -UNW_ENOINFO ? -UNW_EINVAL : result;
}

int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t* value, int write, void* argument) {
  const ComplexFrame& frame = complex_frame(argument);
  if (write != 0) return -UNW_EINVAL;
  if (address == kSearchTableAddress) {
    *value = (frame.fde.position - frame.fde.start) << 32;
  } else if (const auto word = frame.memory.word_at(address)) {
    *value = *word;
  } else {
    std::string bytes = frame.elf.read_loaded(address - frame.bias, sizeof *value);
    if (bytes.empty()) return -UNW_EINVAL;
    bytes.resize(sizeof *value);
    *value = ByteCursor(bytes).u64();
  }
  return 0;
}

int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int write, void* argument) {
  const ComplexFrame& frame = complex_frame(argument);
  if (write != 0 || static_cast<std::size_t>(number) >= kRegisterCount) return -UNW_EBADREG;
  const auto name = static_cast<Register>(number);
  if (!frame.registers.has(name)) return -UNW_EBADREG;
  *value = name == Register::ip ? frame.address : frame.registers[name];
  return 0;
}

unw_addr_space_t sample_address_space() {
  static unw_addr_space* const space = [] {
    unw_accessors_t accessors{};
    accessors.find_proc_info = find_procedure;
    accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
    accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) { return -UNW_ENOINFO; };
    accessors.access_mem = access_memory;
    accessors.access_reg = access_register;
    accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) {
      return -UNW_EBADREG;
    };
    unw_addr_space_t created = unw_create_addr_space(&accessors, 0);
    // It stands for every process, so nothing may be remembered by address.
    if (created != nullptr) unw_set_caching_policy(created, UNW_CACHE_NONE);
    return created;
  }();
  return space;
}

}  // namespace

std::optional<Registers> step_with_libunwind(ComplexFrame frame) {
  unw_cursor_t cursor;
  if (sample_address_space() == nullptr || unw_init_remote(&cursor, sample_address_space(), &frame) != 0 ||
      unw_step(&cursor) <= 0) {
    return std::nullopt;
  }
  Registers caller;
  for (std::size_t number = 0; number < kRegisterCount; ++number) {
    unw_word_t value = 0;
    if (unw_get_reg(&cursor, static_cast<unw_regnum_t>(number), &value) == 0) {
      caller.set(static_cast<Register>(number), value);
    }
  }
  return caller;
}

}  // namespace flamewright::x86_64
