;;; Arithmetic that every machine has.

(define-inline +
  ((a b) (%+ a b))
  ((a b c more ...) (%leftward %+ a b c more ...))
  (items (%walk next ((pair items) (sum 0)) sum (next (%cdr pair) (%+ sum (%car pair))))))

(define-inline *
  ((a b) (%* a b))
  ((a b c more ...) (%leftward %* a b c more ...))
  (items (%walk next ((pair items) (product 1)) product (next (%cdr pair) (%* product (%car pair))))))

(define-inline -
  ((a b) (%- a b))
  ((a) (cond-expand (host (%* a -1)) (wide (%negate a)) (else (%- 0 a))))
  ((a b c more ...) (%leftward %- a b c more ...))
  ((a . more) (%fold (lambda (a b) (%- a b)) a more)))

(define-inline /
  ((a b) (%divide a b))
  ((a) (%divide 1 a))
  ((a b c more ...) (%leftward %divide a b c more ...))
  ((a . more) (%fold (lambda (a b) (%divide a b)) a more)))

(define-inline = ((a b) (%= a b)) ((a b c) (%between %= a b c)) ((a . more) (%chain = a more)))
(define-inline < ((a b) (%< a b)) ((a b c) (%between %< a b c)) ((a . more) (%chain < a more)))
(define-inline > ((a b) (%> a b)) ((a b c) (%between %> a b c)) ((a . more) (%chain > a more)))
(define-inline <= ((a b) (%<= a b)) ((a b c) (%between %<= a b c)) ((a . more) (%chain <= a more)))
(define-inline >= ((a b) (%>= a b)) ((a b c) (%between %>= a b c)) ((a . more) (%chain >= a more)))

(define-syntax %between
  (syntax-rules () ((_ holds? a b c) (let ((x a) (y b) (z c)) (and (holds? x y) (holds? y z))))))

(define-inline (complex? x) (number? x))
(define-inline (real? x) (number? x))
(define-inline (inexact? x) (not (exact? x)))
(define (%number x) (if (number? x) x (%fail not-number x)))

(define-inline (zero? x) (%= x 0))
(define-inline (positive? x) (%> x 0))
(define-inline (negative? x) (%< x 0))
(define-inline (even? x) (%= (%remainder x 2) 0))
(define-inline (odd? x) (not (even? x)))
(define-inline (square x) (let ((value x)) (%* value value)))

(define-inline max ((a b) (%max a b)) ((a . more) (%fold %max (%number a) more)))
(define-inline min ((a b) (%min a b)) ((a . more) (%fold %min (%number a) more)))

(define-inline (quotient a b) (%quotient a b))
(define-inline (remainder a b) (%remainder a b))
(define-inline (truncate-quotient a b) (%quotient a b))
(define-inline (truncate-remainder a b) (%remainder a b))
(define-inline (floor-remainder a b) (modulo a b))

(cond-expand
 (cpm
  (define (modulo a b)
    (let ((rest (%remainder a b))) (if (if (%< b 0) (%> rest 0) (%< rest 0)) (%+ rest b) rest))))
 (else
  (define-inline (modulo a b) (%modulo a b))))

(define (floor-quotient a b) (if (%= (modulo a b) (%remainder a b)) (%quotient a b) (%- (%quotient a b) 1)))
(define (floor/ a b) (values (floor-quotient a b) (modulo a b)))
(define (truncate/ a b) (values (%quotient a b) (%remainder a b)))

(define (%gcd a b)
  (cond ((%= b 0) (abs (%- (%quotient a 1) b)))
        ((cond-expand (host (and (%big? a) (%big? b))) (else #f)) (cond-expand (host (%number-function 'gcd a b))))
        (else (%gcd b (%remainder a b)))))
(define (%lcm a b) (if (or (%= a 0) (%= b 0)) (%* a b) (abs (%* a (%quotient b (%gcd a b))))))
(define-inline gcd ((a b) (%gcd a b)) (items (%fold %gcd 0 items)))
(define-inline lcm ((a b) (%lcm a b)) (items (%fold %lcm 1 items)))

;; A power that is an exact integer and not negative, by squaring.
(define (%power base power)
  (cond ((%= power 0) 1)
        ((%= power 1) (%number base))
        ((even? power) (%power (%* base base) (%quotient power 2)))
        (else (%* base (%power (%* base base) (%quotient power 2))))))

;; Newton's method from above, arranged so that no sum overflows.
(define (%integer-root n)
  (unless (exact-integer? n) (%fail not-integer n))
  (when (%< n 0) (%fail out-of-range n))
  (cond-expand
   (host (%number-function 'root n 0))
   (else (let loop ((root n))
           (if (or (%= root 0) (%<= root (%quotient n root)))
               root
               (loop (%- (%- root 1) (%quotient (%- (%- root (%quotient n root)) 1) 2))))))))

(define (exact-integer-sqrt n) (let ((root (%integer-root n))) (values root (%- n (%* root root)))))

(define-inline (inexact->exact x) (exact x))

;;; Every number is real.

(define (real-part x) (%number x))
(define (imag-part x) (%number x) 0)
(define (magnitude x) (abs x))
(define (make-rectangular real imaginary) (if (%= imaginary 0) (%number real) (%fail no-complex imaginary)))
(define (make-polar size angle) (if (or (%= angle 0) (%= size 0)) (%number size) (%fail no-complex angle)))

;;; Numbers as text. Each machine has its own part of this.

(define-inline number->string ((n) (%number->string n 10)) ((n radix) (%number->string n radix)))
(define-inline string->number ((text) (%parse-decimal text)) ((text radix) (%string->number text radix)))

(define (%check-radix radix)
  (unless (and (%integer? radix) (%between %<= 2 radix 36)) (%fail out-of-range radix)))

;; The value of a digit in any radix, or 99.
(define (%digit char)
  (let ((code (%char->integer char)))
    (cond ((%between %<= 48 code 57) (%- code 48))
          ((%between %<= 97 code 122) (%- code 87))
          ((%between %<= 65 code 90) (%- code 55))
          (else 99))))

(define (%char-at text index) (and (%< index (%string-length text)) (%string-ref text index)))

(define (%skip-sign text index) (case (%char-at text index) ((#\+ #\-) (%+ index 1)) (else index)))

(define (%skip-digits text index radix)
  (let ((char (%char-at text index)))
    (if (and char (%< (%digit char) radix)) (%skip-digits text (%+ index 1) radix) index)))

;; Where the signed integer that starts at an index ends, or #f if none starts there.
(define (%integer-end text start radix)
  (let* ((digits (%skip-sign text start)) (end (%skip-digits text digits radix))) (and (%> end digits) end)))

(define (%parse-integer text start end radix)
  (do ((index (%skip-sign text start) (%+ index 1))
       (value 0 (%- (%* value radix) (%digit (%string-ref text index)))))
      ((%= index end) (if (%eq? (%string-ref text start) #\-) value (%- 0 value)))))
