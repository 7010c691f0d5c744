#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "analyzer/resolve/x86_64/registers.hpp"

namespace flamewright {

// Where the caller's value of one register is.
struct SavedRegister {
  enum class Where : std::uint8_t {
    at_frame,     // in memory, `offset` from the frame address
    at_register,  // in memory, `offset` from `base`
    in_register,  // `base` itself
    is_frame,     // the frame address plus `offset`
    lost,
  };

  Register name = Register::ip;
  Where where = Where::at_frame;
  Register base = Register::sp;
  std::int32_t offset = 0;

  bool operator==(const SavedRegister&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const SavedRegister& s) {
    return Hash::combine(std::move(hash), s.name, s.where, s.base, s.offset);
  }
};

// How to get from one instruction to the frame of its caller.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    unknown,        // only a frame pointer can help
    table,          // by the fields below
    inferred,       // likewise, but read from the code, so the result needs checking
    outermost,      // there is no caller
    linkage_stub,   // in a PLT
    after_clone,    // `inferred` in the thread that called clone, `outermost` in the new one
    for_libunwind,  // the table entry is more than these fields can say
  };

  Kind kind = Kind::unknown;
  bool is_signal_frame = false;  // the caller was interrupted, and made no call
  // The frame address, DWARF's CFA, is `base` + `offset`; or, when indirect, the word there plus `addend`.
  Register base = Register::sp;
  bool indirect = false;
  std::int32_t offset = 0;
  std::int32_t addend = 0;
  std::vector<SavedRegister> saved;  // those that are not listed keep their values

  bool operator==(const UnwindRule&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const UnwindRule& r) {
    return Hash::combine(std::move(hash), r.kind, r.base, r.offset, r.saved);
  }
};

}  // namespace flamewright
