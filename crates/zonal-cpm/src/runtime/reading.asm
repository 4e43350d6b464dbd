; Reading files quickly: by characters, lines and blocks. `get_file` does whatever these leave.
;
; A *shortcut* stands in front of a library procedure that reads from a port. It remembers the last file port that
; the procedure accepted, and the page of its file. For the same port again it goes straight to the buffer. Closing a
; file and collecting garbage make it forget, since the address may then come to mean something else.

; `read-char`. The entry `.object` is for a value that is known to have that tag.
quick_char:
	cp OBJECT
	jr nz,.other
.object:
	ld de,0			; the port's address, negated
	add hl,de
	ld a,h
	or l
	jr nz,.missed
	ld hl,FILE_CURSOR	; in the file's page
	ld e,(hl)
	ld d,h
	inc (hl)
	ld a,(de)
	cp END_OF_TEXT+1
	ld l,a
	ld h,0
	ld a,CHARACTER
	ret nc
	ld h,d			; a control character, or the buffer is used up
	ld l,FILE_CURSOR
	ld (hl),e
	ld l,d
	call get_file
	ld a,CHARACTER
	br code_or_end
.missed:
	sbc hl,de
	ld a,OBJECT
.other:
	ld bc,.object+1
	ld ix,read_char_slowly
	br arm_shortcut

; `read-u8`, laid out as `quick_char` is up to its page.
quick_byte:
	cp OBJECT
	jr nz,.other
.object:
	ld de,0
	add hl,de
	ld a,h
	or l
	jr nz,.missed
	ld hl,FILE_CURSOR
	or (hl)
	jr z,.used_up
	inc (hl)
	ld l,a
	ld l,(hl)
	xor a
	ld h,a
	ret
.used_up:
	ld l,h
	call get_file
	xor a
	br code_or_end
.missed:
	sbc hl,de
	ld a,OBJECT
.other:
	ld bc,.object+1
	ld ix,read_byte_slowly

; Calls the procedure at IX on the value. If it reads a file, arms the shortcut whose port is at BC.
arm_shortcut:
	push hl
	push af
	push bc
	ld bc,0
	ld (.file+1),bc
	call .procedure
	pop ix
	pop bc
	pop de
.file:
	ld bc,0			; in C, the page of the file that was last read
	inc c
	dec c
	ret z
	ld (ix+9),c
	push af
	ex de,hl
	call negate
	ld (ix+0),l
	ld (ix+1),h
	ex de,hl
	pop af
	ret
.procedure:
	jp (ix)

; Returns the value as it is, or the end-of-file object if HL is negative.
code_or_end:
	bit 7,h
	ret z
	ld hl,END_OF_FILE
	ld a,CONSTANT
	ret

disarm_shortcuts:
	ld hl,0
iflinked quick_char
	ld (quick_char.object+1),hl
endif
iflinked quick_byte
	ld (quick_byte.object+1),hl
endif
	ret

; Puts the code in L, which has just been read, back in the file in page E. The byte before the buffer is spare.
unget_file:
	ld a,l
	ld h,e
	ld l,FILE_CURSOR
	dec (hl)
	ld l,(hl)
	ld (hl),a
	ret

; Returns the string at HL followed by text from the buffer of the file in page E: the code that was put back, and
; all up to the next control character but a tab.
take_text:
	push hl
	ld a,STRING
	push af
	ld h,e
	ld l,FILE_CURSOR
	ld (.cursor+1),hl
	ld l,(hl)
	ld (.from+1),hl
	ld c,l
.tab:
	ld a,END_OF_TEXT
.scan:
	inc l
	jr z,.found
	cp (hl)
	jr c,.scan
	ld a,(hl)
	cp 9
	jr z,.tab
.found:
	ld a,l
.cursor:
	ld (0),a
	sub c
	ld (.count+1),a
	pop bc
	pop hl
	push hl
	push bc
	add a,(hl)
	ld e,a
	inc hl
	ld a,(hl)
	adc a,0
	ld d,a
	ld a,ALLOCATED|STRING_SUBTYPE
	call allocate_bytes
	pop af
	pop de
	push hl
	call contents
	ex de,hl
	call contents
	ld a,b
	or c
	jr z,.from
	ldir
.from:
	ld hl,0
.count:
	ld bc,0
	ldir
	pop hl
	ld a,STRING
	ret

; Pops `channel object start end`, and fills that part of a string or bytevector from a file. Returns in HL how many
; places were left at the file's end.
read_block:
	pop iy
	pop af
	pop hl
	pop af
	pop de
	or a
	sbc hl,de
	ld b,h
	ld c,l			; BC counts the places left
	pop af
	pop hl
	add hl,de
	ld de,BODY
	add hl,de
	ex de,hl		; DE is the next of them
	pop af
	pop hl
	ld h,l
	push iy
.more:
	ld a,b
	or c
	jr z,.done
	ld l,FILE_MODE
	ld a,(hl)
	inc l
	cp 2			; bytes, and not ended
	ld a,(hl)
	jr z,.bytes
	ld l,a
	ld a,(hl)
	ld l,FILE_CURSOR
	cp END_OF_TEXT+1
	jr c,.single
	inc (hl)
	jr .store
.single:
	push hl
	push bc
	push de
	ld l,h
	call get_file
	ld a,l
	inc h
	pop de
	pop bc
	pop hl
	jr z,.done
.store:
	ld (de),a
	inc de
	dec bc
	jr .more
.bytes:
	neg
	jr z,.used_up
	inc b
	dec b
	jr nz,.copy
	cp c
	jr c,.copy
	ld a,c
.copy:				; A bytes from the buffer
	push hl
	push bc
	ld c,a
	ld b,(hl)
	add a,b
	ld (hl),a
	ld l,b
	ld b,0
	ld a,c
	ldir
	pop bc
	pop hl
.taken:
	ld l,a
	ld a,c
	sub l
	ld c,a
	jr nc,.more
	dec b
	jr .more
.used_up:
	ld a,c
	and 80h
	or b
	jr z,.single
	push bc			; a whole record goes straight to its place
	push de
	ld c,READ_RECORD
	call transfer_record.at_de
	pop de
	pop bc
	jr nz,.done
	ld (hl),a
	push hl
	ld hl,80h
	ld a,l
	add hl,de
	ex de,hl
	pop hl
	jr .taken
.done:
	ld h,b
	ld l,c
	ret

; Returns a bytevector of HL bytes that are not yet set.
make_blank_bytevector:
	bit 7,h
	jp nz,out_of_range
	ex de,hl
	ld a,ALLOCATED|BYTEVECTOR
	call allocate_bytes
	ld a,OBJECT
	ret
