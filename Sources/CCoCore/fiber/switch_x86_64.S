/* The stack switch for x86-64 (System V). A suspended stack, which fiber.c knows as saved_registers:
 *
 *   | mxcsr, x87 control | r15 | r14 | r13 | r12 | rbx | rbp | return address | the caller's frames ...
 *   ^ stack_pointer
 *
 * Both stacks have this layout, so one set of unwind rules holds on either side of the switch. */
#if defined(__x86_64__)

#define PUSH(register) pushq %register; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %register, 0
#define POP(register) popq %register; .cfi_adjust_cfa_offset -8; .cfi_restore %register

    .text
    .p2align 6
    .globl cco_switch_stacks
    .hidden cco_switch_stacks
    .type cco_switch_stacks, @function
cco_switch_stacks:                  /* rdi: from, rsi: to, rdx: value, rcx: running */
    .cfi_startproc
    PUSH(rbp)
    PUSH(rbx)
    PUSH(r12)
    PUSH(r13)
    PUSH(r14)
    PUSH(r15)
    subq $8, %rsp
    .cfi_adjust_cfa_offset 8
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    movl (%rsp), %r8d
    movzwl 4(%rsp), %r9d

    movq %rsp, (%rdi)
    movq (%rsi), %rsp
    movq %rsi, (%rcx)               /* after the pushes, so that an overflow in them blames the right fiber */

    xorl (%rsp), %r8d               /* loading the control words is slow, and they rarely differ */
    xorw 4(%rsp), %r9w
    andl $0xffc0, %r8d              /* the low bits are exception flags, which a call need not keep */
    orl %r9d, %r8d
    jnz 2f
1:  .cfi_remember_state
    addq $8, %rsp
    .cfi_adjust_cfa_offset -8
    POP(r15)
    POP(r14)
    POP(r13)
    POP(r12)
    POP(rbx)
    POP(rbp)
    movq %rdx, %rax
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmpq *%rcx                      /* a ret would be predicted to go back to the other fiber, and always miss */
2:  .cfi_restore_state
    ldmxcsr (%rsp)
    fldcw 4(%rsp)
    jmp 1b
    .cfi_endproc
    .size cco_switch_stacks, . - cco_switch_stacks

    .globl cco_fiber_base
    .hidden cco_fiber_base
    .type cco_fiber_base, @function
cco_fiber_base:
    .cfi_startproc
    .cfi_undefined %rip             /* unwinders stop here; rbp is 0 for those that follow frame pointers */
    movq %rbx, %rdi
    callq cco_fiber_begin
    ud2
    .cfi_endproc
    .size cco_fiber_base, . - cco_fiber_base

#endif
    .section .note.GNU-stack, "", %progbits
