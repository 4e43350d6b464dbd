(import (scheme base) (scheme write))
(define (show x) (write x) (newline))

;; Coming back into one value stores all of them again.
(show (let ((again #f))
        (letrec ((left (car (list 'left))) (right (call/cc (lambda (k) (set! again k) 'right))))
          (if again
              (let ((k again)) (set! again #f) (set! left 'changed) (k 'second))
              (list left right)))))

;; A closure from the first time through sees what the second time stores.
(define (with-letrec*)
  (let ((first #f) (again #f))
    (letrec* ((a (call/cc (lambda (k) (set! again k) 1))) (b (* a 10)))
      (cond (first (first))
            (else (set! first (lambda () (list a b))) (again 2))))))
(define (with-define)
  (let ((first #f) (again #f))
    (define a (call/cc (lambda (k) (set! again k) 1)))
    (cond (first (first))
          (else (set! first (lambda () a)) (again 2)))))
(show (with-letrec*))
(show (with-define))
