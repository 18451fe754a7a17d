/* The stack switch for AArch64 (AAPCS64). A suspended stack, which switch.h calls cco_saved_registers:
 *
 *   | fpcr, padding | d8 ... d15 | x19 ... x28 | x29 | x30 | the caller's frames ...
 *   0               16           80            160         176
 *
 * Both stacks have this layout, so one set of unwind rules holds on either side of the switch. */
#if defined(__aarch64__)

#define SAVE(a, b, at) stp a, b, [sp, at]; .cfi_rel_offset a, at; .cfi_rel_offset b, at + 8
#define LOAD(a, b, at) ldp a, b, [sp, at]; .cfi_restore a; .cfi_restore b

    .text
    .p2align 4
    .globl cco_switch_stacks
    .hidden cco_switch_stacks
    .type cco_switch_stacks, %function
cco_switch_stacks:                  /* x0: from, x1: to, x2: value, x3: thread */
    .cfi_startproc
    sub sp, sp, 176
    .cfi_adjust_cfa_offset 176
    SAVE(x29, x30, 160)
    SAVE(x27, x28, 144)
    SAVE(x25, x26, 128)
    SAVE(x23, x24, 112)
    SAVE(x21, x22, 96)
    SAVE(x19, x20, 80)
    SAVE(d14, d15, 64)
    SAVE(d12, d13, 48)
    SAVE(d10, d11, 32)
    SAVE(d8, d9, 16)
    mrs x9, fpcr
    str x9, [sp]

    mov x10, sp
    str x10, [x0]
    ldr x10, [x1]
    mov sp, x10
    /* After the stores, so that an overflow in them blames the right fiber. A release, since it tells a thread that
     * seizes this one's loop that the registers are saved; see loop/ownership.h. */
    stlr x1, [x3]

    ldr x10, [sp]                   /* writing the control register is slow, and it rarely differs */
    cmp x9, x10
    b.eq 1f
    msr fpcr, x10
1:  LOAD(d8, d9, 16)
    LOAD(d10, d11, 32)
    LOAD(d12, d13, 48)
    LOAD(d14, d15, 64)
    LOAD(x19, x20, 80)
    LOAD(x21, x22, 96)
    LOAD(x23, x24, 112)
    LOAD(x25, x26, 128)
    LOAD(x27, x28, 144)
    LOAD(x29, x30, 160)
    add sp, sp, 176
    .cfi_adjust_cfa_offset -176
    mov x0, x2
    ret                             /* not br: a return address is no landing pad for branch target identification */
    .cfi_endproc
    .size cco_switch_stacks, . - cco_switch_stacks

    .globl cco_switch_stacks_for_status
    .hidden cco_switch_stacks_for_status
    .set cco_switch_stacks_for_status, cco_switch_stacks

    .globl cco_fiber_base
    .hidden cco_fiber_base
    .type cco_fiber_base, %function
cco_fiber_base:
    .cfi_startproc
    .cfi_undefined x30              /* unwinders stop here; x29 is 0 for those that follow frame pointers */
    mov x0, x19
    bl cco_fiber_begin
    brk 0
    .cfi_endproc
    .size cco_fiber_base, . - cco_fiber_base

#endif
    .section .note.GNU-stack, "", %progbits
