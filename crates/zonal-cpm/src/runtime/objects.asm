; Pairs, bindings, closures and records. Operands have had their types checked.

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
	ld c,(hl)
	inc hl
	ld a,(hl)
	inc hl
	ld l,(hl)
	ld h,a
	ld a,l
	ld l,c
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
	ld c,(hl)
	inc hl
	ld a,(hl)
	inc hl
	ld l,(hl)
	ld h,a
	ld a,l
	ld l,c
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
	ld de,(allocate.chain+1)
	inc e			; a class's record has the size of its slots after its chain
	ld a,(de)
	add a,l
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

; Returns in HL a traced object of DE elements with flags A, not yet set. An element's last byte is only its tag.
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
	jp nz,load_false
	inc hl
	inc hl
	inc hl
	jp load_cell

; Returns the value at the address that `field_address` gives.
field:
	call field_address
	ld e,(hl)
	inc hl
	ld d,(hl)
	inc hl
	ld a,(hl)
	ex de,hl
	ret

; Faults unless the value is a record of the type at DE. Returns the address BC bytes after its type's high byte.
field_address:
	cp OBJECT
	jp nz,raise_not_record
	inc hl
	inc hl
	ld a,(hl)
	cp ALLOCATED|RECORD
	jr nz,.wrong
	inc l
	ld a,(hl)
	inc l
	cp e
	jr nz,.other_type
	ld a,(hl)
	cp d
	jr nz,.other_type
	add hl,bc
	ret
.other_type:
	dec l
	dec l
.wrong:
	dec hl
	dec hl
	ld a,OBJECT
	jp raise_not_record
