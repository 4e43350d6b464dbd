;;; Holds 9,000 live pairs while it makes and drops 50,000 more.

(define (numbers count)
  (do ((n count (- n 1)) (result '() (cons (remainder n 4) result))) ((= n 0) result)))

(define (sum items)
  (do ((rest items (cdr rest)) (total 0 (+ total (car rest)))) ((null? rest) total)))

(define kept (numbers 9000))

(do ((round 0 (+ round 1))) ((= round 500))
  (numbers 100))

(display (sum kept))
