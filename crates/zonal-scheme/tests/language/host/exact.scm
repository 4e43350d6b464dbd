(import (scheme base) (scheme write) (scheme inexact) (scheme complex) (scheme read))
(define (show . items) (write items) (newline))
(define most 9223372036854775807)
(define (factorial n) (if (= n 0) 1 (* n (factorial (- n 1)))))

;; Across the edge of a machine word, and back.
(show (+ most 1) (- (- most) 2) (* most most) (- (- -1 most)) (abs (- -1 most)) (quotient (- -1 most) -1))
(show (eqv? most (- (+ most 1) 1)) (vector-ref #(a b) (- (+ most 2) most 1)))
(show (factorial 30) (quotient (factorial 30) (factorial 28)) (expt 3 90) (expt -2 65) (expt -1 (factorial 30)))
(for-each (lambda (a)
            (for-each (lambda (b) (show (quotient a b) (remainder a b) (modulo a b) (floor-quotient a b)))
                      (list 97 -97 (expt 7 25) (- (expt 7 25)))))
          (list (expt 10 30) (- (expt 10 30)) 5))
(show (gcd (factorial 25) (expt 6 40)) (lcm (expt 6 30) (expt 10 30)) (gcd (- (expt 2 70)) 0) (odd? (expt 3 50)))
(call-with-values (lambda () (exact-integer-sqrt (+ (expt 10 41) 7))) show)

;; Fractions.
(show (/ 1 4) (/ 6 -4) (/ 8 2) (/ 3) (+ 1/3 1/6) (- 1/2 1/2) (* 2/3 3/2) (/ 1/2 1/3) (expt 2/3 -3) (expt 2 -2))
(for-each (lambda (x) (show (floor x) (ceiling x) (truncate x) (round x))) '(7/2 5/2 -7/2 -5/2 1/3 -5/3))
(show (numerator 6/4) (denominator 6/4) (denominator 5) (denominator 0.375) (abs -1/2) (max 1/2 1/3) (min 1/2 0.75))
(show (rationalize 3/10 1/10) (rationalize (exact 0.3) 1/100) (rationalize 0.3 1/10))
(show (do ((n 1 (+ n 1)) (sum 0 (+ sum (/ n)))) ((> n 50) sum)))
(show (exact (floor (/ most 10))) (sqrt 9/4) (sqrt (expt 10 60)) (sqrt 1/2) (sqrt (* 4 (expt 10 401))))

;; Beside floats.
(show (exact 0.1) (exact 1e25) (inexact 1/3) (inexact (expt 10 25)) (+ 1/2 0.25) (inexact (/ (expt 10 400) (+ (expt 10 399) 1))))
(show (= (expt 2 70) (inexact (expt 2 70))) (< (inexact (expt 2 70)) (+ (expt 2 70) 1)) (< (expt 10 400) +inf.0) (= 1/3 (/ 1.0 3)))
(show (round (log (expt 10 400))))
(for-each (lambda (x) (show (number? x) (rational? x) (integer? x) (exact-integer? x) (exact? x))) (list (expt 2 70) 1/2 2.0))

;; Equivalence.
(show (eqv? (expt 2 70) (expt 2 70)) (eqv? 1/2 (/ 2 4)) (eqv? 1/2 0.5) (equal? (list 1/2) (list (/ 2)))
      (memv (/ 2) '(1 1/2)) (assv (expt 10 20) '((100000000000000000000 . a))) (member 1/3 '(1/3)) (assoc 1/3 '((1/3)))
      (case (/ 2) ((1 1/2) 'half) (else 'other)))

;; Text.
(show (number->string (expt 2 70) 16) (number->string -5/3 2) #xFFFFFFFFFFFFFFFFF #e1.25 #e1e25 #i1/4 #b-101/11)
(show (map string->number '("99999999999999999999" "-2/6" "#e0.1" "1/0" "1/-2" "1_0" "/2" "-" "")) (string->number "zz" 36))
(show (read (open-input-string "(1/2 123456789012345678901234567890)")))

(show (real-part 1/2) (imag-part 3) (magnitude -5/2) (angle -1) (make-rectangular 2 0) (make-polar 2 0))
