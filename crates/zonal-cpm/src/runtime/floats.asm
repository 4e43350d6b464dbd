; IEEE 754 single floats, rounded to the nearest and on a tie to the even, with subnormals, infinities and NaN.
;
; An *unpacked* float is a sign in `sign`, a mantissa in DEHL and an exponent in BC, and is worth
; DEHL * 2^(BC-INTEGER_EXPONENT). So 1.5 is C0000000h with 127. The mantissa has eight bits more than a float, of
; which the lowest is *sticky*: it is set if any bit that was shifted out was, which is all that rounding needs.
;
; Zero unpacks with a very low exponent, and infinity as 1 with a very high one. Most special cases then come out by
; themselves: a result with a very high exponent is infinite, or a NaN if its mantissa is 0.

BIAS equ 127
INTEGER_EXPONENT equ BIAS+31
ZERO_EXPONENT equ 0-400
INFINITE_EXPONENT equ 2000

; The rest of the second operand, once it is unpacked.
y_exponent:
	dw 0
y_sign:
	db 0

; Unpacks the float in DEHL. Returns carry for a NaN.
unpack_float:
	ld a,d
	ld (sign),a
	ld a,e
	rla
	ld a,d
	rla
	ld c,a
	ld b,0
	ld d,e
	ld e,h
	ld h,l
	ld l,b
	res 7,d
	or a
	jr z,.subnormal
	inc a
	ld a,b
	jr nz,.leading_one
	ld bc,INFINITE_EXPONENT
	call is_zero
.leading_one:
	add a,255		; A is 0 unless it is a NaN
	set 7,d
	ret
.subnormal:
	inc c
	jr normalize_or_zero

; Unpacks the integer in DEHL, with all its bits.
unpack_long:
	call split_sign
	ld bc,INTEGER_EXPONENT

; Returns no carry.
normalize_or_zero:
	call normalize
	ret nz
	ld bc,ZERO_EXPONENT
	ret

; Shifts the mantissa until its top bit is set, or returns zero if it is 0. Returns no carry.
normalize:
	call is_zero
	ret z
.next:
	bit 7,d
	ret nz
	add hl,hl
	rl e
	rl d
	dec bc
	jr .next

; Halves the mantissa. Keeps A and BC.
halve:
	or a

; As `halve`, with the carry as a bit above the top one.
halve_with_carry:
	rr d
	rr e
	rr h
	rr l
	ret nc
	set 0,l
	ret

; Returns the bits of the float nearest to the integer in DEHL.
long_to_float:
	call unpack_long

; Returns the bits of the float nearest to an unpacked one, whose mantissa may be any.
round_float:
	call normalize
	jr nz,.lift
	ld a,b
	sub 4
	jp p,not_a_number
	jr .sign
.subnormal:
	call halve
	inc bc
	ld a,l
	and 80h
	or h
	or e
	or d
	jr nz,.lift
	ld l,a			; less than half the least float
	jr .sign
.lift:
	dec bc
	bit 7,b
	inc bc
	jr nz,.subnormal
	ld a,c
	inc a
	jr z,.infinite
	inc b
	djnz .infinite
	ld a,l
	ld l,h
	ld h,e
	ld e,d
	ld d,b
	ld b,l
	rr b
	adc a,7fh		; carry above a half, and at a half if the rest is odd
	push af
	dec c			; the mantissa's leading one adds 1 again, and a subnormal has none
	ld b,c
	ld c,d
	srl b
	rr c
	ex de,hl
	add hl,bc
	ex de,hl
	pop af
	jr nc,.sign
	inc l
	jr nz,.sign
	inc h
	jr nz,.sign
	inc de
.sign:
	ld a,(sign)
	and 80h
	or d
	ld d,a
	ret
.infinite:
	ld de,7f80h
	ld hl,0
	jr .sign

not_a_number:
	ld de,7fc0h
	ld hl,0
	ret

; Returns the integer that the float in DEHL is, or carry if it is none. Keeps IX.
float_to_long:
	call unpack_float
	ld a,b
	cp high INFINITE_EXPONENT
	scf
	ret z
	call is_zero
	ret z
.shift:
	bit 7,b
	scf
	ret nz
	ld a,c
	cp INTEGER_EXPONENT
	jp z,join_sign
	jp nc,overflow
	call halve
	ret c
	inc c
	jr .shift

; Unpacks the operands that `load_operands` has loaded, rounding an integer to a float first. For a NaN it returns
; that to its caller's caller.
unpack_rounded:
	push bc
	inc c
	call nz,long_to_float
	call swap_y
	pop bc
	inc b
	call nz,long_to_float
	call swap_y
	ld bc,-1
	call unpack_operands
	ret nc
	pop af

store_nan:
	call not_a_number
	jr store_float

; Unpacks the operands that `load_operands` has loaded, just as they are. Returns carry if one is a NaN.
unpack_operands:
	push bc
	call swap_y
	ld a,b
	call unpack_number
	ld (y_exponent),bc
	ld a,(sign)
	ld (y_sign),a
	pop bc
	ret c
	call swap_y
	ld a,c

; Unpacks DEHL, which is an integer if A is 0.
unpack_number:
	or a
	jp z,unpack_long
	jp unpack_float

subtract_floats:
	call unpack_rounded
	call subtract_unpacked
	jr store_rounded

add_floats:
	call unpack_rounded
	call add_unpacked

store_rounded:
	call round_float

store_float:
	ld a,ALLOCATED|FLOAT
	jp store_bits

subtract_unpacked:
	ld a,(y_sign)
	cpl
	ld (y_sign),a

add_unpacked:
	push hl
	ld hl,(y_exponent)
	or a
	sbc hl,bc
	jp p,.ordered
	ld hl,(y_exponent)
	ld (y_exponent),bc
	ex (sp),hl
	ld a,(sign)
	ld b,a
	ld a,(y_sign)
	ld (sign),a
	ld a,b
	ld (y_sign),a
	pop bc
	call swap_y
	jr add_unpacked
.ordered:			; DEHL has the lower exponent, by HL
	ld b,33
	ld a,h
	or a
	jr nz,.far
	ld a,l
	cp b
	jr nc,.far
	ld b,l
.far:
	pop hl
	inc b
	jr .count
.align:
	call halve
.count:
	djnz .align
	ld a,(sign)
	ld c,a
	ld a,(y_sign)
	ld (sign),a
	xor c
	ld bc,(y_exponent)
	jp m,.opposite
	call add_y
	ret nc
	inc bc
	jp halve_with_carry
.opposite:
	call subtract_y
	jp c,negate_long
	call is_zero
	jr z,.signed		; two that cancel give +0
	ld a,(sign)
	cpl
.signed:
	ld (sign),a
	ret

; Returns what `wide_compare` does. An integer is not rounded, and the difference's sign is exact.
compare_floats:
	call unpack_operands
	ld a,0
	ret c
	call subtract_unpacked
	call is_zero
	ld a,2
	ret z
	ld a,(sign)
	rla
	ld a,1
	ret c
	ld a,4
	ret

; Puts the sign of the operands' product in `sign`.
multiply_signs:
	ld a,(y_sign)
	push hl
	ld hl,sign
	xor (hl)
	ld (hl),a
	pop hl
	ret

multiply_floats:
	call unpack_rounded
	call multiply_signs
	ld (x),hl
	ld (x+2),de
	ld hl,(y_exponent)
	add hl,bc
	ld bc,1-BIAS
	add hl,bc
	push hl
	ld hl,0
	ld d,h
	ld e,l
	ld ix,x
	ld c,3
.byte:
	inc ix
	ld a,(ix+0)
	ld b,8
.digit:
	rra
	call c,add_y
	call halve_with_carry
	djnz .digit
	dec c
	jr nz,.byte
	pop bc
	jp store_rounded

; Divides two numbers as floats.
wide_divide:
	call load_operands
	call unpack_rounded
	call multiply_signs
	call halve
	call halve
	push hl
	ld hl,(y_exponent)
	or a
	sbc hl,bc
	jr nz,.differ
	ld a,c			; two zeros, or two infinities, give a NaN
	cp low ZERO_EXPONENT
	jr z,.special
	cp low INFINITE_EXPONENT
	jr nz,.differ
.special:
	ld a,b
	or a
	jr z,.differ
	pop hl
	jp store_nan
.differ:
	ld b,h
	ld c,l
	ld hl,BIAS
	or a
	sbc hl,bc
	ex (sp),hl
	call swap_y
	call halve
	call is_zero
	call swap_y
	jr z,.by_zero
	ld ix,0
	ld iy,0
	call divide_steps
	call is_zero
	push ix
	pop hl
	push iy
	pop de
	jr z,.exact
	set 0,l
.exact:
	pop bc
	jp store_rounded
.by_zero:
	pop bc
	ld bc,INFINITE_EXPONENT
	jp store_rounded

; Returns the square root of a float that is not below zero. The root grows a bit for every two of the mantissa,
; and `y` holds four times the root so far, plus one.
square_root:
	call load_number
	call unpack_float
	jp c,store_nan
	bit 0,c
	jr z,.even
	call halve
	inc bc
.even:
	sra b
	rr c
	push hl
	pop ix
	push de
	pop iy
	ld hl,INTEGER_EXPONENT/2-12
	add hl,bc
	push hl
	ld hl,1
	ld de,0
	ld (y),hl
	ld (y+2),de
	dec l
	ld b,26
.digit:
	call shift_into_remainder
	call shift_into_remainder
	call subtract_y
	ld c,5
	jr nc,.fits
	call add_y
	ld c,1
.fits:
	call swap_y
	dec l
	add hl,hl
	rl e
	rl d
	ld a,l
	or c
	ld l,a
	call swap_y
	djnz .digit
	call is_zero
	call swap_y
	jr nz,.inexact
	dec l
.inexact:
	pop bc
	jp store_rounded

; Returns the number as a float.
to_inexact:
	call is_float
	ret z
	call load_number
	call long_to_float
	jp store_float

; Returns the number as an integer.
to_exact:
	push hl
	pop ix
	call load_number
ifdefined has_floats
	call c,float_to_long
	jp nc,store_long
	push ix
	pop hl
	ld a,b
	cp high INFINITE_EXPONENT
	ld a,OBJECT
	jp z,raise_out_of_range
	ld de,raise_no_rationals
	jp raise_alone
endif
	jp store_long

; Returns the first operand, a finite number, times 2 to the second, a small integer, as a float.
scale_number:
	push hl
	ex de,hl
	ld a,b
	call load_number
	sbc a,a
	call unpack_number
	ex (sp),hl
	add hl,bc
	ld b,h
	ld c,l
	pop hl
	jp store_rounded

; Returns the power of 2 at or just below the magnitude of a float, which is finite and not 0.
float_exponent:
	call load_number
	call unpack_float
	ld hl,0-BIAS
	add hl,bc
	xor a
	ret
