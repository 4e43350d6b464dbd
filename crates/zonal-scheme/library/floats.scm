;;; The arithmetic that depends on whether the machine has floats.

(cond-expand
 (host
  (define-inline (number? x) (let ((value x)) (or (%integer? value) (%float? value))))
  (define (rational? x) (and (number? x) (finite? x)))
  (define (integer? x) (or (%integer? x) (and (rational? x) (%= x (floor x)))))
  (define (nan? x) (not (%= x x)))
  (define (infinite? x) (or (%= x +inf.0) (%= x -inf.0)))
  (define (finite? x) (%= (%- x x) 0))

  (define-inline (%divide a b) (%/ a b))
  (define-inline (exact x) (%exact x))
  (define-inline (inexact x) (%inexact x))
  (define-inline (exact->inexact x) (%inexact x))
  (define-inline (sqrt x) (%sqrt x))
  ;; Adding 0 turns -0.0 into 0.0.
  (define-inline (abs x) (let ((value x)) (if (%< value 0) (%- 0 value) (%+ value 0))))

  (define-syntax %extreme
    (syntax-rules ()
      ((_ beats? a b)
       (cond ((and (%integer? a) (%integer? b)) (if (beats? a b) a b))
             ((nan? a) a)
             (else (%inexact (if (beats? a b) a b)))))))
  (define (%max a b) (%extreme %> a b))
  (define (%min a b) (%extreme %< a b))

  (define-syntax %rounding (syntax-rules () ((_ name x) (if (%integer? x) x (%float-function 'name x 0)))))
  (define (floor x) (%rounding floor x))
  (define (ceiling x) (%rounding ceiling x))
  (define (round x) (%rounding round x))
  (define (truncate x) (%rounding truncate x))

  (define-inline (exp x) (%float-function 'exp x 0))
  (define-inline (sin x) (%float-function 'sin x 0))
  (define-inline (cos x) (%float-function 'cos x 0))
  (define-inline (tan x) (%float-function 'tan x 0))
  (define-inline (asin x) (%float-function 'asin x 0))
  (define-inline (acos x) (%float-function 'acos x 0))
  (define-inline atan ((x) (%float-function 'atan x 0)) ((y x) (%float-function 'atan2 y x)))
  (define-inline log ((x) (%float-function 'log x 0)) ((x base) (%/ (log x) (log base))))

  (define (expt base power)
    (cond ((not (%integer? power)) (%float-function 'expt base power))
          ((%float? base) (%float-function 'expt base power))
          ((%>= power 0) (%power base power))
          ((%between %<= -1 base 1) (%/ 1 (%power base (%- 2 (modulo power 2)))))
          (else (%float-function 'expt base power))))

  (define (denominator x)
    (cond ((%integer? x) 1)
          ((finite? x) (do ((x x (%* x 2)) (scale 1.0 (%* scale 2))) ((integer? x) scale)))
          (else (%fail out-of-range x))))

  (define (%simplest-between low high)
    (let ((whole (floor low)))
      (cond ((%= whole low) whole)
            ((%< whole (floor high)) (%+ whole 1))
            (else (%+ whole (%/ 1 (%simplest-between (%/ 1 (%- high whole)) (%/ 1 (%- low whole))))))))))
 (else
  (define-inline (number? x) (%integer? x))
  (define-inline (rational? x) (%integer? x))
  (define-inline (integer? x) (%integer? x))
  (define-inline (nan? x) (not (exact? x)))
  (define-inline (infinite? x) (not (exact? x)))
  (define-inline (finite? x) (exact? x))

  (define (%divide a b) (if (%= (%remainder a b) 0) (%quotient a b) (%fail no-floats a)))
  (define (sqrt x)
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
  (define (denominator x) (%number x) 1)
  (define (%simplest-between low high) low)

  (define-missing "this machine has no floats" inexact exact->inexact exp log sin cos tan asin acos atan)))

(define (numerator x) (%* x (denominator x)))

(define (rationalize x tolerance)
  (let ((low (%- x (abs tolerance))) (high (%+ x (abs tolerance))))
    (cond ((or (nan? low) (nan? high)) (%+ low high))
          ((%> low 0) (%simplest-between low high))
          ((%< high 0) (- (%simplest-between (- high) (- low))))
          (else (cond-expand (host (if (%integer? low) 0 0.0)) (else 0))))))
