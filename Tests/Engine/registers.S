/* void switch_with_registers(cco_fiber *from, cco_fiber *to, uint64_t *registers, cco_fiber **running)
 *
 * Loads every callee-saved register from `registers`, switches, and on being resumed stores them back there. It calls
 * the switch itself, since any C frame in between would restore the registers that it uses and hide their loss. */
    .text
    .globl switch_with_registers
    .type switch_with_registers, %function
switch_with_registers:
#if defined(__x86_64__)

#define EACH(action, base) \
    action(rbx, 0, base); action(rbp, 8, base); action(r12, 16, base); \
    action(r13, 24, base); action(r14, 32, base); action(r15, 40, base)
#define LOAD(register, at, base) movq at(%base), %register
#define STORE(register, at, base) movq %register, at(%base)

    subq $56, %rsp
    movq %rdx, 48(%rsp)
    EACH(STORE, rsp)
    EACH(LOAD, rdx)
    callq cco_switch_stacks
    movq 48(%rsp), %rdx
    EACH(STORE, rdx)
    EACH(LOAD, rsp)
    addq $56, %rsp
    ret

#else

#define EACH(action, base) \
    action x19, x20, [base]; action x21, x22, [base, 16]; action x23, x24, [base, 32]; action x25, x26, [base, 48]; \
    action x27, x28, [base, 64]; action d8, d9, [base, 80]; action d10, d11, [base, 96]; \
    action d12, d13, [base, 112]; action d14, d15, [base, 128]

    sub sp, sp, 176
    EACH(stp, sp)
    stp x29, x30, [sp, 144]
    str x2, [sp, 160]
    EACH(ldp, x2)
    ldr x29, [x2, 144]
    bl cco_switch_stacks
    ldr x2, [sp, 160]
    EACH(stp, x2)
    str x29, [x2, 144]
    EACH(ldp, sp)
    ldp x29, x30, [sp, 144]
    add sp, sp, 176
    ret

#endif
    .size switch_with_registers, . - switch_with_registers
    .section .note.GNU-stack, "", %progbits
