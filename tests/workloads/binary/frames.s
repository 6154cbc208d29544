# Hand-written frames and symbols. Nothing runs them.
	.text
	.globl	saved_stack, in_saved_stack, in_indexed, in_rbx_frame, after_epilogue
saved_stack:
	.cfi_startproc
	nop
	# As OpenSSL has it: *(rsp+40)+8
	.cfi_escape 0x0f, 0x05, 0x77, 0x28, 0x06, 0x23, 0x08
in_saved_stack:
	nop
	# *(rsp+8+r9*8)+8
	.cfi_escape 0x0f, 0x0a, 0x77, 0x08, 0x79, 0x00, 0x38, 0x1e, 0x22, 0x06, 0x23, 0x08
in_indexed:
	nop
	.cfi_def_cfa %rbx, 32
	.cfi_offset %rbx, -32
in_rbx_frame:
	nop
	.cfi_remember_state
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_restore_state
after_epilogue:
	nop
	nop
	.cfi_endproc

	.globl	without_cfi
	.type	without_cfi, @function
without_cfi:
	push	%rbp
	mov	%rsp, %rbp
	call	*(%rbx,%rax,8)
	pop	%rbp
	ret
	.size	without_cfi, . - without_cfi

	.globl	without_size
without_size:
	.cfi_startproc
	nop
	ret
	.cfi_endproc

	# Has no symbol.
	.cfi_startproc
	nop
	nop
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
