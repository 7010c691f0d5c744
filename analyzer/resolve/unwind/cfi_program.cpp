#include "analyzer/resolve/unwind/cfi_program.hpp"

#include <dwarf.h>

#include <array>
#include <optional>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/unwind/expression.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostRememberedRows = 64;
// These say where arm64 code signs its return address. The unwinder strips every one, so it need not know.
constexpr std::uint8_t kNegateSignState = 0x2d, kNegateSignStateWithPc = 0x2c;

// One row of DWARF's table.
struct FrameRow {
  UnwindRule frame;  // only its CFA
  bool frame_is_complex = false;
  struct Column {
    std::optional<SavedRegister> saved;
    bool is_complex = false;
  };
  std::array<Column, kRegisterCount> columns;

  Column& operator[](Register name) { return columns[static_cast<std::size_t>(name)]; }
};

class CfiProgram {
 public:
  CfiProgram(const Architecture& architecture, const Fde& fde, std::uint64_t address)
      : architecture_(architecture), fde_(fde), distance_(address - fde.start) {}

  UnwindRule evaluate() {
    if (!run(fde_.cie.instructions)) return {};
    initial_ = row_;
    return run(fde_.instructions) ? to_rule() : UnwindRule{};
  }

 private:
  using Where = SavedRegister::Where;

  bool run(std::string_view instructions) {
    ByteCursor cursor(instructions);
    while (!cursor.at_end() && location_ <= distance_) {
      const std::uint8_t opcode = cursor.u8();
      const std::uint8_t operand = opcode & 0x3f;
      switch (opcode & 0xc0) {
        case DW_CFA_advance_loc:
          advance(operand);
          break;
        case DW_CFA_offset:
          save(operand, Where::at_cfa, scaled(cursor.uleb()));
          break;
        case DW_CFA_restore:
          restore(operand);
          break;
        default:
          if (!change_row(opcode, cursor) && !change_frame(opcode, cursor)) change_column(opcode, cursor);
      }
    }
    return cursor.ok();
  }

  bool change_row(std::uint8_t opcode, ByteCursor& cursor) {
    switch (opcode) {
      case DW_CFA_nop:
      case kNegateSignState:
      case kNegateSignStateWithPc:
        break;
      case DW_CFA_advance_loc1:
        advance(cursor.u8());
        break;
      case DW_CFA_advance_loc2:
        advance(cursor.u16());
        break;
      case DW_CFA_advance_loc4:
        advance(cursor.u32());
        break;
      case DW_CFA_GNU_args_size:
        cursor.uleb();
        break;
      case DW_CFA_remember_state:
        if (remembered_.size() == kMostRememberedRows) cursor.fail();
        remembered_.push_back(row_);
        break;
      case DW_CFA_restore_state:
        if (remembered_.empty()) {
          cursor.fail();
          break;
        }
        row_ = remembered_.back();
        remembered_.pop_back();
        break;
      default:
        return false;
    }
    return true;
  }

  bool change_frame(std::uint8_t opcode, ByteCursor& cursor) {
    switch (opcode) {
      case DW_CFA_def_cfa:
        set_frame_base(cursor);
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        row_.frame.offset = static_cast<std::int32_t>(cursor.uleb());
        break;
      case DW_CFA_def_cfa_sf:
        set_frame_base(cursor);
        [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf:
        row_.frame.offset = scaled_signed(cursor);
        break;
      case DW_CFA_def_cfa_register:
        set_frame_base(cursor);
        break;
      case DW_CFA_def_cfa_expression: {
        const auto simple = simple_expression(architecture_, take_expression(cursor));
        row_.frame_is_complex = !simple;
        if (simple) row_.frame = *simple;
        break;
      }
      default:
        return false;
    }
    return true;
  }

  void change_column(std::uint8_t opcode, ByteCursor& cursor) {
    const std::uint64_t number = cursor.uleb();
    switch (opcode) {
      case DW_CFA_offset_extended:
        save(number, Where::at_cfa, scaled(cursor.uleb()));
        break;
      case DW_CFA_offset_extended_sf:
        save(number, Where::at_cfa, scaled_signed(cursor));
        break;
      case DW_CFA_GNU_negative_offset_extended:
        save(number, Where::at_cfa, scaled(-cursor.uleb()));
        break;
      case DW_CFA_val_offset:
        save(number, Where::is_cfa, scaled(cursor.uleb()));
        break;
      case DW_CFA_val_offset_sf:
        save(number, Where::is_cfa, scaled_signed(cursor));
        break;
      case DW_CFA_restore_extended:
        restore(number);
        break;
      case DW_CFA_undefined:
        save(number, Where::lost, 0);
        break;
      case DW_CFA_same_value:
        set_column(number, {});
        break;
      case DW_CFA_register:
        save(number, Where::in_register, 0, architecture_.register_numbered(cursor.uleb()));
        break;
      case DW_CFA_expression:
      case DW_CFA_val_expression: {
        const auto simple = simple_expression(architecture_, take_expression(cursor));
        if (opcode == DW_CFA_expression && simple && !simple->indirect) {
          save(number, Where::at_register, simple->offset, simple->base);
        } else {
          set_column(number, {.is_complex = true});
        }
        break;
      }
      default:
        cursor.fail();
    }
  }

  std::string_view take_expression(ByteCursor& cursor) {
    const std::string_view expression = cursor.take(cursor.uleb());
    fit_for_libunwind_ = fit_for_libunwind_ && is_safe_to_evaluate(expression);
    return expression;
  }

  void advance(std::uint64_t steps) { location_ += steps * fde_.cie.code_alignment; }

  std::int32_t scaled(std::uint64_t factor) const {
    return static_cast<std::int32_t>(factor * static_cast<std::uint64_t>(fde_.cie.data_alignment));
  }
  std::int32_t scaled_signed(ByteCursor& cursor) const {
    return scaled(static_cast<std::uint64_t>(cursor.sleb()));
  }

  void set_frame_base(ByteCursor& cursor) {
    const auto base = architecture_.register_numbered(cursor.uleb());
    row_.frame_is_complex = !base;
    fit_for_libunwind_ = fit_for_libunwind_ && base;
    row_.frame = {.base = base.value_or(Register::sp), .offset = row_.frame.offset};
  }

  // Vector registers have columns too, which unwinding does not need.
  void set_column(std::uint64_t number, const FrameRow::Column& column) {
    if (const auto name = architecture_.register_numbered(number)) row_[*name] = column;
  }
  void restore(std::uint64_t number) {
    if (const auto name = architecture_.register_numbered(number)) row_[*name] = initial_[*name];
  }
  void save(std::uint64_t number, Where where, std::int32_t offset,
            std::optional<Register> base = Register::sp) {
    if (!base) {
      fit_for_libunwind_ = false;
      set_column(number, {.is_complex = true});
    } else if (const auto name = architecture_.register_numbered(number)) {
      row_[*name] = {SavedRegister{*name, where, *base, offset}};
    }
  }

  UnwindRule to_rule() {
    const auto link = architecture_.register_numbered(fde_.cie.return_column);
    if (!link) return {};
    FrameRow::Column& return_address = row_[Register::ip];
    if (*link != Register::ip) {
      // Until a link register is saved, the return address is still in it.
      return_address = std::exchange(row_[*link], {});
      if (!return_address.saved) return_address.saved = {.where = Where::in_register, .base = *link};
      return_address.saved->name = Register::ip;
    }
    if (!return_address.saved && !return_address.is_complex) return {};
    if (return_address.saved && return_address.saved->where == Where::lost)
      return {UnwindRule::Kind::outermost};
    UnwindRule rule = row_.frame;
    rule.is_signal_frame = fde_.cie.is_signal_frame;
    bool is_complex = row_.frame_is_complex;
    for (const FrameRow::Column& column : row_.columns) {
      is_complex = is_complex || column.is_complex;
      if (column.saved) rule.saved.push_back(*column.saved);
    }
    if (is_complex && !fit_for_libunwind_) return {};
    rule.kind = is_complex ? UnwindRule::Kind::for_libunwind : UnwindRule::Kind::table;
    return rule;
  }

  const Architecture& architecture_;
  const Fde& fde_;
  std::uint64_t distance_;  // of the address from the function's start, as is location_
  std::uint64_t location_ = 0;
  FrameRow row_;
  FrameRow initial_;
  std::vector<FrameRow> remembered_;
  bool fit_for_libunwind_ = true;  // which uses the numbers of registers as indexes, unchecked
};

}  // namespace

UnwindRule rule_from_fde(const Architecture& architecture, const Fde& fde, std::uint64_t address) {
  return CfiProgram(architecture, fde, address).evaluate();
}

}  // namespace flamewright
