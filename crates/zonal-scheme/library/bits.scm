;;; SRFI 151: exact integers as bits in two's complement, bit 0 being the least.

(define-inline (bitwise-not i) (%xor i -1))
(define-inline bitwise-and ((a b) (%and a b)) (items (%fold (lambda (a b) (%and a b)) -1 items)))
(define-inline bitwise-ior ((a b) (%or a b)) (items (%fold (lambda (a b) (%or a b)) 0 items)))
(define-inline bitwise-xor ((a b) (%xor a b)) (items (%fold (lambda (a b) (%xor a b)) 0 items)))
(define (bitwise-eqv . items) (%fold (lambda (a b) (bitwise-not (%xor a b))) -1 items))
(define (bitwise-nand a b) (bitwise-not (%and a b)))
(define (bitwise-nor a b) (bitwise-not (%or a b)))
(define (bitwise-andc1 a b) (%and (bitwise-not a) b))
(define (bitwise-andc2 a b) (%and a (bitwise-not b)))
(define (bitwise-orc1 a b) (%or (bitwise-not a) b))
(define (bitwise-orc2 a b) (%or a (bitwise-not b)))
(define (bitwise-if mask a b) (%xor b (%and mask (%xor a b))))
(define-inline (arithmetic-shift i count) (%shift i count))

(define (%unsigned i) (%xor i (if (%< i 0) -1 0)))

(cond-expand
 (host
  (define (bit-count i) (%number-function 'ones (%unsigned i) 0))
  (define (integer-length i) (%number-function 'length (%unsigned i) 0)))
 (else
  (define (bit-count i) (do ((i (%unsigned i) (%and i (%- i 1))) (count 0 (%+ count 1))) ((%= i 0) count)))
  (define (integer-length i) (do ((i (%unsigned i) (%shift i -1)) (count 0 (%+ count 1))) ((%= i 0) count)))))

(define (%natural n) (if (%< n 0) (%fail out-of-range n) n))

(define (bit-set? index i) (%= (%and (%shift i (%- 0 (%natural index))) 1) 1))
(define (copy-bit index i set?) (if (%eq? (bit-set? index i) (and set? #t)) i (%xor i (%shift 1 index))))
(define (bit-swap first second i) (copy-bit second (copy-bit first i (bit-set? second i)) (bit-set? first i)))
(define (any-bit-set? test i) (not (%= (%and test i) 0)))
(define (every-bit-set? test i) (%= (%and test i) test))
(define (first-set-bit i)
  (cond ((%= i 0) -1) ((bit-set? 0 i) 0) (else (%+ (bit-count (bitwise-andc2 (%- (%shift i -1) 1) (%shift i -1))) 1))))

(define (%ones start end) (bitwise-not (%shift -1 (%natural (%- end (%natural start))))))
(define (%field-mask start end) (%shift (%ones start end) start))

(define (bit-field i start end) (%and (%ones start end) (%shift i (%- 0 start))))
(define (bit-field-any? i start end) (not (%= (bit-field i start end) 0)))
(define (bit-field-every? i start end) (%= (bit-field i start end) (%ones start end)))
(define (bit-field-clear i start end) (bitwise-andc2 i (%field-mask start end)))
(define (bit-field-set i start end) (%or i (%field-mask start end)))
(define (bit-field-replace to from start end)
  (%or (bit-field-clear to start end) (%shift (%and from (%ones start end)) start)))
(define (bit-field-replace-same to from start end) (bitwise-if (%field-mask start end) from to))

(define (bit-field-rotate i count start end)
  (if (%= start end)
      i
      (let* ((count (modulo count (%- end start))) (cut (%- end count)))
        (bit-field-replace i (%or (%shift (bit-field i start cut) count) (bit-field i cut end)) start end))))

(define (bit-field-reverse i start end)
  (bit-field-replace i (list->bits (reverse (bits->list (bit-field i start end) (%- end start)))) start end))

(define-inline bits->list
  ((i) (let ((value i)) (bits->list value (integer-length value))))
  ((i size) (%bits->list i size)))
(define (%bits->list i size)
  (do ((index (%- size 1) (%- index 1)) (items '() (%cons (bit-set? index i) items))) ((%< index 0) items)))
(define (list->bits items) (%fold (lambda (i bit) (%+ (%* i 2) (if bit 1 0))) 0 (reverse items)))
(define (bits->vector i . size) (list->vector (apply bits->list i size)))
(define (vector->bits vector) (list->bits (vector->list vector)))
(define (bits . items) (list->bits items))

(define (bitwise-fold f seed i) (%fold (lambda (seed bit) (f bit seed)) seed (bits->list i)))
(define (bitwise-for-each f i) (for-each f (bits->list i)))
(define (bitwise-unfold stop? bit next seed)
  (let loop ((seed seed) (items '()))
    (if (stop? seed) (list->bits (reverse items)) (let ((item (bit seed))) (loop (next seed) (%cons item items))))))
(define (make-bitwise-generator i) (lambda () (let ((bit (bit-set? 0 i))) (set! i (%shift i -1)) bit)))
