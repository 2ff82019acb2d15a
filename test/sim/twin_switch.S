/* The two things that C cannot say; see twin_internal.h. */
        .text
        .globl  twin_call, twin_switch
        .hidden twin_call, twin_switch

/* Pushes all the arguments and pops the first six, which leaves the rest where they belong. */
        .type   twin_call, @function
twin_call:
        push    %rbp
        mov     %rsp, %rbp
        mov     %rdi, %r11
        test    $1, %dl
        jz      1f
        push    $0
1:      test    %rdx, %rdx
        jz      2f
        push    -8(%rsi,%rdx,8)
        dec     %rdx
        jmp     1b
2:      lea     -48(%rbp), %rax
        mov     (%rsp), %rdi
        mov     8(%rsp), %rsi
        mov     16(%rsp), %rdx
        mov     24(%rsp), %rcx
        mov     32(%rsp), %r8
        mov     40(%rsp), %r9
        cmp     %rax, %rsp
        ja      3f
        add     $48, %rsp
3:      xor     %eax, %eax
        call    *%r11
        leave
        ret

        .type   twin_switch, @function
twin_switch:
        push    %rbp
        push    %rbx
        push    %r12
        push    %r13
        push    %r14
        push    %r15
        mov     %rsp, (%rdi)
        mov     %rsi, %rsp
        pop     %r15
        pop     %r14
        pop     %r13
        pop     %r12
        pop     %rbx
        pop     %rbp
        ret

        .section .note.GNU-stack, "", @progbits
