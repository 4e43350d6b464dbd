;;; Floats and 32-bit integers throughout the library.
(define (show . items) (write items) (newline))
(define (fault thunk) (guard (e (#t 'fault)) (thunk)))
(define (factorial n) (if (= n 0) 1 (* n (factorial (- n 1)))))

(show (factorial 12) (fault (lambda () (factorial 13))) (expt 2 30) (abs -32768) (gcd 1000000 75000) (modulo -100000 7))
(show (/ 1 4) (/ 100000 4) (/ 7 2.) (expt 2 -2) (expt 2. 10) (expt 9 .5) (sqrt 1000000) (sqrt 2) (fault (lambda () (/ 1. 0))))
(show (max 1 2.5) (min 70000 1e6) (truncate -2.7) (exact (round 99999.5)) (even? 4.) (numerator .75) (rationalize .3 .1))
(show (map number? '(1 70000 .5 a)) (map integer? '(70000 2. .5 +inf.0)) (map exact? '(70000 2.)) (nan? (/ 0. 0.)))
(show (eqv? 70000 (* 7 10000)) (eqv? 0. -0.) (equal? '(.5) (list (/ 2))) (memv (* .5 3) '(1 1.5)) (assoc 1e5 '((1e5 . a)))
      (case (+ 39999 1) ((40000) 'long) (else 'other)))
(show (number->string -2147483648) (number->string 65535 16) (map string->number '("#xFFFF" "-1.5e1" "+inf.0" "#i1/4" "1e")))
(show (read (open-input-string "(123456 .25)")) (vector-ref #(a b) (- 70001 70000)) (fault (lambda () (vector-ref #(a) 65536))))
(show (exact-integer? (random-integer 1000000)) (< 0 (random-real) 1) (bit-count -2147483647) (atan 1 0) (log 1))
