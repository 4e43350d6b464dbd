; Vectors, strings, bytevectors and symbols. Operands have had their types checked.

; Returns the address of element DE of the vector at HL.
element_address:
	call byte_address
	add hl,de
	add hl,de
	ret

; Returns the address of byte DE of the string or bytevector at HL. Keeps DE.
byte_address:
	ld a,e
	sub (hl)
	inc hl
	ld a,d
	sbc a,(hl)
	inc hl
	inc hl
	jr nc,bad_index
	add hl,de
	ret

; Faults about the integer in DE.
bad_index:
	ex de,hl

out_of_range:
	xor a
	jp raise_out_of_range

; Returns the length of the object at HL in BC, and its body in HL. Changes nothing else.
contents:
	ld c,(hl)
	inc hl
	ld b,(hl)
	inc hl
	inc hl
	ret

; Returns a vector of DE times the value.
make_vector:
	push hl
	push af
	bit 7,d
	jp nz,bad_index
	ld a,ALLOCATED|VECTOR_SUBTYPE
	call allocate_elements
	pop af
	pop de
	push hl
	call contents
	inc b			; a length is below 8000h, so B cannot wrap
	inc c
	jr .count
.element:
	ld (hl),e
	inc hl
	ld (hl),d
	inc hl
	ld (hl),a
	inc hl
.count:
	dec c
	jr nz,.element
	djnz .element
	pop hl
	ld a,VECTOR
	ret

; Pops `to at from start end`, two objects of one kind and bounds within them, and copies. They may overlap.
copy_elements:
	pop iy
	pop af
	pop hl
	pop af
	pop de
	or a
	sbc hl,de
	pop af
	call .in_bytes
	ld b,h
	ld c,l
	ex de,hl
	call .in_bytes
	pop de
	add hl,de
	pop de
	ex (sp),hl
	call .in_bytes
	pop ix
	pop de
	pop de
	add hl,de
	ld de,BODY
	add hl,de
	add ix,de
	ex de,hl
	push iy
	push ix
	pop hl
	ld a,b
	or c
	ret z
	sbc hl,de
	add hl,de
	jr c,.backward
	ldir
	ret
.backward:
	add hl,bc
	dec hl
	ex de,hl
	add hl,bc
	dec hl
	ex de,hl
	lddr
	ret
.in_bytes:
	cp VECTOR
	ret nz
	push de
	ld d,h
	ld e,l
	add hl,hl
	add hl,de
	pop de
	ret

; Returns -1, 0 or 1 as the string at DE sorts before, with or after the one at HL.
compare_strings:
	ld c,(hl)
	inc hl
	ld b,(hl)
	inc hl
	ex de,hl
	inc hl
	ld a,b
	cp (hl)
	dec hl
	jr nz,.sized
	ld a,c
	cp (hl)
.sized:
	push af			; how the lengths compare
	jr c,.shorter
	ld c,(hl)
	inc hl
	ld b,(hl)
	dec hl
.shorter:
	inc hl
	inc hl
	inc hl
	ld a,b
	or c
	jr z,.prefix
.byte:
	inc de
	ld a,(de)
	cpi
	jr nz,.differs
	jp pe,.byte
.prefix:
	pop af
	jr .order
.differs:
	pop bc
	dec hl
	cp (hl)
.order:
	ld hl,0
	ret z
	inc hl
	ret c
	dec hl
	dec hl
	ret

; Returns a string of DE times the character in L.
make_string:
	ld a,ALLOCATED|STRING_SUBTYPE
	call make_filled
	ld a,STRING
	ret

; Returns a bytevector of DE times the byte in L.
make_bytevector:
	ld a,ALLOCATED|BYTEVECTOR
	call make_filled
	ld a,OBJECT
	ret

make_filled:
	bit 7,d
	jp nz,bad_index
	ld h,a
	ld a,l
	ld (.fill+1),a
	ld a,h
	call allocate_bytes
	ld a,d
	or e
	ret z
	push hl
	ld b,d
	ld c,e
	inc l
	inc l
	inc l
	ld d,h
	ld e,l
.fill:
	ld (hl),0
	inc de
	dec bc
	ld a,b
	or c
	jr z,.done
	ldir
.done:
	pop hl
	ret

; A literal symbol is laid out as a string, so it stands for its own name.
symbol_to_string:
	ld a,h
	cp FIRST_HEAP_PAGE
	ld a,STRING
	ret c
iflinked string_to_symbol
	ld c,ALLOCATED|STRING_SUBTYPE
	call copy_text
	ld a,STRING
endif
	ret

; Returns a string of the BC bytes at HL, which are outside the heap.
copy_to_string:
	push hl
	ld d,b
	ld e,c
	ld a,ALLOCATED|STRING_SUBTYPE
	call allocate_bytes
	pop de
	call fill_text
	ld a,STRING
	ret

; Returns in HL a copy, with flags C, of the string or symbol at HL.
copy_text:
	push hl
	ld a,OBJECT
	push af
	ld e,(hl)
	inc hl
	ld d,(hl)
	ld a,c
	call allocate_bytes
	pop af
	pop de

; As `fill_text`, from the raw object at DE.
fill_from_object:
	inc de
	inc de
	inc de

; Fills the raw object at HL from the bytes at DE. Keeps HL.
fill_text:
	push hl
	call contents
	ex de,hl
	ld a,b
	or c
	jr z,.done
	ldir
.done:
	pop hl
	ret

; Looks among the literals, then in a hash table of the symbols in the heap. A bucket is a chain through a word that
; follows each symbol's name. The table is no root, so symbols are collected too.
string_to_symbol:
	ex de,hl
	ld hl,symbols
.literal:
	ld bc,symbols_end
	or a
	sbc hl,bc
	add hl,bc
	jr z,.heap
	call same_text
	jr z,.found
	call contents
	add hl,bc
	jr .literal
.heap:
	ld h,d
	ld l,e
	call contents
	ld a,c
	ld b,c			; the length's low byte is letters enough
	inc b
	jr .count
.hash:
	ld c,a
	rlca
	rlca
	rlca
	add a,c
	add a,(hl)
	inc hl
.count:
	djnz .hash
	add a,a
	ld c,a
	ld hl,symbol_buckets
	add hl,bc
	ld (.bucket+1),hl
.chain:
	ld a,(hl)
	inc hl
	ld h,(hl)
	ld l,a
	inc h
	dec h
	jr z,.new
	call same_text
	jr z,.found
	call contents
	add hl,bc
	jr .chain
.new:
	push de
	ld a,STRING
	push af
	ex de,hl
	ld e,(hl)
	inc hl
	ld d,(hl)
	ld hl,2
	add hl,de
	ld a,ALLOCATED|SYMBOL
	call allocate
	pop af
	pop de
	call fill_from_object
	push hl
	call contents
	add hl,bc
	ex de,hl
.bucket:
	ld hl,0
	ldi
	ldi
	pop de
	dec hl
	ld (hl),d
	dec hl
	ld (hl),e
	ex de,hl
.found:
	ld a,OBJECT
	ret

; Takes the symbols that are not marked out of their chains.
forget_dead_symbols:
	ld hl,symbol_buckets-1
	ld b,SYMBOL_BUCKETS
.bucket:
	inc hl
	inc hl
	ld a,(hl)
	or a
	call nz,.chain
	djnz .bucket
	ret
.chain:
	push bc
	push hl
	dec hl
.link:
	ld e,(hl)
	inc hl
	ld d,(hl)
	dec hl
	inc d
	dec d
	jr z,.done
	ex de,hl
	call contents
	dec hl
	bit MARK_BIT,(hl)
	inc hl
	add hl,bc
	jr nz,.link
	ldi
	ldi
	ex de,hl
	dec hl
	dec hl
	jr .link
.done:
	pop hl
	pop bc
	ret

; Returns zero if the raw objects at DE and HL hold the same bytes. Changes only A.
same_text:
	ld a,(de)
	cp (hl)
	ret nz
	push hl
	push de
	push bc
	call contents
	inc de
	ld a,(de)
	inc de
	sub b
	jr nz,.done
	or b
	or c
	jr z,.done
.byte:
	inc de
	ld a,(de)
	cpi
	jr nz,.done
	jp pe,.byte
.done:
	pop bc
	pop de
	pop hl
	ret

; Sets or clears, as the value is true or not, the scratch bit of the first operand. Returns zero if it was clear.
visit:
	dec a
	or l
	ld c,a
	ld h,d
	ld l,e
	ld a,b
	sub VECTOR
	or (hl)
	inc hl
	or (hl)
	ret z			; an empty vector is too small to have a bit
	ld hl,0-literals & 0ffffh
	add hl,de
	ld b,5
	ld a,l
.index:
	srl h
	rr l
	djnz .index
	rrca
	rrca
	call bit_mask
	ld de,visits
	add hl,de
	ld b,(hl)
	ld e,a
	or b
	inc c
	dec c
	jr nz,.store
	xor e
.store:
	ld (hl),a
	ld a,b
	and e
	ret

forget_visits:
	ld hl,visits
	ld de,visits+1
	ld bc,VISITS_SIZE-1
	ld (hl),0
	ldir
	ret
