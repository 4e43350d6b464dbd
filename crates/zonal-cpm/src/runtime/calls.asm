; Calls and continuations.
;
; A function takes its last argument in A and HL, the others on the stack, and its closure in B and DE. It pops
; its arguments, and returns a value in A and HL. A closure starts with the address of its descriptor: the number
; of arguments required, plus HAS_REST if it takes more, and then the code.

HAS_REST equ 8000h

; Calls the value with the BC arguments on the stack.
invoke:
	cp CLOSURE
ifdefined places
	ld de,(last_call)
	push de
endif
	jp nz,raise_not_procedure
ifdefined places
	pop de
endif
	ld e,(hl)
	inc hl
	ld d,(hl)
	dec hl
	ex de,hl
	ld a,c
	sub (hl)
	inc hl
	jr nz,.uneven
	ld a,b
	cp (hl)
	jr nz,.uneven
	inc hl
	ld (.jump+1),hl
	or c
	jr z,.enter
	pop bc
	pop af
	pop hl
	push bc
.enter:
	ld b,CLOSURE
.jump:
	jp 0
.uneven:
iflinked HAS_REST
	bit 7,(hl)
	jr z,.wrong
	dec hl
	ld a,c
	sub (hl)
	inc hl
	ld c,a
	ld a,b
	sbc a,(hl)
	xor 80h
	ld b,a			; BC counts the other arguments
	jp m,.wrong
	inc hl
	ld (.jump+1),hl
	ld (roots.procedure),de
	ld a,CLOSURE
	ld (roots.procedure+2),a
	pop hl
	ld (.caller+1),hl
	ld hl,NULL
	ld a,CONSTANT
	jr .gather
.argument:
	ld (.left+1),bc
	pop bc
	pop de
	call cons
.left:
	ld bc,0
.gather:
	dec bc
	bit 7,b
	jr z,.argument
.caller:
	ld de,0
	push de
	ld de,(roots.procedure)
	ld b,a
	xor a
	ld (roots.procedure+2),a
	ld a,b
	jr .enter
.wrong:
endif
	ex de,hl
	ld a,CLOSURE
ifdefined places
	ld de,(last_call)
	push de
endif
	jp raise_argument_count

; Takes a procedure and a list as a function would, and calls the one with the elements of the other.
apply:
	pop de
	ld (.caller+1),de
	pop bc
	pop de
	ld (roots.procedure),de
	ld (roots.list),hl
	ld (roots.list+2),a
	ex de,hl
	ld hl,roots.procedure+2
	ld (hl),b
	ex de,hl
	ld de,0
.spread:
	cp PAIR
	jr nz,.spread_all
	ld c,(hl)
	inc hl
	ld b,(hl)
	inc hl
	push bc			; the car
	ld c,(hl)
	inc hl
	ld b,(hl)
	inc hl
	ld a,(hl)
	and TAG_MASK
	push af
	ld a,(hl)
	rrca
	rrca
	rrca
	and TAG_MASK
	ld h,b			; the cdr
	ld l,c
	inc de
	ld b,d
	ld c,e
	call check_stack
	ld d,b
	ld e,c
	jr .spread
.spread_all:
	call is_null
	ld hl,roots.list
	call release
	jp nz,raise_not_list
	ld hl,roots.procedure
	call release
	ld b,d
	ld c,e
.caller:
	ld de,0
	push de
	jp invoke

; Returns the value in the root at HL, and clears the root. Keeps DE and the flags.
release:
	ld c,(hl)
	inc hl
	ld b,(hl)
	inc hl
	ld a,(hl)
	ld (hl),INTEGER
	ld h,b
	ld l,c
	ret

; Moves the arguments of a tail call over the running function's frame, keeping A and HL. It is called by a stub
; that was itself called, and three words follow the call. They count bytes: from the top of the arguments to the
; function's return address, of the function's own arguments, and of the new ones.
slide_arguments:
	pop ix
	pop iy
	push hl
	push af
	ld l,(ix+0)
	ld h,(ix+1)
	add hl,sp
	ld bc,4
	add hl,bc
	ld e,(hl)
	inc hl
	ld d,(hl)
	push de
	ld c,(ix+2)
	ld b,(ix+3)
	add hl,bc
	ex de,hl
	ld l,(ix+4)
	ld h,(ix+5)
	ld bc,6
	add hl,bc
	ld b,h
	ld c,l
	add hl,sp
	dec hl
	lddr
	ex de,hl
	inc hl
	ld sp,hl
	pop de
	pop af
	pop hl
	push de
	jp (iy)

; Calls the procedure in A and HL with its caller's continuation, an object that is good while a frame on the
; stack holds it. Those frames are chained. A tail call from under such a frame shares it.
call_with_continuation:
	pop de
	push de
	push hl
	push af
	ld hl,.leave
	or a
	sbc hl,de
	jr z,.shared
	call check_stack
	ld de,0
	ld a,ALLOCATED|CONTINUATION
	call allocate_bytes
	pop bc
	pop de
	push hl
	ld a,OBJECT
	push af
	ld hl,(continuations)
	push hl
	ld (continuations),sp
	ld hl,.leave
	push hl
	push de
	push bc
.shared:
	pop bc
	pop de
	pop ix
	ld hl,4
	call load_word
	push hl
	ld a,OBJECT
	push af
	push ix
	ex de,hl
	ld a,b
	ld bc,1
	jp invoke
.leave:
	pop de
	ld (continuations),de
	pop de
	pop de
	ret

; The innermost frame that holds a continuation, or 0.
continuations:
	dw 0

; Returns the value to the continuation at DE.
throw:
	push hl
	push af
	ld hl,(continuations)
.frame:
	ld a,h
	or a
	jr z,.dead
	push hl
	pop ix
	ld l,(ix+4)
	ld h,(ix+5)
	sbc hl,de
	ld l,(ix+0)
	ld h,(ix+1)
	jr nz,.frame
	pop af
	pop de
	ld sp,ix
ifdefined fault_handler
	push de
	push af
	ld a,(spare_pages)
	dec a
	call z,end_lending
	pop af
	pop de
endif
	ex de,hl
	jr call_with_continuation.leave
.dead:
	ld de,raise_dead_continuation
	jp raise_alone

; Returns in HL the word HL bytes above the caller's stack pointer. Changes only C besides.
load_word:
	inc hl
	inc hl

; As `load_word`, for a stub that has counted its return address in HL.
stack_word:
	add hl,sp
	ld c,(hl)
	inc hl
	ld h,(hl)
	ld l,c
	ret

; Returns the value whose tag is HL bytes above the stack pointer. Changes only C besides.
stack_value:
	add hl,sp
	ld a,(hl)
	inc hl
	ld c,(hl)
	inc hl
	ld h,(hl)
	ld l,c
	ret

; Pushes the value whose tag is HL bytes above the stack pointer.
push_stack_value:
	add hl,sp
	ld a,(hl)
	inc hl
	ld e,(hl)
	inc hl
	ld d,(hl)
	pop hl
	push de
	push af
	jp (hl)

; Zeroes the byte IX above the stack pointer, so that the address that it is in keeps no object. Changes only IX.
forget_slot:
	add ix,sp
	ld (ix+0),0
	ret

; Stores A and DE in the value whose tag is HL bytes above the stack pointer.
set_stack_value:
	add hl,sp
	ld (hl),a
	inc hl
	ld (hl),e
	inc hl
	ld (hl),d
	ret
