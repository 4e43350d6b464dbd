; Single keys, and the machine itself.

DIRECT_CONSOLE equ 6

; Returns in HL the code of a key that has been pressed, or 0.
poll_key:
	ld e,255
	ld c,DIRECT_CONSOLE
	call BDOS
	ld l,a
	ld h,0
	ret

; Calls BDOS function E with HL, and returns what it leaves in HL.
call_bdos:
	ld c,e
	ex de,hl
	jp BDOS

; Notes where an unknown procedure is called from. A tail call leaves no trace of that on the stack.
note_call:
	ex (sp),hl
	ld (last_call),hl
	ex (sp),hl
	ret

last_call:
	dw 0

; Prints the place of the innermost call on the stack that is in the table `places`. An entry is the call's return
; address, two strings such as "car" and " in walk, line ", and the line. The table ends with 0.
print_place:
	ld hl,0
	add hl,sp
.word:
	inc hl
	inc hl
	ld a,(MEMORY_TOP+1)
	cp h
	ret z
	push hl
	ld e,(hl)
	inc hl
	ld d,(hl)
	ld hl,places
.entry:
	ld c,(hl)
	inc hl
	ld a,(hl)
	inc hl
	or a
	jr z,.absent
	cp d
	jr nz,.other
	ld a,c
	cp e
	jr z,.found
.other:
	ld bc,6
	add hl,bc
	jr .entry
.absent:
	pop hl
	jr .word
.found:
	ex (sp),hl
	ld hl,.indent
	call print_string
	pop hl
	call .next
	push de
	call print_string
	pop hl
	call .next
	push de
	call print_string
	pop hl
	call .next
	call print_culprit.digits
	ld a,LINE_FEED
	jp put_console
.next:				; the word at HL into HL, and the address after it into DE
	ld e,(hl)
	inc hl
	ld d,(hl)
	inc hl
	ex de,hl
	ret
.indent:
	dw 5
	db 0,"  at "
