; Tests and checks of a value's type. Each keeps the value, B and DE. A test returns zero for yes.

is_symbol:
	ld c,ALLOCATED|SYMBOL
	jr has_subtype

is_bytevector:
	ld c,ALLOCATED|BYTEVECTOR
	jr has_subtype

is_record:
	ld c,ALLOCATED|RECORD

has_subtype:
	cp OBJECT
	ret nz
	inc hl
	inc hl
	ld a,(hl)
	dec hl
	dec hl
	cp c
	ld a,OBJECT
	ret

is_null:
	ld c,NULL

; Whether it is the constant in C.
is_constant:
	cp CONSTANT
	ret nz
	ld a,l
	cp c
	ld a,CONSTANT
	ret

; Whether the two operands are the same. Keeps nothing.
is_same:
	cp b
	ret nz
	sbc hl,de
	ret

; Faults unless both operands are integers.
need_numbers:
	inc b
	dec b
	jr nz,.first
	or a
	ret z
	jp raise_not_number
.first:
	ex de,hl
	ld a,b
	jp raise_not_number

; Faults unless the integer in HL is from 0 to 255.
need_byte:
	inc h
	dec h
	ret z
	jp out_of_range

; Faults if the string at HL is a literal symbol's own name. Changes only A.
need_mutable:
	ld a,l
	sub low symbols
	ld a,h
	sbc a,high symbols
	ret c
	ld a,l
	sub low symbols_end
	ld a,h
	sbc a,high symbols_end
	ret nc
	ld a,STRING
	jp raise_immutable

; Exchanges the two operands.
swap_operands:
	ex de,hl
	ld c,a
	ld a,b
	ld b,c
	ret

; The next four return #t if the flag in their name is set, and otherwise #f.
boolean_c:
	jr c,load_true
	jr load_false

boolean_nc:
	jr nc,load_true
	jr load_false

boolean_nz:
	jr nz,load_true
	jr load_false

boolean_z:
	jr z,load_true

load_false:
	ld hl,FALSE
	ld a,CONSTANT
	ret

load_true:
	ld hl,TRUE
	ld a,CONSTANT
	ret
