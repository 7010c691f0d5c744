// Each kind of frame that arm64 has, in brief calls, so that samples fall on every instruction. It uses no library,
// so it can be kept with the recordings in tests/samples/arm64.
#define FUNCTION(name) .type name, %function; name:
#define END(name) .size name, . - name
#define SYSTEM_CALL(number) mov x8, number; svc 0

// A signed return address, in a frame record that is at the bottom of its frame.
.macro enter
  .cfi_startproc
  paciasp
  .cfi_negate_ra_state
  stp x29, x30, [sp, -48]!
  .cfi_def_cfa_offset 48
  .cfi_offset x29, -48
  .cfi_offset x30, -40
  mov x29, sp
.endm

.macro leave
  ldp x29, x30, [sp], 48
  .cfi_restore x29
  .cfi_restore x30
  .cfi_def_cfa_offset 0
  autiasp
  .cfi_negate_ra_state
  ret
  .cfi_endproc
.endm

// Calls `function` this many times.
.macro repeat function, counter, times
  ldr \counter, =\times
1:bl \function
  subs \counter, \counter, 1
  b.ne 1b
.endm

  .text
  .globl _start
FUNCTION(_start)
  .cfi_startproc
  .cfi_undefined x30
  mov x29, 0
  bl main
  mov x0, 0
  SYSTEM_CALL(93)
  .cfi_endproc
END(_start)

FUNCTION(main)
  enter
  mov x0, 26  // SIGVTALRM
  adr x1, action
  mov x2, 0
  mov x3, 8
  SYSTEM_CALL(134)  // rt_sigaction
  repeat with_table, x19, 1000000
  repeat without_table, x19, 1000000
  repeat above_frame_pointer, x19, 1000000
  mov x0, 1  // ITIMER_VIRTUAL
  adr x1, soon
  mov x2, 0
  SYSTEM_CALL(103)  // setitimer
  bl interrupted_leaf
  leave
END(main)

FUNCTION(leaf)
  .cfi_startproc
  mul x0, x0, x0
  add x0, x0, 1
  ret
  .cfi_endproc
END(leaf)

FUNCTION(with_table)
  enter
  bl leaf
  leave
END(with_table)

// No frame pointer either: only the instructions tell where the return address is.
FUNCTION(without_table)
  paciasp
  sub sp, sp, 32
  str x30, [sp, 24]
  bl leaf_without_table
  ldr x30, [sp, 24]
  add sp, sp, 32
  autiasp
  ret
END(without_table)

FUNCTION(leaf_without_table)
  stp d8, d9, [sp, -16]!
  cbz x0, 1f
  mul x0, x0, x0
1:ldp d8, d9, [sp], 16
  ret
END(leaf_without_table)

// Its table needs the stack pointer, which its callee's frame record does not give.
FUNCTION(above_frame_pointer)
  enter
  bl only_frame_pointer
  leave
END(above_frame_pointer)

// As with JIT code, its instructions can't be followed past the jump.
FUNCTION(only_frame_pointer)
  stp x29, x30, [sp, -64]!
  mov x29, sp
  bl leaf
  adr x1, 1f
  br x1
1:ldp x29, x30, [sp], 64
  ret
END(only_frame_pointer)

// Its caller is known only from the link register in the signal frame.
FUNCTION(interrupted_leaf)
  .cfi_startproc
  adrp x1, was_handled
1:ldr w0, [x1, :lo12:was_handled]
  cbz w0, 1b
  ret
  .cfi_endproc
END(interrupted_leaf)

FUNCTION(handler)
  enter
  repeat with_table, x19, 1000000
  adrp x1, was_handled
  str w1, [x1, :lo12:was_handled]
  leave
END(handler)

  nop
FUNCTION(signal_return)
  SYSTEM_CALL(139)
END(signal_return)

  .balign 8
action: .quad handler, 0x04000000, signal_return, 0  // with SA_RESTORER
soon: .quad 0, 0, 0, 1000

  .bss
  .balign 4
was_handled: .zero 4
