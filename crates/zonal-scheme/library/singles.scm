;;; A small machine's floats and 32-bit integers.
;;;
;;; The machine gives the four operations and the square root, each correctly rounded. The rest is made of those here,
;;; so that `64k` and `cpm` give the same digits.

(define-syntax %boxed? (syntax-rules () ((_ x) (or (%big? x) (%float? x)))))

(define-inline (exact-integer? x) (let ((value x)) (or (%integer? value) (%big? value))))
(define (denominator x) (if (exact? x) 1 (%float-denominator x)))

(define (%negate x) (if (%float? x) (%* x -1) (%- 0 x)))

(define (%divide a b)
  (cond ((%eq? b 0) (%fail division-by-zero (%number a)))
        ((%float? a) (%/ a b))
        ((and (not (%float? b)) (%eq? (%remainder a b) 0)) (%quotient a b))
        (else (%/ (%inexact a) b))))

(define (sqrt x)
  (when (%< x 0) (%fail no-complex x))
  (let ((root (%sqrt (%inexact x))))
    (if (%float? x)
        root
        (let ((whole (%exact (round root)))) (if (and (%< whole 46341) (%= (%* whole whole) x)) whole root)))))

;;; Rounding. From 2^23 up every float is whole, so adding that much rounds to the nearest.

(define (round x)
  (cond ((or (exact? x) (%= x 0) (not (%< (abs x) 8388608.))) x)
        ((%< x 0) (- (round (- x))))
        (else (%- (%+ x 8388608.) 8388608.))))

(define (floor x) (let ((whole (round x))) (if (%> whole x) (%- whole 1) whole)))
(define (ceiling x) (if (exact? x) x (- (floor (- x)))))
(define (truncate x) (if (%< x 0) (ceiling x) (floor x)))

;;; The functions. Each brings its argument near to 0, and sums a Taylor series there.

;; The polynomial whose coefficients are listed from the highest power down.
(define (%polynomial x coefficients)
  (do ((pair (%cdr coefficients) (%cdr pair)) (sum (%car coefficients) (%+ (%* sum x) (%car pair)))) ((null? pair) sum)))

;; log 2 is the first less the second. The first has so few bits that its multiples are exact.
(define %log-2-high 0.693359375)
(define %log-2-excess 2.12194440e-4)

(define (exp x)
  (cond ((%> x 89) +inf.0)
        ((%< x -104) 0.)
        ((nan? x) x)
        (else
         (let* ((twos (round (%* x 1.442695)))
                (rest (%+ (%- x (%* twos %log-2-high)) (%* twos %log-2-excess)))
                (higher (%polynomial rest '(1.984127e-4 1.3888889e-3 8.333334e-3 4.1666668e-2 0.16666667 0.5))))
           (%scale (%+ (%+ (%* (%* rest rest) higher) rest) 1) (%exact twos))))))

(define (%log x)
  (cond ((%< x 0) (%fail no-complex x))
        ((%= x 0) -inf.0)
        ((not (finite? x)) x)
        (else
         (let* ((below (%exponent (%inexact x)))
                (twos (if (%> (%scale x (%- 0 below)) 1.4142135) (%+ below 1) below))
                (rest (%- (%scale x (%- 0 twos)) 1))
                (ratio (%/ rest (%+ rest 2)))
                (squared (%* ratio ratio))
                (higher (%* squared (%polynomial squared '(0.22222222 0.2857143 0.4 0.6666667)))))
           (%+ (%* twos %log-2-high) (%- rest (%+ (%* ratio (%- rest higher)) (%* twos %log-2-excess))))))))

(define-inline log ((x) (%log x)) ((x base) (%/ (%log x) (%log base))))

;; A quarter turn in parts of eight bits, whose multiples up to 65536 are exact.
(define %quarter-turn '(1.5703125 4.82559204e-4 1.2665987e-6 9.89530236e-10 2.55795385e-12 5.39030286e-15))

;; The sine of x and this many quarter turns more.
(define (%sine x quarters)
  (cond ((not (finite? x)) +nan.0)
        ((%> (abs x) 100000) (%fail out-of-range x))
        (else
         (let* ((turns (round (%* x 0.63661975)))
                (rest (if (%= turns 0) (%inexact x) (%fold (lambda (x part) (%- x (%* turns part))) x %quarter-turn)))
                (quarters (%+ (%exact turns) quarters))
                (squared (%* rest rest))
                (value (cond ((odd? quarters)
                              (%polynomial squared '(-2.755732e-7 2.4801588e-5 -1.3888889e-3 4.1666668e-2 -0.5 1.)))
                             ((%= rest 0) rest)
                             (else
                              (%+ rest (%* (%* rest squared)
                                           (%polynomial squared '(2.7557319e-6 -1.984127e-4 8.333334e-3 -0.16666667))))))))
           (if (%= (%and quarters 2) 0) value (- value))))))

(define (sin x) (%sine x 0))
(define (cos x) (%sine x 1))
(define (tan x) (%/ (sin x) (cos x)))

(define (%atan x)
  (cond ((%< x 0) (- (%atan (- x))))
        ((%> x 2.4142137) (%- 1.5707964 (%atan (%/ 1. x))))
        ((%> x 0.41421357) (%+ 0.7853982 (%atan-series (%/ (%- x 1.) (%+ x 1.)))))
        ((%= x 0) (%inexact x))
        (else (%atan-series x))))

(define (%atan-series x)
  (let ((higher '(0.05882353 -0.06666667 0.07692308 -0.09090909 0.11111111 -0.14285715 0.2 -0.33333334)))
    (%+ x (%* (%* x (%* x x)) (%polynomial (%* x x) higher)))))

;; Whether a float's sign is minus, as that of -0.0 is.
(define (%minus? x) (or (%< x 0) (and (%= x 0) (%< (%/ 1. x) 0))))

(define (%angle y x)
  (cond ((%minus? y) (- (%angle (- y) x)))
        ((%minus? x) (%- 3.1415927 (%angle y (- x))))
        ((%= y x) (if (%= y 0) 0. 0.7853982))
        (else (%atan (%/ y x)))))

(define-inline atan ((x) (%atan x)) ((y x) (%angle (%inexact y) (%inexact x))))

(define (%other-side x) (if (%> (abs x) 1) (%fail no-complex x) (%sqrt (%* (%- 1. x) (%+ 1. x)))))
(define (asin x) (atan x (%other-side x)))
(define (acos x) (atan (%other-side x) x))

(define (expt base power)
  (cond ((or (%float? base) (%float? power)) (%float-power (%inexact base) power))
        ((%>= power 0) (%power base power))
        ((%between %<= -1 base 1) (%divide 1 (%power base (%- 2 (modulo power 2)))))
        (else (%float-power (%inexact base) power))))

;; Squaring is exact where it can be, but doubles its error each time. So a high power of a base near 1 goes by its
;; logarithm instead.
(define (%float-power base power)
  (let* ((whole (truncate power)) (part (%- power whole)))
    (cond ((or (%= power 0) (%= base 1)) 1.)
          ((and (%< base 0) (%> (abs part) 0)) (%fail no-complex base))
          ((not (or (%<= (abs whole) 32) (and (%<= (abs whole) 200) (not (%between %< 0.5 (abs base) 2)))))
           (let ((size (if (%= base -1) 1. (exp (%* power (%log (abs base)))))))
             (if (and (%minus? base) (finite? whole) (not (integer? (%/ (%inexact whole) 2)))) (- size) size)))
          ((%< power 0)
           (let ((inverse (%float-power base (- power))))
             (if (infinite? inverse) (%float-power (%/ 1. base) (- power)) (%/ 1. inverse))))
          (else (%* (%inexact (%power base (%exact whole)))
                    (cond ((%= part 0) 1) ((%= part 0.5) (%sqrt base)) (else (exp (%* part (%log base))))))))))

;;; Floats as text.

(define (%special-float text)
  (cond ((string=? text "+inf.0") +inf.0)
        ((string=? text "-inf.0") -inf.0)
        (else (and (or (string=? text "+nan.0") (string=? text "-nan.0")) +nan.0))))

(cond-expand
 (cpm)
 (else
  (define-inline (%float->string x) (%number->text x 10))
  (define (%string->float text start digits point end) (%text->number (string-copy text start) 10))))
