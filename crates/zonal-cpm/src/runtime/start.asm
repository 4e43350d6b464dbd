; Starting, stopping and faults.
;
; A value is a tag in A and a payload in HL. A routine with two operands takes the first in B and DE. On the
; stack a value is `push hl` then `push af`. A routine may change any register that it does not say it keeps.

BDOS equ 5
MEMORY_TOP equ 6

start:
	ld hl,(MEMORY_TOP)
	ld a,h
	cp high least_top
	ld de,too_large
	jr c,print_error
	ld l,0
	ld sp,hl
iflinked claim_pages
	call start_heap
endif
	call main
	ld hl,0

; Ends the program with the status in HL, which only the emulator looks at.
exit_program:
ifdefined places
	push hl
	ld a,(console_channel)
	xor ERROR_CHANNEL
	jr nz,.placed
	or l
	call nz,print_place
.placed:
	pop hl
endif
iflinked open_file
	push hl
	call close_all_files
	pop hl
endif
.now:
	jp 0

; Raises the fault whose message follows the call, about the value in A and HL. In a program that can catch it, its
; code comes first.
fault:
	pop de
ifdefined fault_handler
	ld c,a
	ld a,(spare_pages)
	or a
	ld a,c
	jr z,.uncaught
	ex de,hl
	ld c,(hl)
	ld b,0
	inc hl
	push bc			; the code, as an integer
	ld c,b
	push bc
	push hl			; the message
	ld b,STRING
	push bc
	ex de,hl
	call check_stack
	call fault_handler
.uncaught:
	inc de
endif
	push hl
	push af
	call start_error
	pop af
	pop hl
	call print_culprit
	jr end_error

; Prints the message at DE as an error, and ends the program.
print_error:
	call start_error
end_error:
	ld a,LINE_FEED
	call put_console
	ld hl,1
	jr exit_program

start_error:
	ld a,ERROR_CHANNEL
	ld (console_channel),a
	push de
	ld hl,.heading
	call print_string
	pop hl
	jp print_string
.heading:
	dw 7
	db 0,"error: "

too_large:
	dw 20
	db 0,"too large for memory"

; Prints a colon and the value, if it is one that needs no general printer.
print_culprit:
	or a
	jr z,.integer
	cp STRING
	jr z,.text
	call is_symbol
	ret nz
.text:
	call .colon
	jp print_string
.integer:
	call .colon
	bit 7,h
	jr z,.digits
	ld a,'-'
	call put_console
	call negate
.digits:
	ld bc,-10
	ld de,-1
.divide:
	inc de
	add hl,bc
	jr c,.divide
	push hl			; the last digit, less 10
	ex de,hl
	ld a,h
	or l
	call nz,.digits
	pop hl
	ld a,l
	add a,'0'+10
	jp put_console
.colon:
	ld a,':'
	call put_console
	ld a,' '
	jp put_console

; Makes sure that the stack has room for a small frame and for any runtime routine. Keeps A, BC and HL.
check_stack:
	ex de,hl
	ld hl,(stack_floor)
	add hl,sp
	ex de,hl
	ret c

; The stack has met the heap. Garbage may be all that is in its way.
stack_low:
iflinked claim_pages
	ld (.count+1),bc
	push hl
	push af
	call collect
	pop af
	ld hl,(stack_floor)
	add hl,sp
	pop hl
.count:
	ld bc,0
	ret c
endif
	ld de,raise_stack_full

; Raises the fault at DE, and lends its handler the stack's spare pages and the heap's reserve. If a handler has
; them already, it is fatal.
out_of_room:
ifdefined fault_handler
	ld hl,spare_pages
	ld a,(hl)
	ld (hl),1
	dec a
	jr nz,.lend
	ld (hl),a
.lend:
	call set_stack_floor
iflinked claim_pages
	ld a,FIRST_HEAP_PAGE
	ld (lowest_free),a
endif
endif

; Raises the fault at DE, about no value.
raise_alone:
	ld hl,UNDEFINED
	ld a,CONSTANT
	push de
	ret

; A handler has escaped, so the stack gets its spare pages back. What it abandoned is collected now, which sends
; new objects to low pages again. The reserve stays open until the next collection, for the code that caught.
end_lending:
	call collect
	ld a,SPARE_PAGES
	ld (spare_pages),a

; Puts the stack's floor the spare pages above the heap. Keeps BC, DE and HL.
set_stack_floor:
	push hl
	ld hl,spare_pages
	ld a,(heap_top)
	add a,(hl)
	neg
	ld (stack_floor+1),a
	pop hl
	ret

; The pages kept free between the heap and the stack: 1 while a handler has the others, and 0 once that failed.
spare_pages:
	db SPARE_PAGES

; The page above the highest one in use.
heap_top:
	db FIRST_HEAP_PAGE

; The lowest stack pointer that passes a check, negated.
stack_floor:
	dw 0-(FIRST_HEAP_PAGE+SPARE_PAGES)*256 & 0ffffh
