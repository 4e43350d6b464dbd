; What sdcc needs to make a CP/M program. This file is linked first.
	.globl	_main

	.area	_CODE
	ld	sp, (6)
	call	_main
	jp	0

_print_character::
	ld	e, a
	ld	c, #2
	push	ix
	call	5
	pop	ix
	ret

	.area	_HOME
	.area	_DATA
