; The memory above the program's bytes: buffers, the heap's bookkeeping, its pages, and at the top the stack.

INPUT_LINE equ 254

input_line:
	org input_line+INPUT_LINE+2

spare_control:
	org spare_control+CONTROL_SIZE

SYMBOL_BUCKETS equ 128

symbol_buckets:
	org symbol_buckets+SYMBOL_BUCKETS*2

; A bit for every four addresses at which there can be a pair or a vector.
VISITS_SIZE equ (0ffffh-literals)/32+1

visits:
	org visits+VISITS_SIZE

program_end:
heap_base equ (program_end+255)/256*256
page_table equ heap_base+PAGE_TABLE
PAIR_CHAIN equ heap_base+CLASS_TABLE+(PAIR_CLASS-1)*CLASS_RECORD
BINDING_CHAIN equ heap_base+CLASS_TABLE+(BINDING_CLASS-1)*CLASS_RECORD
FIRST_HEAP_PAGE equ (heap_base+BOOKKEEPING)/256
least_top equ (FIRST_HEAP_PAGE+SPARE_PAGES+1)*256
