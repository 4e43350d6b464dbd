; Files. An open file is a heap object of one page, and its channel is that page's number.

OPEN equ 15
CLOSE equ 16
DELETE equ 19
READ_RECORD equ 20
WRITE_RECORD equ 21
MAKE equ 22
SET_BUFFER equ 26

; Within a file's page: the next open file's page or 0, the mode, the buffer's next byte or 0 if it is used up,
; CP/M's control block and the buffer.
FILE_NEXT equ BODY
FILE_MODE equ BODY+1
FILE_CURSOR equ BODY+2
FILE_CONTROL equ BODY+3
FILE_BUFFER equ 80h
CONTROL_SIZE equ 36
; The bits of a mode.
WRITING equ 0
BINARY equ 1
ENDED equ 2

; Opens the file named by the string at DE in mode L, and returns its channel.
open_file:
	ld a,l
	ld (.mode+1),a
	push de
	ld a,STRING
	push af
	ld hl,256-BODY
	ld d,h			; a length of 0 puts a control character where a used-up cursor points
	ld e,h
	ld a,ALLOCATED|FILE
	call allocate
	ld (.page+1),hl
	ld l,FILE_MODE
.mode:
	ld (hl),0
	ld c,(hl)
	inc l
	ld (hl),0
	bit WRITING,c
	jr z,.name
	ld (hl),FILE_BUFFER
.name:
	inc l
	ex de,hl
	pop af
	pop hl
	push hl
	push bc
	call parse_file_name
	pop bc
	jr c,.failed
	bit WRITING,c
	ld c,OPEN
	jr z,.ask
	ld c,DELETE
	call file_call
	ld c,MAKE
.ask:
	call file_call
	inc a
.page:
	ld hl,0
	jr z,.failed
	pop de
	ld l,FILE_NEXT
	ld a,(open_files)
	ld (hl),a
	ld a,h
	ld (open_files),a
iflinked get_file
	call skip_byte_order_mark
endif
	ld l,h
	ld h,0
	ret
.failed:
	pop hl
	ld a,STRING
	jp raise_cannot_open

; The page of the first open file, or 0.
open_files:
	db 0

; Returns carry if there is no file named by the string at HL.
lacks_file:
	ld de,spare_control
	call parse_file_name
	ret c
	ld c,OPEN
	call file_call
	add a,1
	ret

; Deletes the file named by the string at HL.
delete_file:
	push hl
	call lacks_file
	jr c,.known
	ld c,DELETE
	call file_call
	add a,1
.known:
	pop hl
	ret nc
	ld a,STRING
	jp raise_cannot_delete

; Calls BDOS function C on the control block at DE, and keeps DE.
file_call:
	push de
	call BDOS
	pop de
	ret

; Fills the control block at DE from the string at HL, such as "b:notes.txt". Keeps DE.
; Returns carry if CP/M has no such name: cutting it short could overwrite another file.
parse_file_name:
	push de
	ld b,CONTROL_SIZE
	xor a
.clear:
	ld (de),a
	inc de
	djnz .clear
	pop de
	push de
	call contents
	ld a,b
	or a
	jr nz,.invalid
	ld a,c
	cp 2
	jr c,.stem
	inc hl
	ld a,(hl)
	dec hl
	cp ':'
	jr nz,.stem
	ld a,(hl)
	call .upper_case
	sub 'A'
	cp 16
	jr nc,.invalid
	inc a
	ld (de),a
	inc hl
	inc hl
	dec c
	dec c
.stem:
	ld b,8
	call .field
	inc c
	dec c
	jr z,.extension
	ld a,(hl)
	cp '.'
	jr nz,.invalid
	inc hl
	dec c
.extension:
	ld b,3
	call .field
	ld a,c
	or a
	jr nz,.invalid
	pop de
	inc de
	ld a,(de)
	dec de
	cp ' '+1		; carry if the stem is empty
	ret
.invalid:
	pop de
	scf
	ret
.field:				; copies up to B of the C characters left, and pads with spaces
	inc de
	call .peek
	jr z,.pad
	inc hl
	dec c
	jr .store
.pad:
	ld a,' '
.store:
	ld (de),a
	djnz .field
	ret
.peek:				; the next character, or zero set if none that a name may have is next
	inc c
	dec c
	ret z
	ld a,(hl)
	sub ' '+1
	cp 127-' '-1
	jr c,.printable
	xor a
	ret
.printable:
	ld a,(hl)
	call .upper_case
	push hl
	push bc
	ld hl,.reserved
	ld bc,15
	cpir
	pop bc
	pop hl
	ret
.upper_case:
	cp 'a'
	ret c
	cp 'z'+1
	ret nc
	sub 'a'-'A'
	ret
.reserved:
	db "<>.,;:=?*[]/|",34,92

; Reads or writes, as BDOS function C does, a record of the file in page H. Returns zero if it could. Keeps H.
transfer_record:
	ld d,h
	ld e,FILE_BUFFER
.at_de:
	push hl
	push bc
	ld c,SET_BUFFER
	call file_call
	pop bc
	pop de
	push de
	ld e,FILE_CONTROL
	call BDOS
	pop hl
	or a
	ret nz
	ld l,FILE_CURSOR
	ld (hl),FILE_BUFFER
	ret

; Returns the next byte of the file in page L, or -1, in HL.
get_file:
	ld h,l
iflinked arm_shortcut
	ld (arm_shortcut.file+1),hl
endif
	call .peek
	jr c,.end
	inc (hl)
	dec l
	bit BINARY,(hl)
	jr nz,.byte
	cp END_OF_TEXT
	jr z,.end
	cp RETURN
	jr nz,.byte
	call .peek
	jr c,.return
	cp LINE_FEED
	jr nz,.return
	inc (hl)
	jr .byte
.return:
	ld a,RETURN
.byte:
	ld l,a
	ld h,0
	ret
.end:
	ld l,FILE_MODE
	set ENDED,(hl)
	inc l
	ld (hl),0
	ld hl,-1
	ret
.peek:				; the next byte and HL at the cursor, or carry
	ld l,FILE_MODE
	bit ENDED,(hl)
	scf
	ret nz
	inc l
	ld a,(hl)
	or a
	ld c,READ_RECORD
	jr nz,.buffered
	call transfer_record
	scf
	ret nz
.buffered:
	ld d,h
	ld e,(hl)
	ld a,(de)
	or a
	ret

; Passes over the mark that some editors put at the start of UTF-8, if the new file in page H is read as text.
skip_byte_order_mark:
	ld l,FILE_MODE
	ld a,(hl)
	or a
	ret nz
	call get_file.peek
	ret c
	xor 0efh
	ret nz
	inc e
	ld a,(de)
	xor 0bbh
	ret nz
	inc e
	ld a,(de)
	xor 0bfh
	ret nz
	ld (hl),FILE_BUFFER+3
	ret

; Writes the byte in L to the file in page E.
put_file:
	ld a,l
	ld h,e
	ld l,FILE_MODE
	bit BINARY,(hl)
	jr nz,.as_is
	cp LINE_FEED
	jr nz,.as_is
	ld a,RETURN
	call .as_is
	ld a,LINE_FEED
.as_is:
	ld l,FILE_CURSOR
	inc (hl)
	dec (hl)
	jr nz,.store
	push af
	ld c,WRITE_RECORD
	call transfer_record
	jr nz,cannot_write
	pop af
.store:
	ld d,h
	ld e,(hl)
	ld (de),a
	inc (hl)
	ret

; Closes the file in page L. What a full disk had room for stays in the file.
close_file:
	ld c,l
iflinked arm_shortcut
	call disarm_shortcuts
endif
	ld hl,open_files
.find:
	ld a,(hl)
	ld d,a
	ld e,FILE_NEXT
	ex de,hl
	cp c
	jr nz,.find
	ld a,(hl)
	ld (de),a
	inc l
	bit WRITING,(hl)
	ret z
	inc l
	ld l,(hl)
	ld a,l
	xor FILE_BUFFER
	jr z,.close
	jr .padded
.pad:
	ld (hl),END_OF_TEXT
	inc l
.padded:
	ld a,l
	or a
	jr nz,.pad
	ld c,WRITE_RECORD
	call transfer_record
.close:
	push af
	ld d,h
	ld e,FILE_CONTROL
	ld c,CLOSE
	call BDOS
	pop bc
	inc a
	jr z,cannot_write
	ld a,b
	or a
	ret z

cannot_write:
	ld de,raise_cannot_write
	jp raise_alone

close_all_files:
	ld a,(open_files)
	or a
	ret z
	ld l,a
	call close_file
	jr close_all_files
