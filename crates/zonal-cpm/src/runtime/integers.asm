; Checked arithmetic on 16-bit integers: DE is the first operand, HL the second and the result.

add_integers:
	or a
	adc hl,de
	ret po
	jr overflow

subtract_integers:
	ex de,hl

; Subtracts DE from HL.
subtract_de:
	or a
	sbc hl,de
	ret po

overflow:
	ld de,raise_overflow
	jp raise_alone

; Returns carry if HL is less than DE. Changes only A.
is_less:
	ld a,l
	sub e
	ld a,h
	sbc a,d
	rra
	xor h
	xor d
	rla
	ret

multiply:
	ld a,h
	xor d
	push af
	call magnitudes
	ld a,l
	sub e
	ld a,h
	sbc a,d
	jr c,.by_smaller
	ex de,hl
.by_smaller:
	ld a,h
	or a
	jr nz,overflow
	or l
	jr z,.done
	ld b,9
.zero:
	dec b
	add a,a
	jr nc,.zero
	ld h,d
	ld l,e
	jr .next
.digit:
	add hl,hl
	jr c,overflow
	add a,a
	jr nc,.next
	add hl,de
	jr c,overflow
.next:
	djnz .digit
.done:
	pop af

; Gives the magnitude in HL the sign in the flags.
give_sign:
	jp p,.positive
	ld a,h
	or l
	ret z
	call negate
	bit 7,h
	ret nz
	jr overflow
.positive:
	bit 7,h
	ret z
	jr overflow

quotient:
	ld a,h
	xor d
	push af
	call divide
	ld h,b
	ld l,c
	pop af
	jr give_sign

remainder:
	push de
	call divide
	pop af
	or a
	ret p
	jr negate

; Divides the magnitudes, leaving the quotient in BC and the remainder in HL.
divide:
	ld a,h
	or l
	jr z,.by_zero
	call magnitudes
	ld a,d
	or a
	jr nz,.wide
	ld a,128
	cp e
	jr c,.wide
	ld b,16			; the remainder fits in A
	ld a,h
	cp e
	ld a,d
	jr nc,.narrow
	ld a,h			; the quotient is a byte, which takes half the steps
	ld h,l
	ld l,d
	ld b,8
.narrow:
	add hl,hl
	rla
	cp e
	jr c,.zero
	sub e
	inc l
.zero:
	djnz .narrow
	ld b,h
	ld c,l
	ld h,d
	ld l,a
	ret
.wide:				; the divisor is above 128, so the quotient is a byte
	ld a,l
	ld l,h
	ld h,0
	ld b,8
.digit:
	rla
	adc hl,hl
	sbc hl,de
	jr nc,.fits
	add hl,de
.fits:
	djnz .digit
	rla
	cpl
	ld c,a
	ret
.by_zero:
	ld de,raise_division_by_zero
	jp raise_alone

; Exchanges DE and HL, and drops their signs.
magnitudes:
	bit 7,h
	call nz,negate
	ex de,hl
	bit 7,h
	ret z

; Negates HL. Changes only A besides.
negate:
	xor a
	sub l
	ld l,a
	sbc a,a
	sub h
	ld h,a
	ret

and_integers:
	ld a,l
	and e
	ld l,a
	ld a,h
	and d
	ld h,a
	ret

or_integers:
	ld a,l
	or e
	ld l,a
	ld a,h
	or d
	ld h,a
	ret

xor_integers:
	ld a,l
	xor e
	ld l,a
	ld a,h
	xor d
	ld h,a
	ret

; Shifts HL left by DE places, or right if that is negative.
shift:
	call shift_count
	jr c,.right
	jr .count
.left:
	or a
	adc hl,hl
	jp pe,overflow
.count:
	djnz .left
	ret
.halve:
	sra h
	rr l
.right:
	djnz .halve
	ret

; Returns carry if DE is negative, and in B its magnitude plus one, but no more than 34. Keeps HL.
shift_count:
	ld a,d
	rla
	push af
	ex de,hl
	call c,negate
	ld b,33
	inc h
	dec h
	jr nz,.bounded
	ld a,l
	cp b
	jr nc,.bounded
	ld b,l
.bounded:
	inc b
	ex de,hl
	pop af
	ret

; Returns the count of memory refreshes, which depends on how long the program has waited for keys and disks.
entropy:
	ld a,r
	ld l,a
	ld h,0
	ret
