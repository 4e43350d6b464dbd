; The slab allocator. It gives every object the address that the packed heap in Rust would.
;
; Whatever allocates may collect, so the values that it holds must be on the stack by then.

; Lays out an empty heap that ends at page A.
start_heap:
iflinked string_to_symbol
	ld hl,symbol_buckets
	ld b,SYMBOL_BUCKETS*2 & 255
.bucket:
	ld (hl),0
	inc hl
	djnz .bucket
endif
	ld hl,heap_base
	ld de,heap_base+1
	ld bc,BOOKKEEPING-1
	ld (hl),0
	ldir
	ld (heap_base+CEILING_PAGE),a
	ld (heap_base+END_PAGE),a
	ld l,a
.page:
	dec l
	call flip_free_bit
	ld a,l
	cp FIRST_HEAP_PAGE
	jr nz,.page
	ld (heap_base+FIRST_PAGE),a
	ld hl,heap_base+CLASS_TABLE+2
	ld de,class_sizes
	ld b,CLASSES
.class:
	ld a,(de)
	ld (hl),a
	inc de
	ld a,l
	add a,CLASS_RECORD
	ld l,a
	djnz .class
	jp set_limits

; Moves page L into or out of the bitmap of free pages. Keeps C, DE and HL.
flip_free_bit:
	push hl
	ld a,l
	call bit_mask
	ld b,a
	ld a,l
	rrca
	rrca
	rrca
	and 31
	add a,FREE_BITMAP
	ld l,a
	ld h,high heap_base
	ld a,(hl)
	xor b
	ld (hl),a
	pop hl
	ret

; Returns in A the mask of bit A modulo 8. Changes only B besides.
bit_mask:
	and 7
	ld b,a
	inc b
	ld a,80h
.shift:
	rlca
	djnz .shift
	ret

; Returns in HL the address of class A's chain. Keeps BC and DE.
chain_of_class:
	add a,a
	add a,a
	add a,CLASS_TABLE-CLASS_RECORD
	ld l,a
	ld h,high heap_base
	ret

; Returns a list of the one value.
cons_null:
	ex de,hl
	or ALLOCATED|CONSTANT*8
	ld bc,NULL
	jr cons.again

; Returns a pair of the first operand and the second.
cons:
	add a,a
	add a,a
	add a,a
	or b
	or ALLOCATED
	ld b,h
	ld c,l
.again:
	ld hl,(PAIR_CHAIN)
	inc h
	dec h
	jr z,.refill
	inc l
	inc l
	inc l
	inc l
	ld (hl),a
	dec l
	ld (hl),b
	dec l
	ld (hl),c
	dec l
	ld b,(hl)
	ld (hl),d
	dec l
	ld c,(hl)
	ld (hl),e
	ld (PAIR_CHAIN),bc
	ld a,PAIR
	ret
.refill:
	ld (.flags+1),a
	ld l,a
	and TAG_MASK
	push de
	push af
	ld a,l
	rrca
	rrca
	rrca
	and TAG_MASK
	push bc
	push af
	ld c,PAIR_CLASS
	call refill
	pop af
	pop bc
	pop af
	pop de
.flags:
	ld a,0
	jr .again

; Returns a binding that holds the value.
make_binding:
	ex de,hl
.again:
	ld hl,(BINDING_CHAIN)
	inc h
	dec h
	jr z,.refill
	ld c,(hl)
	ld (hl),e
	inc l
	ld b,(hl)
	ld (hl),d
	ld (BINDING_CHAIN),bc
	inc l
	or ALLOCATED
	ld (hl),a
	dec l
	dec l
	ld a,OBJECT
	ret
.refill:
	push de
	push af
	ld c,BINDING_CLASS
	call refill
	pop af
	pop de
	jr .again

; Returns in HL a raw object of DE bytes with flags A, its bytes not yet set.
allocate_bytes:
	ld h,d
	ld l,e

; Returns in HL an object with DE as its first word, flags A and a body of HL bytes, not yet set. Keeps DE.
allocate:
	ld (.word+1),de
	ld (.flags+1),a
	inc hl
	inc hl			; its size less one
	ld a,h
	or a
	jr nz,.large
	ld a,l
	cp LARGEST_SLOT
	jr nc,.large
	ld hl,BINDING_CHAIN+2-CLASS_RECORD
	ld c,BINDING_CLASS-1
.class:
	inc c
	inc l
	inc l
	inc l
	inc l
	cp (hl)
	jr nc,.class
	dec l
	ld a,(hl)
	or a
	ld (.chain+1),hl
	call z,refill
.chain:
	ld de,0			; the high byte of the chain's head
	ld a,(de)
	ld h,a
	dec e
	ld a,(de)
	ld l,a
	ld a,(hl)
	ld (de),a
	inc l
	inc e
	ld a,(hl)
	ld (de),a
	dec l
.word:
	ld de,0
	ld (hl),e
	inc l
	ld (hl),d
	inc l
.flags:
	ld (hl),0
	dec l
	dec l
	ret
.large:
	ld b,h
	inc b
	ld c,RUN_HEAD
	call find_room
	jr .word

; Puts free slots on the chain of class C.
refill:
	ld b,1

; As `refill` for a class, or with RUN_HEAD in C returns a run of B pages in HL. Collects if it must.
find_room:
	ld (request),bc
	ld a,(collect_at)
	call try_room
	ret nc
	call collect
	ld a,255
	call try_room
	ret nc
iflinked allocate
	ld a,(used_top)
	ld b,a
	call heap_limit
	sub b			; the free pages
	jr c,.full
	ld hl,request+1
	cp (hl)
	ld de,raise_heap_fragmented
	jp nc,out_of_room
.full:
endif
	ld de,raise_heap_full
	jp out_of_room

; The kind and the number of pages wanted. Like other raw words, it stays off the stack during a collection.
request:
	dw 0

; Meets the request below page A, or returns carry.
try_room:
	ld e,a
	call heap_limit
	cp e
	jr nc,.limited
	ld e,a
.limited:
	ld bc,(request)
	ld a,c
iflinked allocate
	cp RUN_HEAD
	jr z,claim_pages
endif
	call chain_of_class
	inc l
	ld a,(hl)
	or a
	ret nz
	call claim_pages
	ret c
	ld a,c
	ld c,0
	call chain_slots
	or a
	ret

; Returns in A the first page that the heap must leave to the stack. Keeps BC and DE.
heap_limit:
	ld hl,0
	add hl,sp
	ld a,h
	ld hl,spare_pages
	sub (hl)
	dec a
	ret

; Claims the lowest B consecutive free pages below page E for kind C, and returns them in HL, or carry. Keeps C.
claim_pages:
	ld d,b
	ld hl,(lowest_free)
	dec l
.skip:
	inc l
	ld a,(hl)
	or a
	jr nz,.skip
	ld (lowest_free),hl
.restart:
	ld b,d
.extend:
	ld a,l
	cp e
	ccf
	ret c
	ld a,(hl)
	inc l
	or a
	jr nz,.restart
	djnz .extend
	ld a,(heap_top)
	cp l
	jr nc,.take
	ld a,l
	ld (heap_top),a
	call set_stack_floor
.take:
	dec l
	ld (hl),RUN_TAIL
	call flip_free_bit
	dec d
	jr nz,.take
	ld (hl),c
	ld h,l
	xor a
	ld l,a
	ret

; The page table's entry from which to look for a free page.
lowest_free:
	dw page_table+FIRST_HEAP_PAGE

; A collection is due when no page below this one is free. It is halfway between the pages in use and the
; stack: objects never move, so a heap that grew further before it had to would be in the stack's way.
collect_at:
	db 0

; Pushes the slots of page H, of class A, on their chain, but for those whose flags have a bit of C set.
; Those lose their mark.
chain_slots:
	ld d,h
	ld e,a
	call chain_of_class
	push hl
	ld a,e
	ld e,(hl)
	inc l
	ld b,(hl)
	inc l
	dec a
	ld a,(hl)
	ld h,d
	ld d,b			; DE is the chain's head
	jr nz,.others
	ld l,PAIR_FLAGS
	ld b,256/PAIR_SIZE
.pair:
	ld a,(hl)
	and c
	jr nz,.live_pair
	ld (hl),a
	dec l
	dec l
	dec l
	ld (hl),d
	dec l
	ld (hl),e
	ld d,h
	ld e,l
	ld a,PAIR_SIZE+PAIR_FLAGS
	add a,l
	ld l,a
	djnz .pair
	jr .done
.live_pair:
	res MARK_BIT,(hl)
	ld a,PAIR_SIZE
	add a,l
	ld l,a
	djnz .pair
	jr .done
.others:
	ld b,a
	ld l,0
.slot:
	inc l
	inc l
	ld a,(hl)
	and c
	jr nz,.live
	ld (hl),a
	dec l
	ld (hl),d
	dec l
	ld (hl),e
	ld d,h
	ld e,l
.next:
	call next_slot
	jr nc,.slot
.done:
	pop hl
	ld (hl),e
	inc l
	ld (hl),d
	ret
.live:
	res MARK_BIT,(hl)
	dec l
	dec l
	jr .next

; Steps L to its page's next slot of B bytes, or returns carry. Changes only A besides.
next_slot:
	ld a,l
	add a,b
	ret c
	ld l,a
	dec a
	add a,b
	ret

; Returns in A the kind of page H and in B the size of its slots, 255 for a run. Keeps C, DE and HL.
page_kind:
	push hl
	ld l,h
	ld h,high page_table
	ld a,(hl)
	and KIND_MASK
	push af
	ld b,255
	cp RUN_HEAD
	jr nc,.known
	call chain_of_class
	inc l
	inc l
	ld b,(hl)
.known:
	pop af
	pop hl
	ret
