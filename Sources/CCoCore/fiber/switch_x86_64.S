/* The stack switch for x86-64 (System V). A suspended stack, which switch.h calls cco_saved_registers:
 *
 *   | rounding | r15 | r14 | r13 | r12 | rbx | rbp | return address | the caller's frames ...
 *   ^ stack_pointer
 *
 * Both stacks have this layout, so one set of unwind rules holds on either side of the switch.
 *
 * The rounding mode is read by rounding 0.75 and -0.75: stmxcsr took 4 ns a switch on an AMD EPYC, which was two fifths
 * of a generator's time. The other floating-point controls (exception masks, flush to zero) stay with the thread. */
#if defined(__x86_64__)

#define PUSH(register) pushq %register; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %register, 0
#define POP(register) popq %register; .cfi_adjust_cfa_offset -8; .cfi_restore %register

    .text
    .p2align 6
    .globl cco_switch_stacks
    .hidden cco_switch_stacks
    .type cco_switch_stacks, @function
cco_switch_stacks:                  /* rdi: from, rsi: to, rdx: value, rcx: thread */
    .cfi_startproc
    PUSH(rbp)
    PUSH(rbx)
    PUSH(r12)
    PUSH(r13)
    PUSH(r14)
    PUSH(r15)
    cvtps2dq cco_three_quarters(%rip), %xmm0
    movq %xmm0, %r8
    pushq %r8
    .cfi_adjust_cfa_offset 8

    movq %rsp, (%rdi)
    movq (%rsi), %rsp
    movq %rsi, (%rcx)               /* after the pushes, so that an overflow in them blames the right fiber */
    movq %rdx, %rax

    .globl cco_switch_resume
    .hidden cco_switch_resume
cco_switch_resume:                  /* rax: value, r8: the rounding in force */
    cmpq (%rsp), %r8
    jne 2f
1:  .cfi_remember_state
    addq $8, %rsp
    .cfi_adjust_cfa_offset -8
    POP(r15)
    POP(r14)
    POP(r13)
    POP(r12)
    POP(rbx)
    POP(rbp)
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmpq *%rcx                      /* a ret would be predicted to go back to the other fiber, and always miss */
2:  .cfi_restore_state
    movl (%rsp), %edx               /* 1 unless it rounds down or to zero */
    movl 4(%rsp), %ecx              /* -1 unless it rounds up or to zero */
    xorl $1, %edx
    leal 2(%rdx,%rcx,2), %edx       /* the mode, as both units encode it */
    shll $10, %edx
    fnstcw (%rsp)
    andw $~0x0c00, (%rsp)
    orw %dx, (%rsp)
    fldcw (%rsp)
    shll $3, %edx
    stmxcsr (%rsp)
    andl $~0x6000, (%rsp)
    orl %edx, (%rsp)
    ldmxcsr (%rsp)
    jmp 1b
    .cfi_endproc
    .size cco_switch_stacks, . - cco_switch_stacks

    .globl cco_switch_stacks_for_status
    .hidden cco_switch_stacks_for_status
    .set cco_switch_stacks_for_status, cco_switch_stacks

    .globl cco_fiber_base
    .hidden cco_fiber_base
    .type cco_fiber_base, @function
cco_fiber_base:
    .cfi_startproc
    .cfi_undefined %rip             /* unwinders stop here; rbp is 0 for those that follow frame pointers */
    movq %rbx, %rdi
    callq cco_fiber_begin           /* rax: the fiber to go to, rdx: value */
    movq (%rax), %rsp
    movq %rdx, %rax
    cvtps2dq cco_three_quarters(%rip), %xmm0
    movq %xmm0, %r8
    cmpq (%rsp), %r8
    jne cco_switch_resume
    addq $8, %rsp
    popq %r15
    popq %r14
    popq %r13
    popq %r12
    popq %rbx
    popq %rbp
    ret                             /* if this fiber never waited, it matches the call that entered, as do all after it */
    .cfi_endproc
    .size cco_fiber_base, . - cco_fiber_base

    .section .rodata
    .p2align 4
    .globl cco_three_quarters
    .hidden cco_three_quarters
cco_three_quarters:
    .float 0.75, -0.75, 0, 0

#endif
    .section .note.GNU-stack, "", %progbits
