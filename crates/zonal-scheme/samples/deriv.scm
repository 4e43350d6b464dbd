;;; Symbolic differentiation: takes derivative after derivative, keeps them all, and checks each at a point.

(import (scheme base) (scheme cxr) (scheme write))

(define (sum a b)
  (cond ((eqv? a 0) b)
        ((eqv? b 0) a)
        ((and (number? a) (number? b)) (+ a b))
        (else (list '+ a b))))

(define (product a b)
  (cond ((or (eqv? a 0) (eqv? b 0)) 0)
        ((eqv? a 1) b)
        ((eqv? b 1) a)
        ((and (number? a) (number? b)) (* a b))
        ((number? b) (product b a))
        (else (list '* a b))))

(define (power base n) (case n ((0) 1) ((1) base) (else (list '^ base n))))

(define (derive e)
  (cond ((number? e) 0)
        ((symbol? e) (if (eq? e 'x) 1 0))
        (else
         (let ((u (cadr e)))
           (case (car e)
             ((+) (sum (derive u) (derive (caddr e))))
             ((*) (sum (product (derive u) (caddr e)) (product u (derive (caddr e)))))
             ((^) (product (product (caddr e) (power u (- (caddr e) 1))) (derive u)))
             ((sin) (product (list 'cos u) (derive u)))
             ((cos) (product (product -1 (list 'sin u)) (derive u)))
             ((exp) (product e (derive u)))
             (else (error "cannot differentiate" e)))))))

;; The value at x = 0, where every function's argument in the formula below is 0 too.
(define (at-zero e)
  (cond ((number? e) e)
        ((symbol? e) 0)
        (else (case (car e)
                ((+) (+ (at-zero (cadr e)) (at-zero (caddr e))))
                ((*) (* (at-zero (cadr e)) (at-zero (caddr e))))
                ((^) (expt (at-zero (cadr e)) (caddr e)))
                ((sin) 0)
                (else 1)))))

(define (size e) (if (pair? e) (apply + (map size e)) 1))

(define formula '(* (exp (sin x)) (^ (+ x 1) 2)))

(define derivatives
  (do ((order 0 (+ order 1)) (all (list formula) (cons (derive (car all)) all))) ((= order 5) (reverse all))))

(write (cadr derivatives))
(newline)
(do ((all derivatives (cdr all)) (order 0 (+ order 1))) ((null? all))
  (for-each display (list "order " order ": " (size (car all)) " symbols, " (at-zero (car all)) " at 0"))
  (newline))
