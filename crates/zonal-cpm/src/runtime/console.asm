; The console and the command line.

CONSOLE_OUTPUT equ 2
READ_CONSOLE_LINE equ 10
COMMAND_TAIL equ 80h
LINE_FEED equ 10
RETURN equ 13
END_OF_TEXT equ 26
ERROR_CHANNEL equ 2

; Writes the byte in L to the channel in E.
put:
	ld a,e
iflinked open_file
	cp ERROR_CHANNEL+1
	jp nc,put_file
endif
	ld (console_channel),a
	ld a,l

; Prints the character in A. Keeps BC and HL.
put_console:
	cp LINE_FEED
	jr nz,.as_is
	ld a,RETURN
	call .as_is
	ld a,LINE_FEED
.as_is:
	push bc
	push hl
	ld e,a
	ld c,CONSOLE_OUTPUT
iflinked poll_key
	cp 0fdh			; function 2 would swallow a key, and function 6 takes these codes for requests
	jr nc,.call
	ld c,DIRECT_CONSOLE
.call:
endif
	call BDOS
	pop hl
	pop bc
	ret

; CP/M has one console. The emulator reads this to tell errors from output.
console_channel:
	db 1

; Prints the string or symbol at HL.
print_string:
	call contents
.next:
	ld a,b
	or c
	ret z
	ld a,(hl)
	call put_console
	inc hl
	dec bc
	jr .next

; Returns the next byte of the channel in L, or -1 at its end, in HL.
get:
iflinked open_file
	ld a,l
	or a
	jp nz,get_file
endif
	ld hl,(.cursor)
	ld a,(.left)
	or a
	jr nz,.take
	ld de,input_line
	ld a,INPUT_LINE
	ld (de),a
	ld c,READ_CONSOLE_LINE
	call BDOS
	ld e,LINE_FEED		; CP/M has echoed only a carriage return
	ld c,CONSOLE_OUTPUT
	call BDOS
	ld hl,input_line+1
	ld a,(hl)
	inc hl
	cp INPUT_LINE		; a line that fills the buffer goes on
	jr z,.take
	ex de,hl
	ld l,a
	ld h,0
	add hl,de
	ld (hl),LINE_FEED
	ex de,hl
	inc a
.take:
	ld c,(hl)
	inc hl
	ld b,a
	ld a,c
	cp END_OF_TEXT
	jr z,.end
	ld (.cursor),hl
	ld l,c
	ld h,0
	dec b
.leave:
	ld a,b
	ld (.left),a
	ret
.end:
	dec hl
	ld (.cursor),hl
	ld hl,-1
	jr .leave
.cursor:
	dw 0
.left:
	db 0

; Returns word HL of the command line as a string, or #f. CP/M does not pass word 0, the program's name.
argument:
	ld a,h
	or a
	jp nz,load_false
	ld b,l
	or l
	ld hl,program_name
	ld a,STRING
	ret z
	ld hl,COMMAND_TAIL
	ld a,(hl)
	add a,l
	ld c,a			; where its last character is
.space:
	call .advance
	jp c,load_false
	jr z,.space
	ld d,h
	ld e,l
.letter:
	call .advance
	jr c,.ended
	jr nz,.letter
.ended:
	djnz .space
	ld a,l
	sub e
	ld c,a
	ex de,hl
	jp copy_to_string
.advance:			; carry past the end, zero at a space
	inc hl
	ld a,h
	add a,255
	ret c
	ld a,c
	cp l
	ret c
	ld a,(hl)
	xor ' '
	ret
