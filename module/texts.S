/* SPDX-License-Identifier: GPL-2.0 */
/* The catalog and the packs, as a run of struct builtin_text. */

.macro embed name, path
	.balign 4
	.long 2f - 1f
	.asciz "\name"
1:	.incbin "\path"
2:
.endm

	.section .init.rodata, "a"
	.balign 4
	.globl pmet_builtin_texts
pmet_builtin_texts:
	TEXTS
	.balign 4
	.long 0
	.byte 0
