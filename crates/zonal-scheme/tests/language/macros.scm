(import (scheme base) (scheme write))

(define (show . items) (write items) (newline))

(define-syntax swap! (syntax-rules () ((_ a b) (let ((tmp a)) (set! a b) (set! b tmp)))))
(define tmp 1)
(define other 2)
(swap! tmp other)
(show tmp other)

(define-syntax my-or (syntax-rules () ((_) #f) ((_ e) e) ((_ e r ...) (let ((t e)) (if t t (my-or r ...))))))
(show (let ((t 5) (if list) (let 'shadowed)) (my-or #f t)))
(show (let ((=> #f)) (cond (#t => 'ok))) (let ((else #f)) (cond (else 1) (#t 2))))
(show (let ((x 'outer)) (let-syntax ((m (syntax-rules () ((m) x)))) (let ((x 'inner)) (m)))))
(show (letrec-syntax ((count (syntax-rules () ((_) 0) ((_ x . r) (+ 1 (count . r)))))) (count a b c)))

(define-syntax flatten (syntax-rules () ((_ (a b ...) ...) '((a ...) (b ... ...) (b ... a) ...))))
(show (flatten (1 2 3) (4) (5 6)))
(define-syntax product (syntax-rules () ((_ (x ...) (y ...)) '((x y ...) ...))))
(show (product (1 2 3) (a b)))
(define-syntax ends (syntax-rules () ((_ first middle ... last . tail) '(last (middle ...) first tail))))
(show (ends 1 2 3 4) (ends 1 2 . 3))
(define-syntax from-vector (syntax-rules () ((_ #(a b ...) _) '(a #(b ... a)))))
(show (from-vector #(1 2 3) ignored))
(define-syntax kind
  (syntax-rules (to) ((_ 1) 'one) ((_ "s") 'string) ((_ #\c) 'char) ((_ to) 'keyword) ((_ x) 'other)))
(show (kind 1) (kind "s") (kind #\c) (kind to) (let ((to 0)) (kind to)))

(define-syntax define-lister
  (syntax-rules ()
    ((_ name) (define-syntax name (syntax-rules () ((_ x (... ...)) (list 'name x (... ...))))))))
(define-lister tagged)
(define-syntax colons (syntax-rules ::: () ((_ x :::) '((x ...) :::))))
(show (tagged 1 2) (colons a b))

(define-syntax define-counter
  (syntax-rules ()
    ((_ name start) (begin (define count start) (define (name) (set! count (+ count 1)) count)))))
(define (counters)
  (define-counter up 0)
  (define-counter down 100)
  (define count 'mine)
  (up) (down)
  (list (up) count))
(show (counters))

(define-syntax twice (syntax-rules () ((_) 'first)))
(show (twice))
(define-syntax twice (syntax-rules () ((_) 'second)))
(show (twice))

(define-syntax while (syntax-rules () ((_ test body ...) (let loop () (when test body ... (loop))))))
(show (let ((loop 0)) (while (< loop 5) (set! loop (+ loop 1))) loop))
