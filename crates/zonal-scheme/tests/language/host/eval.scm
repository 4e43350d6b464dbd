(import (scheme base) (scheme write) (scheme eval) (scheme repl) (only (scheme r5rs) null-environment))
(define (show x) (write x) (newline))
(define base (environment '(scheme base)))

(show (eval '(* 7 3) base))
(show ((eval '(lambda (f x) (f x x)) (null-environment 5)) + 10))
(show (eval '(p:car '(1/2 "b" #\c)) (environment '(prefix (scheme base) p:) '(only (scheme base) quote))))
(show (map (lambda (form) (eval form base)) '(1 "two" 'three (let loop ((n 3)) (if (= n 0) '() (cons n (loop (- n 1))))))))
(show (call-with-values (lambda () (eval '(values 1 2) base)) list))

;; The program's own variables and macros, in both directions.
(define counter 1)
(define-syntax twice (syntax-rules () ((_ form) (begin form form))))
(eval '(twice (set! counter (* counter 3))) (interaction-environment))
(eval '(define-syntax swap (syntax-rules () ((_ a b) (list b a)))) (interaction-environment))
(show (swap counter 'first))

;; Handlers and continuations reach through it.
(show (guard (e (#t (list 'caught e))) (eval '(raise 'inner) base)))
(show (guard (e (#t 'refused)) (eval '(if) base)))
(show (guard (e (#t 'unknown)) (eval 'counter base)))
(show (+ 1 (call/cc (lambda (k) ((eval '(lambda (k) (* 100 (k 1))) base) k)))))
