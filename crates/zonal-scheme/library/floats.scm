;;; Arithmetic in a program that has floats, and numbers that do not fit a payload.

(define-inline (number? x) (let ((value x)) (or (%integer? value) (%float? value) (%big? value))))
(define (exact? x) (not (%float? (%number x))))
(define (rational? x) (and (number? x) (finite? x)))
(define (integer? x) (or (%integer? x) (and (rational? x) (%= x (floor x)))))
(define (nan? x) (not (%= x x)))
(define (infinite? x) (or (%= x +inf.0) (%= x -inf.0)))
(define (finite? x) (%= (%- x x) 0))

(define-inline (eqv? a b) (let ((x a) (y b)) (or (%eq? x y) (and (%boxed? x) (%boxed? y) (%same-number? x y)))))
(define (memv x items) (if (%boxed? x) (%member eqv? x items) (memq x items)))
(define (assv x items) (if (%boxed? x) (%assoc eqv? x items) (assq x items)))

(define-inline (exact x) (%exact x))
(define-inline (inexact x) (%inexact x))
(define-inline (exact->inexact x) (%inexact x))
;; Adding 0 turns -0.0 into 0.0.
(define-inline (abs x) (let ((value x)) (if (%< value 0) (%- 0 value) (%+ value 0))))
(define (angle x) (if (%< x 0) 3.141592653589793 0))

(define-syntax %extreme
  (syntax-rules ()
    ((_ beats? a b)
     (cond ((not (or (%float? a) (%float? b))) (if (beats? a b) a b))
           ((nan? a) a)
           (else (%inexact (if (beats? a b) a b)))))))
(define (%max a b) (%extreme %> a b))
(define (%min a b) (%extreme %< a b))

(define (numerator x) (%* x (denominator x)))

(define (%float-denominator x)
  (unless (finite? x) (%fail out-of-range x))
  (do ((x x (%* x 2)) (scale 1.0 (%* scale 2))) ((integer? x) scale)))

(define (%simplest-between low high)
  (let ((whole (floor low)))
    (cond ((%= whole low) whole)
          ((%< whole (floor high)) (%+ whole 1))
          (else (%+ whole (/ (%simplest-between (/ (%- high whole)) (/ (%- low whole)))))))))

(define (rationalize x tolerance)
  (let ((low (%- x (abs tolerance))) (high (%+ x (abs tolerance))))
    (cond ((or (nan? low) (nan? high)) (%+ low high))
          ((%> low 0) (%simplest-between low high))
          ((%< high 0) (- (%simplest-between (- high) (- low))))
          ((%float? low) 0.0)
          (else 0))))
