; The mark and sweep collector.
;
; Marking runs on the heap's own small mark stack, with C counting the levels left. An object met with no level
; left is marked, and its page is flagged UNFINISHED, to have its marked objects followed afterwards.

; In the page table, during a collection.
REACHED equ 80h
UNFINISHED_BIT equ 6
UNFINISHED equ 40h
KIND_MASK equ 3fh
RESERVED_PAGES equ 6
; A level takes at most six bytes. The rest of the mark stack is for the outer calls and for interrupts.
MARK_LEVELS equ (MARK_STACK_SIZE-44)/6

collect:
	ld (.stack+1),sp
	ld ix,0
	add ix,sp
	ld sp,heap_base+MARK_STACK+MARK_STACK_SIZE
	call mark_stack_roots
	ld c,MARK_LEVELS
	ld hl,roots
	call follow_elements
ifdefined literal_roots_end
	call mark_from_literals
endif
iflinked open_file
	ld a,(open_files)
.file:
	ld h,a
	ld l,0
	push hl
	call reach
	pop hl
	ld a,h
	or a
	jr z,.files_done
	ld l,FILE_NEXT
	ld a,(hl)
	jr .file
.files_done:
endif
	call finish_marking
iflinked string_to_symbol
	call forget_dead_symbols
endif
iflinked arm_shortcut
	call disarm_shortcuts
endif
ifdefined fault_handler
	ld a,(heap_top)
	ld (reserve_pages.old_top+1),a
endif
	call sweep
.stack:
	ld sp,0
.done:
	ld hl,(heap_base+COLLECTIONS)
	inc hl
	ld (heap_base+COLLECTIONS),hl

; Decides how far the heap and the stack may grow before the next collection.
set_limits:
ifdefined fault_handler
	call reserve_pages
endif
	ld hl,0
	add hl,sp
	ld a,(used_top)
	add a,h
	rra
	ld (collect_at),a
	jp set_stack_floor

; Makes the allocator pass over the lowest few free pages, which are for the handler of a full heap. Higher ones
; would leave what it makes in the stack's way. The stack gives up no page that it is near.
reserve_pages:
	ld a,(spare_pages)
	dec a
	ret z
	call heap_limit
.old_top:
	ld c,0
	cp c
	jr c,.bounded
	ld c,a
.bounded:
	ld hl,page_table+FIRST_HEAP_PAGE
	ld de,used_top
	ld b,RESERVED_PAGES
.page:
	ld a,l
	cp c
	jr nc,.done
	ld a,(hl)
	inc l
	or a
	jr nz,.page
	ex de,hl
	inc (hl)
	ex de,hl
	djnz .page
.done:
	ld (lowest_free),hl
	ld a,l
	ld hl,heap_top
	cp (hl)
	ret c
	ld (hl),a
	ret

; Marks from the stack at IX. A root is a word under which lies a pointer's tag. Untagged integers can look like
; that, so it counts only if it is the address of an object: a mistake keeps garbage, and harms nothing.
mark_stack_roots:
	ld a,(ix+1)
	inc ix
	inc ix
	push ix
	pop hl
	ld l,a
	ld a,(heap_base+END_PAGE)
	cp h
	ret z
	ld a,l
	sub FIRST_POINTER_TAG
	cp TAG_MASK+1-FIRST_POINTER_TAG
	jr nc,mark_stack_roots
	ld l,(ix+0)
	ld h,(ix+1)
	call .mark_if_object
	jr mark_stack_roots
.mark_if_object:
	call page_kind
	or a
	ret z
	cp RUN_TAIL
	ret z
	ld c,a
	ld a,b
	dec a
	add a,l
	ret c
	ld a,l
.align:
	sub b
	jr nc,.align
	add a,b
	ret nz
	push hl
	ld a,c
	call flags_of_slot
	pop hl
	or a
	ret z
	ld c,MARK_LEVELS
	jr reach

; Marks what the program has stored in its literal pairs and vectors.
mark_from_literals:
	ld hl,literals
.pair:
	ld de,literal_vectors
	call .is_at
	jr z,.vector
	push hl
	call car
	call .reach_value
	pop hl
	push hl
	call cdr
	call .reach_value
	pop hl
	ld de,PAIR_SIZE
	add hl,de
	jr .pair
.vector:
	ld de,literal_roots_end
	call .is_at
	ret z
	push hl
	ld c,MARK_LEVELS-1
	call follow_elements
	pop hl
	call contents
	add hl,bc
	add hl,bc
	add hl,bc
	jr .vector
.is_at:
	or a
	sbc hl,de
	add hl,de
	ret
.reach_value:
	cp FIRST_POINTER_TAG
	ret c
	ld c,MARK_LEVELS-1
	jp reach

; Moves HL from a slot in a page of kind A to its flags, and returns them in A.
flags_of_slot:
	inc l
	inc l
	dec a
	ld a,(hl)
	ret nz
	inc l
	inc l
	ld a,(hl)
	ret

; Goes one level down to the address in HL, after a `dec c`.
descend:
	jr nz,reach
	ld d,high page_table
	ld e,h
	ld a,(de)
	and KIND_MASK
	ret z
	call flags_of_slot
	or a
	ret m
	set MARK_BIT,(hl)
	ld a,(de)
	or REACHED|UNFINISHED
	ld (de),a
	ld (unfinished),a
	ret

; Marks the object at HL, unless it is a constant, and all that it reaches. Keeps C and IX.
reach:
	ld d,high page_table
	ld e,h
	ld a,(de)
	or a
	ret z
	or REACHED
	ld (de),a
	inc l
	inc l
	and KIND_MASK
	dec a
	jr nz,reach_object
	inc l
	inc l
	ld a,(hl)
	or a
	ret m
	set MARK_BIT,(hl)

; Follows a pair, given HL at its flags and those in A. Only a pair with two pointers takes a level.
follow_pair:
	ld b,a
	dec l
	ld d,(hl)
	dec l
	ld e,(hl)
	and TAG_MASK
	cp FIRST_POINTER_TAG
	ld a,b
	jr nc,.car
	ex de,hl
	and TAG_MASK*8
	cp FIRST_POINTER_TAG*8
	jp nc,reach
	ret
.car:
	dec l
	ld b,(hl)
	dec l
	ld l,(hl)
	ld h,b
	and TAG_MASK*8
	cp FIRST_POINTER_TAG*8
	jr c,reach
	push de
	dec c
	call descend
	inc c
	pop hl
	jr reach

reach_object:
	ld a,(hl)
	or a
	ret m
	set MARK_BIT,(hl)

; Follows anything but a pair, given HL at its flags and those in A.
follow_object:
	dec l
	ld d,(hl)
	dec l
	ld e,(hl)
	and SUBTYPE_MASK
	cp FIRST_TRACED
	jr nc,follow_elements
	cp CLOSURE_SUBTYPE
	jr z,.closure
	ret nc
	ex de,hl
	cp FIRST_POINTER_TAG
	jr nc,reach
	ret
.closure:
iflinked make_closure
	call page_kind
	ld a,b
	sub BODY
	rra
	ld b,a
	inc l
	inc l
.binding:
	inc l
	ld e,(hl)
	inc l
	ld d,(hl)
	ex de,hl
	dec b
	jr z,reach
	push de
	push bc
	dec c
	call descend
	pop bc
	pop hl
	jr .binding
endif
	ret

; Follows the elements of the traced object at HL.
follow_elements:
	ld e,(hl)
	inc hl
	ld d,(hl)
	inc hl
	ld b,e			; B counts the elements left, in D rounds
	ld a,d
	or e
	ret z
	dec de
	inc d
.element:
	inc hl
	inc hl
	inc hl
	ld a,(hl)
	cp FIRST_POINTER_TAG
	jr nc,.pointer
.next:
	djnz .element
	dec d
	jr nz,.element
	ret
.pointer:
	push hl
	dec hl
	ld a,(hl)
	dec hl
	ld l,(hl)
	ld h,a
	ld e,b
	ld a,b
	dec a
	dec d
	or d
	jr z,.last
	inc d
	push de
	dec c
	call descend
	inc c
	pop de
	ld b,e
	pop hl
	jr .next
.last:
	pop de
	jp reach

; Follows the marked objects of the UNFINISHED pages. New objects point at older, lower ones, so it goes down.
finish_marking:
	ld hl,unfinished
	ld a,(hl)
	or a
	ret z
	ld (hl),0
	ld a,(heap_top)
	ld l,a
	ld h,high page_table
.page:
	dec l
	jr z,finish_marking
.again:
	bit UNFINISHED_BIT,(hl)
	jr z,.page
	res UNFINISHED_BIT,(hl)
	push hl
	ld h,l
	ld l,0
	call page_kind
	ld c,a
.slot:
	push hl
	push bc
	call .follow
	pop bc
	pop hl
	call next_slot
	jr nc,.slot
	pop hl
	jr .again
.follow:
	ld a,c
	call flags_of_slot
	or a
	ret p
	dec c
	ld c,MARK_LEVELS
	jp z,follow_pair
	jp follow_object

; Not 0 if some page is UNFINISHED.
unfinished:
	db 0

; Rebuilds the chains from the highest page down, and frees the pages in which nothing was reached.
sweep:
	ld hl,page_table+FIRST_HEAP_PAGE
	ld (lowest_free),hl
	ld b,CLASSES
.empty:
	ld a,b
	call chain_of_class
	xor a
	ld (hl),a
	inc l
	ld (hl),a
	djnz .empty
	ld a,(heap_top)
	ld l,a
	ld h,high page_table
.page:
	push hl
	call .sweep_page
	pop hl
	ld a,l
	dec l
	cp FIRST_HEAP_PAGE
	jr nz,.page
	ld a,(heap_top)
	ld bc,FIRST_HEAP_PAGE*257
.count:				; B is the page above those in use, and C is where that would be without gaps
	inc l
	inc (hl)
	dec (hl)
	jr z,.counted
	ld b,l
	inc b
	inc c
.counted:
	cp l
	jr nz,.count
	ld a,b
	ld (heap_top),a
	ld a,c
	ld (used_top),a
	ret
.sweep_page:
	ld a,(hl)
	or a
	ret z
	jp m,.reached
	cp RUN_TAIL
	ret z
.free:
	ld (hl),NO_OBJECTS
	call flip_free_bit
	inc l
	ld a,(hl)
	cp RUN_TAIL
	jr z,.free
	ret
.reached:
	and KIND_MASK
	ld (hl),a
	ld h,l
	ld c,MARKED
	cp RUN_HEAD
	jp nz,chain_slots
	ld l,FLAGS
	res MARK_BIT,(hl)
	ret

; The heap's first page plus the pages that survived the last collection or are reserved.
used_top:
	db FIRST_HEAP_PAGE
