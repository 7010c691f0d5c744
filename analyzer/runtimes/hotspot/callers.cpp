#include "analyzer/runtimes/hotspot/callers.hpp"

namespace flamewright::hotspot {
namespace {

using Word = ThreadState::Word;
using Caller = CallerSearch::Caller;

constexpr int kMostInMethod = 256;  // instructions to follow
constexpr int kMostInStub = 4096;

Caller registers_of(Word ip, Word sp, Word bp) {
  if (!ip || !sp) return std::nullopt;
  Registers caller;
  caller.set(Register::ip, *ip);
  caller.set(Register::sp, *sp);
  if (bp) caller.set(Register::bp, *bp);
  return caller;
}

Word offset_by(Word base, std::uint64_t offset) { return base ? Word(*base + offset) : std::nullopt; }

// The interpreter has a value in r13 that stubs preserve.
Caller keeping_r13(Caller caller, const ThreadState& state) {
  if (caller && state[Register::r13]) caller->set(Register::r13, *state[Register::r13]);
  return caller;
}

}  // namespace

Word CallerSearch::read(const ThreadState& state, Word base, std::uint64_t offset) {
  const Word address = offset_by(base, offset), value = state.load(address);
  if (!value && !missed_) missed_ = address;
  return value;
}

Caller CallerSearch::by_return(const ThreadState& state) {
  const Word sp = state[Register::sp];
  return registers_of(read(state, sp, 0), offset_by(sp, 8), state[Register::bp]);
}

// Every frame ends with the caller's rbp and the return address, whether or not rbp points to them.
Caller CallerSearch::by_saved_pair(const ThreadState& state, Word address) {
  return registers_of(read(state, address, 8), offset_by(address, 16), read(state, address, 0));
}

Caller CallerSearch::by_frame_size(const ThreadState& state) {
  if (blob_.frame_bytes == 0) return std::nullopt;
  return by_saved_pair(state, offset_by(state[Register::sp], blob_.frame_bytes - 16));
}

Caller CallerSearch::by_frame_pointer(const ThreadState& state) {
  const Word bp = state[Register::bp];
  return bp >= state[Register::sp] ? by_saved_pair(state, bp) : std::nullopt;
}

Caller CallerSearch::in_code_cache(const Caller& caller) const {
  return caller && jvm_.code_cache.holds((*caller)[Register::ip]) ? caller : std::nullopt;
}

Caller CallerSearch::checked(const Caller& caller) {
  if (!in_code_cache(caller)) return std::nullopt;
  const std::uint64_t pc = (*caller)[Register::ip];
  if (pc == jvm_.call_stub_return) return caller;
  const auto blob = jvm_.code_cache.find(pc, position_.sample.time);
  if (!blob) return std::nullopt;
  // The interpreter pushes its return addresses, and the JVM plants those of the others here.
  const bool needs_no_call = blob->kind == BlobKind::interpreter || blob->kind == BlobKind::continuation ||
                             blob->is_deopt_handler(pc) ||
                             (blob_.kind == BlobKind::safepoint && blob->is_nmethod());
  const bool has_trapped = !blob_.is_nmethod() && blob->debug.describes(pc);
  return needs_no_call || has_trapped || blob->call_before(jvm_.target, pc) ? caller : std::nullopt;
}

bool CallerSearch::has_called_blob(const Caller& caller) {
  if (!in_code_cache(caller)) return false;
  const std::uint64_t pc = (*caller)[Register::ip];
  const auto blob = jvm_.code_cache.find(pc, position_.sample.time);
  return blob && blob_.code.holds(blob->call_before(jvm_.target, pc).value_or(0));
}

Caller CallerSearch::of_nmethod() {
  using enum Lookahead::End;
  // The frame is whole at a call that has debug information. Prologues and epilogues are short, so it is
  // also whole where the stack pointer has long been still.
  constexpr int kLongStill = 32;
  const bool is_wrapper = blob_.kind == BlobKind::native_wrapper;
  int still = 0;
  Word sp = start_[Register::sp];
  const auto is_whole = [&](std::uint64_t pc, const x86_64::Instruction& next, const ThreadState& state) {
    still = std::exchange(sp, state[Register::sp]) == state[Register::sp] ? still + 1 : 0;
    const bool moves_sp = next.direct == 4 || next.reg == 4 || next.length <= 2;
    return blob_.frame_bytes != 0 && ((still > kLongStill && !moves_sp) ||
                                      (next.opcode == 0xe8 && blob_.debug.describes(pc + next.length)));
  };
  const auto of_frame = [&](const ThreadState& state) {
    const Caller caller = is_wrapper ? checked(by_frame_pointer(state)) : std::nullopt;
    return caller ? caller : checked(by_frame_size(state));
  };
  const auto ahead = look_ahead(jvm_.target, blob_, start_, kMostInMethod, is_whole);
  if (!ahead) return of_frame(start_);
  if (ahead->end == returns) return_reached_ = ahead->pc;
  // With a frame, an indirect jump is that of a switch.
  const bool has_frame = ahead->end == goal || (ahead->end == jumps_indirectly && blob_.frame_bytes != 0);
  return has_frame ? of_frame(ahead->state) : checked(by_return(ahead->state));
}

Caller CallerSearch::of_stub() {
  // This is how the JVM itself walks past a stub that has called it.
  if (position_.is_return_address && blob_.kind != BlobKind::native_callee) {
    if (const Caller caller = checked(by_frame_size(start_))) return caller;
  }
  // In a stub without a frame, rbp would lead past some callers.
  if (const Caller caller = by_frame_pointer(start_); has_called_blob(caller))
    return keeping_r13(caller, start_);
  missed_.reset();
  const auto ahead = look_ahead(jvm_.target, blob_, start_, kMostInStub, [](auto&&...) { return false; });
  if (const Caller caller = ahead ? at_end_of_stub(*ahead) : std::nullopt) return caller;
  // The path may have led to an error, so the stub may be in its prologue.
  for (const Caller& caller : {by_return(start_), by_saved_pair(start_, start_[Register::sp])}) {
    if (has_called_blob(caller)) return keeping_r13(caller, start_);
  }
  return std::nullopt;
}

Caller CallerSearch::at_end_of_stub(const Lookahead& ahead) {
  const ThreadState& state = ahead.state;
  // To pass an exception on, a stub pops the return address and jumps to the caller's handler.
  if (ahead.end == Lookahead::End::jumps_indirectly) {
    if (const Caller caller = checked(registers_of(state.popped(), state[Register::sp], state[Register::bp])))
      return caller;
  }
  const Caller caller = keeping_r13(by_return(state), state);
  const bool is_native =
      caller && (blob_.kind == BlobKind::native_callee ||
                 (ahead.end == Lookahead::End::returns && jvm_.library.holds((*caller)[Register::ip])));
  return is_native ? caller : checked(caller);
}

Caller CallerSearch::of_interpreted(Word sender_sp) {
  Caller caller = in_code_cache(by_frame_pointer(start_));
  if (!caller || !sender_sp) return std::nullopt;
  caller->set(Register::sp, *sender_sp);
  return caller;
}

Caller CallerSearch::of_transition(std::uint64_t end) {
  using enum Lookahead::End;
  const auto is_end = [&](std::uint64_t pc, auto&&...) { return pc == end; };
  const auto ahead = look_ahead(jvm_.target, blob_, start_, kMostInStub, is_end);
  if (!ahead) return std::nullopt;
  const ThreadState& state = ahead->state;
  const Word sp = state[Register::sp], bp = state[Register::bp];
  // An exit of the interpreter jumps to the return address, or to a handler with that address in rdx.
  if (blob_.kind == BlobKind::interpreter && ahead->end == jumps_indirectly) {
    if (const Caller caller = checked(registers_of(ahead->target, sp, bp))) return caller;
    const auto* part = jvm_.interpreter->part_at(ahead->pc);
    if (part != nullptr && part->kind == InterpreterMap::Part::Kind::exit) {
      if (const Caller caller = checked(registers_of(state[Register::dx], sp, bp))) return caller;
    }
  }
  Caller caller = checked(ahead->end == goal ? registers_of(read(state, sp, 8), sp, bp) : by_return(state));
  if (!caller) return std::nullopt;
  // On the way into the interpreter, a compiled caller's stack pointer is in r13. Other callers need none.
  const auto blob = jvm_.code_cache.find((*caller)[Register::ip], position_.sample.time);
  const bool enters_interpreter = blob_.kind == BlobKind::interpreter
                                      ? ahead->end == goal || ahead->end == jumps_out
                                      : ahead->end == jumps_indirectly;
  if (!enters_interpreter || !blob || !blob->is_nmethod()) return caller;
  return registers_of((*caller)[Register::ip], state[Register::r13], bp);
}

}  // namespace flamewright::hotspot
