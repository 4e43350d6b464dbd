;;; Data with few objects and very many paths.
(define (doubled n leaf) (if (= n 0) leaf (let ((half (doubled (- n 1) leaf))) (cons half half))))
(define (tripled n leaf) (if (= n 0) leaf (make-vector 3 (tripled (- n 1) leaf))))
(write (list (equal? (doubled 36 "a") (doubled 36 "a"))
             (equal? (cons (doubled 36 1) (doubled 36 1)) (cons (doubled 36 1) (doubled 36 2)))
             (equal? (tripled 22 1) (tripled 22 1))
             (length (member (tripled 18 1) (list (tripled 18 2) (tripled 18 1))))))
