;;; Data with few objects and very many paths.
(define (doubled n leaf) (if (= n 0) leaf (let ((half (doubled (- n 1) leaf))) (cons half half))))
(define (tripled n leaf) (if (= n 0) leaf (make-vector 3 (tripled (- n 1) leaf))))
(write (list (equal? (doubled 60 "a") (doubled 60 "a"))
             (equal? (cons (doubled 60 1) (doubled 60 1)) (cons (doubled 60 1) (doubled 60 2)))
             (equal? (tripled 50 1) (tripled 50 1))
             (length (member (tripled 30 1) (list (tripled 30 2) (tripled 30 1))))))
