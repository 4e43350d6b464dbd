;;; Arithmetic in a program whose only numbers are 16-bit integers.

(define-inline (number? x) (%integer? x))
(define-inline (rational? x) (%integer? x))
(define-inline (integer? x) (%integer? x))
(define-inline (nan? x) (not (exact? x)))
(define-inline (infinite? x) (not (exact? x)))
(define-inline (finite? x) (exact? x))

(define (%divide a b) (if (%= (%remainder a b) 0) (%quotient a b) (%fail no-floats a)))
(define (sqrt x)
  (%uses wide)
  (when (%< x 0) (%fail no-complex x))
  (let ((root (%integer-root x))) (if (%= (%* root root) x) root (%fail no-floats x))))
(define (abs x) (if (%< x 0) (%- 0 x) x))
(define (%max a b) (if (%> a b) a b))
(define (%min a b) (if (%< a b) a b))

(define-inline (exact x) (%number x))
(define-inline (floor x) (%number x))
(define-inline (ceiling x) (%number x))
(define-inline (round x) (%number x))
(define-inline (truncate x) (%number x))

(define (expt base power) (if (%< power 0) (%power (%divide 1 base) (%- 0 power)) (%power base power)))
(define (numerator x) (%number x))
(define (denominator x) (%number x) 1)
(define (rationalize x tolerance)
  (let ((low (%- x (abs tolerance))) (high (%+ x (abs tolerance)))) (cond ((%> low 0) low) ((%< high 0) high) (else 0))))
(define (angle x) (if (%< x 0) (%fail no-floats x) 0))

(define-wide inexact exact->inexact exp log sin cos tan asin acos atan)

(define-inline (exact-integer? x) (%integer? x))
(define (exact? x) (%integer? (%number x)))
(define-inline (eqv? a b) (%eq? a b))
(define-inline (memv x items) (memq x items))
(define-inline (assv x items) (assq x items))
(define-syntax %boxed? (syntax-rules () ((_ x) #f)))
