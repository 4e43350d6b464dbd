;;; Allocation and collection, beside a large tree that stays alive.
(define (make depth) (if (= depth 0) (cons '() '()) (cons (make (- depth 1)) (make (- depth 1)))))
(define (count tree) (if (null? (car tree)) 1 (+ 1 (count (car tree)) (count (cdr tree)))))
(define kept (make 18))
(display (do ((round 0 (+ round 1)) (sum 0 (+ sum (count (make 14))))) ((= round 200) (+ sum (count kept)))))
