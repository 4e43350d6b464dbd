;;; SRFI 27: sources of random numbers.
;;;
;;; The generator is L'Ecuyer's combination of three multiplicative ones, with a period of about 8e12. No step of it
;;; leaves 16 bits, so every machine gives the same integers. It is not for secrets.

;; The fields are the three generators' states, each from 1 up to its modulus.
(define %source-type "random source")
(define %default-source #f)

(define (make-random-source) (%record %source-type 12345 23456 3456))
(define (random-source? x) (%eq? (%record-type x) %source-type))
(define (%the-source) (or %default-source (begin (set! %default-source (make-random-source)) %default-source)))
(define-computed default-random-source %the-source)

;; Multiplies a state by the factor, modulo factor × whole + rest.
(define (%multiply-state state factor whole rest)
  (let* ((times (%quotient state whole)) (next (%- (%* factor (%- state (%* times whole))) (%* times rest))))
    (if (%< next 0) (%+ next (%+ (%* factor whole) rest)) next)))

(define-syntax %advance!
  (syntax-rules ()
    ((_ source field factor whole rest)
     (let ((state (%multiply-state (%record-ref source %source-type field) factor whole rest)))
       (%record-set! source %source-type field state)
       state))))

;; An integer from 0 up to 32362.
(define (%draw! source)
  (let* ((first (%advance! source 0 157 206 21))
         (difference (%- first (%advance! source 1 146 217 45)))
         (sum (%+ (if (%> difference 706) (%- difference 32362) difference) (%advance! source 2 142 222 133))))
    (if (%< sum 1) (%+ sum 32361) (%- sum 1))))

;; A draw that would favour some results is thrown away.
(define (%random source n)
  (if (%<= n 32362)
      (let ((draw (%draw! source)))
        (if (%< draw (%- 32362 (%remainder 32362 n))) (%remainder draw n) (%random source n)))
      (let* ((high (%random source (%+ (%quotient (%- n 1) 2048) 1))) (value (%+ (%* high 2048) (%random source 2048))))
        (if (%< value n) value (%random source n)))))

(define (%random-integer source n)
  (unless (exact-integer? n) (%fail not-integer n))
  (if (%> n 0) (%random source n) (%fail out-of-range n)))

(define (%source source) (%record-ref source %source-type 0) source)
(define (random-integer n) (%random-integer (%the-source) n))
(define (random-source-make-integers source) (%source source) (lambda (n) (%random-integer source n)))

(define (%random-real source)
  (let ((steps (cond-expand (host 9007199254740992) (else 16777216))))
    (/ (inexact (%+ (%random source (%- steps 1)) 1)) steps)))

(define (random-real) (%random-real (%the-source)))
(define (random-source-make-reals source . unit) (%source source) (lambda () (%random-real source)))

(define (random-source-state-ref source)
  (list (%record-ref source %source-type 0) (%record-ref source %source-type 1) (%record-ref source %source-type 2)))

(define (random-source-state-set! source state)
  (define (checked part modulus) (if (and (%integer? part) (%between %< 0 part modulus)) part (%fail out-of-range state)))
  (let ((first (checked (car state) 32363)) (second (checked (cadr state) 31727)) (third (checked (caddr state) 31657)))
    (%record-set! source %source-type 0 first)
    (%record-set! source %source-type 1 second)
    (%record-set! source %source-type 2 third)))

;; Mixes a natural number into the state, seven bits at a time.
(define (%stir! source n)
  (define (mixed modulus) (%+ (%remainder (%xor (%draw! source) (%and n 127)) (%- modulus 1)) 1))
  (random-source-state-set! source (list (mixed 32363) (mixed 31727) (mixed 31657)))
  (when (%> n 0) (%stir! source (%shift n -7))))

(define (random-source-randomize! source) (%for (round 0 3) (%stir! source (%entropy))))

(define (random-source-pseudo-randomize! source i j)
  (random-source-state-set! source (random-source-state-ref (make-random-source)))
  (%stir! source (%natural i))
  (%stir! source (%natural j)))
