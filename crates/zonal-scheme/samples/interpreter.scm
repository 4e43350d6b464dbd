;;; A small Lisp, which turns each expression into a closure, running a lazy sieve of primes and a merge sort.

(import (scheme base) (scheme cxr) (scheme write))

(define globals
  (list (cons '+ +) (cons '- -) (cons '* *) (cons '= =) (cons '< <) (cons 'remainder remainder)
        (cons 'cons cons) (cons 'car car) (cons 'cdr cdr) (cons 'null? null?)
        (cons 'print (lambda (x) (write x) (newline)))))

(define (global name)
  (or (assq name globals) (begin (set! globals (cons (cons name #f) globals)) (car globals))))

;; An environment is a list of values, in the order of the list of names that the expression was analysed with.
(define (analyse e names)
  (define (inner e) (analyse e names))
  (cond ((symbol? e)
         (let ((tail (memq e names)))
           (if tail
               (let ((index (- (length names) (length tail)))) (lambda (env) (list-ref env index)))
               (let ((cell (global e))) (lambda (env) (cdr cell))))))
        ((not (pair? e)) (lambda (env) e))
        (else
         (case (car e)
           ((quote) (lambda (env) (cadr e)))
           ((if) (let ((test (inner (cadr e))) (yes (inner (caddr e))) (no (inner (cadddr e))))
                   (lambda (env) (if (test env) (yes env) (no env)))))
           ((lambda) (let ((body (analyse (caddr e) (append (cadr e) names))))
                       (lambda (env) (lambda arguments (body (append arguments env))))))
           ((let) (inner `((lambda ,(map car (cadr e)) ,(caddr e)) ,@(map cadr (cadr e)))))
           ((lazy-cons) (inner `(cons ,(cadr e) (lambda () ,(caddr e)))))
           ((define) (let ((cell (global (caadr e))) (value (inner `(lambda ,(cdadr e) ,(caddr e)))))
                       (lambda (env) (set-cdr! cell (value env)))))
           (else (let ((operator (inner (car e))) (operands (map inner (cdr e))))
                   (lambda (env) (apply (operator env) (map (lambda (operand) (operand env)) operands)))))))))

(for-each
 (lambda (e) ((analyse e '()) '()))
 '((define (rest s) ((cdr s)))
   (define (from n) (lazy-cons n (from (+ n 1))))
   (define (strike p s)
    (if (= (remainder (car s) p) 0) (strike p (rest s)) (lazy-cons (car s) (strike p (rest s)))))
   (define (sieve s) (lazy-cons (car s) (sieve (strike (car s) (rest s)))))
   (define (take n s) (if (= n 0) '() (cons (car s) (take (- n 1) (rest s)))))
   (print (take 25 (sieve (from 2))))

   (define (noise seed) (lazy-cons seed (noise (remainder (+ (* seed 21) 7) 1000))))
   (define (alternate l) (if (null? l) l (cons (car l) (if (null? (cdr l)) '() (alternate (cdr (cdr l)))))))
   (define (merge a b)
     (if (null? a) b
      (if (null? b) a
       (if (< (car b) (car a)) (cons (car b) (merge a (cdr b))) (cons (car a) (merge (cdr a) b))))))
   (define (sort l)
    (if (null? l) l (if (null? (cdr l)) l (merge (sort (alternate l)) (sort (alternate (cdr l)))))))
   (let ((numbers (take 40 (noise 1)))) (print (sort numbers)))))
