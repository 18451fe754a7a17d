/* The usual case of cco_generator_step and cco_generator_yield, for Swift on x86-64. Any other case goes to those two.
 *
 * A generator's speed is set by its count of instructions, and these take two fifths fewer than the C. They are entered
 * by a jump from CCO_JUMP_TO, whose caller keeps nothing in registers. So they leave a light frame, which is the
 * switch's own with five registers not filled in, and need not restore those from another light frame.
 *
 *   | rounding | 5 unused words | rbp | return address | the caller's red zone ...
 *   ^ rsp on entry                      ^ from rcx */
#if defined(__x86_64__)

#include "sync/generator_layout.h"

.macro BEGIN name
    .p2align 6
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 64
    .cfi_register %rip, %rcx
    movq %rcx, 56(%rsp)
    .cfi_offset %rip, -8
    movq %rbp, 48(%rsp)
    .cfi_offset %rbp, -16
    movq cco_thread_record@gottpoff(%rip), %rcx
    movq %fs:(%rcx), %rcx           /* the thread */
    testq %rcx, %rcx
    jz 9f
    movq (%rcx), %r9                /* its fiber */
    movq CCO_AT_THREAD_WATCHED_WORDS(%rcx), %r8
    movq CCO_AT_THREAD_WATCHED_WORDS + 8(%rcx), %r10
    movq CCO_AT_THREAD_WATCHED_WORDS + 16(%rcx), %r11
    movq (%r8), %r8
    orq (%r10), %r8
    orq (%r11), %r8
    jnz 9f                          /* see cco_switch_is_plain */
.endm

/* From the fiber in r9 to that in r10. */
.macro CHANGE_STACKS
    cvtps2dq cco_three_quarters(%rip), %xmm0
    movq %xmm0, %r8
    movq %r8, (%rsp)
    movq %rsp, (%r9)
    movq (%r10), %rsp
    movq %r10, (%rcx)
.endm

/* Into a light frame, which gets rax. */
.macro RESUME_LIGHTLY
    cmpq (%rsp), %r8
    jne cco_switch_resume
    movq 48(%rsp), %rbp
    .cfi_remember_state
    addq $64, %rsp
    .cfi_def_cfa_offset 0
    jmpq *-8(%rsp)
    .cfi_restore_state
.endm

/* Label 9 calls the C function, with rdi and rsi as they came. */
.macro END name, slowly
9:  leaq 48(%rsp), %rbp
    .cfi_def_cfa %rbp, 16
    andq $-16, %rsp
    callq \slowly@PLT
    leave
    .cfi_def_cfa %rsp, 8
    popq %rcx
    .cfi_def_cfa_offset 0
    jmpq *%rcx
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

BEGIN cco_generator_step_lightly    /* rdi: generator */
    cmpb $CCO_PHASE_SUSPENDED_LIGHTLY, CCO_AT_GENERATOR_PHASE(%rdi)
    jne 9f
    movq CCO_AT_FIBER_REGION(%r9), %r8
    cmpb $0, (%r8)                  /* the consumer is cancelled */
    jne 9f
    cmpq %rcx, CCO_AT_GENERATOR_LAST_THREAD(%rdi)
    jne 9f
    movq CCO_AT_FIBER_COROUTINE(%r9), %r8
    cmpq %r8, CCO_AT_GENERATOR_LAST_COROUTINE(%rdi)
    jne 9f                          /* so the generator's fiber already has this coroutine */
    subl $1, CCO_AT_THREAD_BUDGET(%rcx)
    js 9f

    movq (%rdi), %r10
    movq %r9, CCO_AT_FIBER_CONSUMER(%r10)
    movb $CCO_PHASE_RUNNING_LIGHTLY, CCO_AT_GENERATOR_PHASE(%rdi)
    movq CCO_AT_FIBER_REGION(%r10), %rax
    movzbl (%rax), %eax             /* whether the body is cancelled, which is also its yield's status */
    CHANGE_STACKS
    RESUME_LIGHTLY
END cco_generator_step_lightly, cco_generator_step

BEGIN cco_generator_yield_lightly   /* rdi: serial, rsi: value */
    cmpq %rdi, CCO_AT_FIBER_SERIAL(%r9)
    jne 9f
    movq CCO_AT_FIBER_GENERATOR(%r9), %rdx
    movq CCO_AT_FIBER_REGION(%r9), %r8
    movzbl (%r8), %r8d
    orb CCO_AT_GENERATOR_CLOSING(%rdx), %r8b
    jnz 9f

    movq CCO_AT_FIBER_CONSUMER(%r9), %r10
    movq %rsi, %rax
    movq %rcx, CCO_AT_GENERATOR_LAST_THREAD(%rdx)
    cmpb $CCO_PHASE_RUNNING_LIGHTLY, CCO_AT_GENERATOR_PHASE(%rdx)
    jne 1f
    movb $CCO_PHASE_SUSPENDED_LIGHTLY, CCO_AT_GENERATOR_PHASE(%rdx)
    CHANGE_STACKS
    RESUME_LIGHTLY

1:  cmpq $0, CCO_AT_FIBER_HAS_SWIFT_WORDS(%r10)  /* this step was taken in C, so the consumer's frame is a full one */
    jne 9f
    movb $CCO_PHASE_SUSPENDED_LIGHTLY, CCO_AT_GENERATOR_PHASE(%rdx)
    CHANGE_STACKS
    jmp cco_switch_resume
END cco_generator_yield_lightly, cco_generator_yield

#endif
    .section .note.GNU-stack, "", %progbits
