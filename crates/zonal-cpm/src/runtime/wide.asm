; Arithmetic in a program that has 32-bit integers and floats.
;
; An integer that fits 16 bits is always a plain value. A larger one, a *long*, and a float are objects of four bytes.
; Each routine named wide_ takes two values of any type, checks them, and returns a value. Inside, the first
; operand's bits are in DEHL, with D highest, and the second's are in `y`.

x:
	dw 0,0
y:
	dw 0,0

; In bit 7, the sign that goes with a magnitude in DEHL.
sign:
	db 0

is_long:
	ld c,ALLOCATED|LONG
	jp has_subtype

is_float:
	ld c,ALLOCATED|FLOAT
	jp has_subtype

; Returns zero if the numbers at DE and HL have the same type and the same bits.
same_number:
	ld b,5
	inc hl
	inc de
.byte:
	inc hl
	inc de
	ld a,(de)
	cp (hl)
	ret nz
	djnz .byte
	ret

; Returns a number's bits in DEHL, with carry for a float. Keeps BC.
load_number:
	or a
	jr nz,.object
	ld a,h
	rla
	sbc a,a
	ld d,a
	ld e,a
	or a
	ret
.object:
	cp OBJECT
	jr nz,.wrong
	push hl
	inc hl
	inc hl
	ld a,(hl)
	sub ALLOCATED|LONG	; FLOAT is the next subtype
	cp 2
	jr c,.number
	pop hl
	ld a,OBJECT
.wrong:
	jp raise_not_number
.number:
	pop de
	inc hl
	ld e,(hl)
	inc hl
	ld d,(hl)
	inc hl
	push de
	ld e,(hl)
	inc hl
	ld d,(hl)
	pop hl
	rra
	ret

; Loads both operands. C is 255 if the first is a float and otherwise 0, and B says so of the second. Returns zero
; if neither is.
load_operands:
	push hl
	push af
	ld a,b
	ex de,hl
	call load_number
	ld (y),hl
	ld (y+2),de
	sbc a,a
	ld c,a
	pop af
	pop hl
	call load_number
	sbc a,a
	ld b,a
	or c

; Exchanges DEHL and `y`. Changes nothing else.
swap_y:
	push hl
	ld hl,(y)
	ex (sp),hl
	ld (y),hl
	ld hl,(y+2)
	ld (y+2),de
	ex de,hl
	pop hl
	ret

; Adds `y` to DEHL, and sets the carry, sign and overflow flags. Keeps A and BC.
add_y:
	push bc
	ld bc,(y)
	add hl,bc
	ex de,hl
	ld bc,(y+2)
	adc hl,bc
	ex de,hl
	pop bc
	ret

; As `add_y`.
subtract_y:
	push bc
	ld bc,(y)
	or a
	sbc hl,bc
	ex de,hl
	ld bc,(y+2)
	sbc hl,bc
	ex de,hl
	pop bc
	ret

; Returns zero, and no carry, if DEHL is 0. Changes only A.
is_zero:
	ld a,d
	or e
	or h
	or l
	ret

; Puts DEHL's sign in `sign`, and drops it. Keeps BC.
split_sign:
	ld a,d
	ld (sign),a

long_magnitude:
	bit 7,d
	ret z

; Negates DEHL. Keeps BC.
negate_long:
	ex de,hl
	call negate
	ex de,hl
	call negate
	ld a,h
	or l
	ret z
	dec de
	ret

; Gives the magnitude in DEHL the sign in `sign`, or faults. Returns no carry.
join_sign:
	call is_zero
	ret z
	ld a,(sign)
	ld b,a
	rla
	call c,negate_long
	ld a,b
	xor d
	ret p
	jp overflow

; Drops both operands' signs, and puts that of their product in `sign`.
long_magnitudes:
	ld a,(y+3)
	xor d
	ld (sign),a
	call .one
.one:
	call long_magnitude
	jp swap_y

wide_add:
	ld c,a
	or b
	jr nz,.general
	adc hl,de
	ret po
	jr store_overflowed
.general:
	ld a,c
	call load_operands
ifdefined has_floats
	jp nz,add_floats
endif
	call add_y
	jr store_checked

wide_subtract:
	ld c,a
	or b
	jr nz,.general
	ex de,hl
	sbc hl,de
	ret po
	jr store_overflowed
.general:
	ld a,c
	call load_operands
ifdefined has_floats
	jp nz,subtract_floats
endif
	call subtract_y

store_checked:
	jp pe,overflow
	jr store_long

; Returns the result of a 16-bit sum that overflowed, so that its true sign is the opposite of HL's.
store_overflowed:
	ld a,h
	rla
	ccf
	sbc a,a
	ld d,a
	ld e,a

; Returns the integer in DEHL as a value.
store_long:
	ld a,h
	rla
	sbc a,a
	cp e
	jr nz,.long
	xor d
	ret z
.long:
	ld a,ALLOCATED|LONG

; Returns an object with flags A that holds DEHL.
store_bits:
	ld (x),hl
	ld (x+2),de
	ld de,4
	call allocate_bytes
	ld de,x
	call fill_text
	ld a,OBJECT
	ret

wide_multiply:
	ld c,a
	or b
	or d
	or h
	jr nz,.general
	ld a,l			; two bytes, of which one is below 128, cannot overflow
	and e
	jp m,.general
	call multiply
	xor a
	ret
.general:
	ld a,c
	call load_operands
ifdefined has_floats
	jp nz,multiply_floats
endif
	call long_magnitudes
	push hl
	push de
	pop ix
	ld a,d
	or e
	ld hl,0
	ld d,h
	ld e,l
	call nz,.by_word
	pop ix
	call .by_word
	call join_sign
	jr store_long
.by_word:
	ld a,16
.digit:
	add hl,hl
	rl e
	rl d
	jp c,overflow
	add ix,ix
	call c,add_y
	jp c,overflow
	dec a
	jr nz,.digit
	ret

wide_quotient:
	ld c,a
	or b
	jr nz,.general
	bit 7,h			; only a negative divisor can make the quotient a long
	jr nz,.general
	call quotient
	xor a
	ret
.general:
	ld a,c
	call divide_wholes
	push ix
	pop hl
	push iy
	pop de
	jr store_whole

wide_remainder:
	ld c,a
	or b
	jr nz,.general
	call remainder
	xor a
	ret
.general:
	ld a,c
	call divide_wholes
	ld (sign),a

; Returns the magnitude in DEHL with its sign, as a float if an operand of `divide_wholes` was one.
store_whole:
	call join_sign
ifdefined has_floats
	ld a,(divide_wholes.floats)
	or a
	jr z,.exact
	call long_to_float
	jp store_float
.exact:
endif
	jp store_long

; Divides two whole numbers' magnitudes as `divide_steps` does. The quotient's sign is in `sign`, and the
; remainder's in A.
divide_wholes:
ifdefined has_floats
	ld (.first+2),de
	ld (.second+2),hl
endif
	call load_operands
ifdefined has_floats
	ld (.floats),a
	push bc
	inc c
.first:
	ld ix,0
	call z,.to_long
	call swap_y
	pop bc
	inc b
.second:
	ld ix,0
	call z,.to_long
	call swap_y
endif
	push de
	call long_magnitudes
	push de
	pop iy
	push hl
	pop ix
	ld hl,(y)
	ld de,(y+2)
	call is_zero
	jp z,divide.by_zero
	ld hl,0
	ld d,h
	ld e,l
	call divide_steps
	pop af
	ret
ifdefined has_floats
.to_long:
	call float_to_long
	ret nc
	push ix
	pop hl
	ld a,OBJECT
	jp raise_not_integer
.floats:
	db 0
endif

; Divides the 64 bits in DEHL, IY and IX by `y`, which is greater than DEHL and at most 2^31. Leaves the quotient in IY
; and IX, and the remainder in DEHL. Keeps C.
divide_steps:
	ld b,32
.digit:
	call shift_into_remainder
	call subtract_y
	inc ix
	jr nc,.next
	dec ix
	call add_y
.next:
	djnz .digit
	ret

; Doubles the 64 bits in DEHL, IY and IX.
shift_into_remainder:
	add iy,iy
	adc hl,hl
	rl e
	rl d
	add ix,ix
	ret nc
	inc iy
	ret

; Returns in A 1, 2 or 4 as the first number is less than, equal to or greater than the second, or 0 for a NaN.
wide_compare:
	ld c,a
	or b
	jr nz,.general
	ex de,hl
	sbc hl,de
	ld de,0
	jr .difference
.general:
	ld a,c
	call load_operands
ifdefined has_floats
	jp nz,compare_floats
endif
	call subtract_y
.difference:
	ld a,1
	jp po,.true_sign
	ret p
	ld a,4
	ret
.true_sign:
	ret m
	call is_zero
	ld a,2
	ret z
	add a,a
	ret

; As `load_operands`, but faults unless both are exact integers.
load_integers:
	call .other
	call .other
	jp load_operands
.other:
	call swap_operands
	or a
	ret z
	call is_long
	ret z
	jp raise_not_integer

wide_and:
	ld c,0a6h		; and (hl)
	jr combine_bits

wide_or:
	ld c,0b6h		; or (hl)
	jr combine_bits

wide_xor:
	ld c,0aeh		; xor (hl)

; Combines two integers' bytes by the instruction in C.
combine_bits:
	push hl
	ld hl,.instruction
	ld (hl),c
	pop hl
	call load_integers
	ld (x),hl
	ld (x+2),de
	ld hl,x
	ld de,y
	ld b,4
.byte:
	ld a,(de)
.instruction:
	nop
	ld (hl),a
	inc hl
	inc de
	djnz .byte
	ld hl,(x)
	ld de,(x+2)
	jp store_long

wide_shift:
	push af
	call load_integers
	call swap_y
	pop af
	or a
	jr z,.small
	ld a,d			; a count that is a long shifts everything out
	and 80h
	or 40h
	ld h,a
.small:
	ex de,hl
	call shift_count
	call swap_y
	jr c,.right
	jr .count
.left:
	add hl,hl
	ex de,hl
	adc hl,hl
	ex de,hl
	jp pe,overflow
.count:
	djnz .left
	jp store_long
.halve:
	sra d
	rr e
	rr h
	rr l
.right:
	djnz .halve
	jp store_long

; Pops `to from factor`: two strings of one length, which are the digits of numbers in base 256 with the highest
; first, and an integer from 1 to 127, or -1. Adds that multiple of the second to the first. They may be the same.
add_multiple:
	pop hl
	pop af
	pop bc
	pop af
	pop ix
	pop af
	ex (sp),hl
	ld a,c
	ld (.factor+1),a
	call contents
	add hl,bc
	push hl
	pop iy
	add ix,bc
	ld hl,0			; the carry
.digit:
	push bc
	ld d,0
	ld e,(iy-1)
	add hl,de
	ld e,(ix+BODY-1)
.factor:
	ld a,0
	or a
	ld b,a
	jp p,.add
	sbc hl,de
	jr .store
.add:
	add hl,de
	djnz .add
.store:
	ld (iy-1),l
	ld l,h
	ld a,h
	rla
	sbc a,a
	ld h,a
	dec ix
	dec iy
	pop bc
	dec bc
	ld a,b
	or c
	jr nz,.digit
	ret
