; Pairs, closures, vectors, strings, records and symbols. Operands have had their types checked.

checked_car:
	cp PAIR
	jp nz,raise_not_pair

; Keeps B and DE, as do the other routines that only read a field.
car:
	ld c,(hl)
	inc hl
	ld a,(hl)
	inc hl
	inc hl
	inc hl
	ld l,(hl)
	ld h,a
	ld a,l
	ld l,c
	and TAG_MASK
	ret

checked_cdr:
	cp PAIR
	jp nz,raise_not_pair
cdr:
	inc hl
	inc hl
	inc hl
	inc hl
	ld a,(hl)
	dec hl
	ld c,(hl)
	dec hl
	ld l,(hl)
	ld h,c
	rrca
	rrca
	rrca
	and TAG_MASK
	ret

; Stores the value in the pair at DE.
set_car:
	ex de,hl
	ld (hl),e
	inc hl
	ld (hl),d
	inc hl
	inc hl
	inc hl
	xor (hl)
	and TAG_MASK
	xor (hl)
	ld (hl),a
	ret

set_cdr:
	ex de,hl
	inc hl
	inc hl
	ld (hl),e
	inc hl
	ld (hl),d
	inc hl
	add a,a
	add a,a
	add a,a
	xor (hl)
	and TAG_MASK*8
	xor (hl)
	ld (hl),a
	ret

; Returns the value at offset C in the record at HL, for an offset below 256.
load_field:
	ld a,l
	add a,c
	ld l,a
	jr nc,load_cell
	inc h
	jr load_cell

; Returns the value of the binding whose address is at offset C in the closure at HL.
load_captured:
	ld a,l
	add a,c
	ld l,a
	ld a,(hl)
	inc l
	ld h,(hl)
	ld l,a

; Returns the value in the binding or element at HL.
load_cell:
	inc hl
	inc hl
	ld a,(hl)
	dec hl
	ld c,(hl)
	dec hl
	ld l,(hl)
	ld h,c
	and TAG_MASK
	ret

; Returns the binding whose address is at offset C in the closure at HL.
captured_binding:
	ld a,l
	add a,c
	ld l,a
	ld a,(hl)
	inc l
	ld h,(hl)
	ld l,a
	ld a,OBJECT
	ret

; Stores the value in the binding at DE.
set_binding:
	or ALLOCATED

; Stores the value in the element at DE.
store_cell:
	ex de,hl
	ld (hl),e
	inc hl
	ld (hl),d
	inc hl
	ld (hl),a
	ret

; Returns a closure of the descriptor DE over the C bindings on the stack, and pops them.
make_closure:
	ld a,c
	ld (.count+1),a
	ld l,c
	ld h,0
	add hl,hl
	ld a,ALLOCATED|CLOSURE_SUBTYPE
	call allocate
	pop ix
	call page_kind
	ld a,l
	add a,b
	ld e,a
.count:
	ld b,0
	ld a,l
	add a,BODY
	add a,b
	add a,b
	ld l,e
.spare:				; the collector follows the slot's spare pointers too
	cp l
	jr z,.binding
	dec l
	ld (hl),0
	jr .spare
.binding:
	pop af
	pop de
	dec l
	ld (hl),d
	dec l
	ld (hl),e
	djnz .binding
	dec l
	dec l
	dec l
	ld a,CLOSURE
	jp (ix)

; Returns in HL a traced object of DE elements with flags A, its elements not yet set.
allocate_elements:
	ld h,d
	ld l,e
	add hl,hl
	add hl,de
	jr c,.too_large
	inc h
	jr z,.too_large
	inc h
	jr z,.too_large
	dec h
	dec h
	jp allocate
.too_large:
	ld de,raise_heap_full
	jp out_of_room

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

; Returns a record of the DE values on the stack, its type lowest, and pops them.
make_record:
	ld a,ALLOCATED|RECORD
	call allocate_elements
	pop ix
	call contents
	add hl,bc
	add hl,bc
	add hl,bc
.field:
	pop af
	pop de
	dec hl
	ld (hl),a
	dec hl
	ld (hl),d
	dec hl
	ld (hl),e
	dec bc
	ld a,b
	or c
	jr nz,.field
	dec hl
	dec hl
	dec hl
	ld a,OBJECT
	jp (ix)

; Returns the value's type if it is a record, or else #f.
record_type:
	call is_record
	jp nz,false
	ld c,BODY
	jp load_field

; Faults unless the value is a record of the type at DE. Keeps HL.
need_record:
	call is_record
	jp nz,raise_not_record
	push hl
	inc hl
	inc hl
	inc hl
	ld a,(hl)
	inc hl
	ld h,(hl)
	ld l,a
	sbc hl,de
	pop hl
	ret z
	ld a,OBJECT
	jp raise_not_record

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
	jr nz,bad_index
	ld h,a
	ld a,l
	ld (.fill+1),a
	ld a,h
	call allocate_bytes
	push hl
	call contents
	ld a,b
	or c
	jr z,.done
.fill:
	ld (hl),0
	dec bc
	ld a,b
	or c
	ld d,h
	ld e,l
	inc de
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

; Looks among the literals, then in the heap itself. With no table to hold them, symbols are collected too.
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
	ld h,FIRST_HEAP_PAGE
.page:
	ld l,0
	call page_kind
	cp RUN_TAIL
	jr z,.next_page
	cp BINDING_CLASS
	jr c,.next_page
.slot:
	inc l
	inc l
	ld a,(hl)
	dec l
	dec l
	cp ALLOCATED|SYMBOL
	call z,same_text
	jr z,.found
	call next_slot
	jr nc,.slot
.next_page:
	inc h
	ld a,(heap_top)
	cp h
	jr nc,.page
	ex de,hl
	ld c,ALLOCATED|SYMBOL
	call copy_text
.found:
	ld a,OBJECT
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
