(import (scheme base) (scheme write))

(define (show . items) (write items) (newline))
(define-syntax fails? (syntax-rules () ((_ expression) (guard (e (#t #t)) expression #f))))

(define (make-counter) (let ((count 0)) (lambda () (set! count (+ count 1)) count)))
(define a (make-counter))
(define b (make-counter))
(a) (a) (b)
(show (a) (b))

;; Each turn of a loop binds its variables afresh.
(define thunks (do ((i 0 (+ i 1)) (all '() (cons (lambda () (set! i (* i 10)) i) all))) ((= i 3) all)))
(show (map (lambda (thunk) (thunk)) thunks))

(define (account balance)
  (define (deposit amount) (set! balance (+ balance amount)) balance)
  (define (withdraw amount) (deposit (- amount)))
  (lambda (message amount) (if (eq? message 'deposit) (deposit amount) (withdraw amount))))
(define savings (account 100))
(savings 'deposit 50)
(show (savings 'withdraw 30))

(define (lifted x y)
  (define (inner n) (if (= n 0) x (+ y (other (- n 1)))))
  (define (other n) (let ((later (lambda () (inner n)))) (set! x (+ x 1)) (apply later '())))
  (list (inner 3) (map other '(0))))
(show (car (lifted 1 10)))

(define (mixed)
  (define (first) (second))
  (define value 5)
  (define (second) value)
  (first))
(show (mixed) (fails? (letrec* ((early (lambda () (car late))) (x (early)) (late '(1))) x)))

(define (swap-args a b n) (if (= n 0) (list a b) (swap-args b a (- n 1))))
(define (rotate a b c n) (if (= n 0) (list a b c) (spin b c a (- n 1) 'extra)))
(define (spin a b c n extra) (rotate a b c n))
(show (swap-args 1 2 3) (rotate 1 2 3 4))

(show (let outer ((i 0) (all '()))
        (if (= i 3)
            all
            (let inner ((j 0) (all all))
              (if (= j i) (outer (+ i 1) all) (inner (+ j 1) (cons (list i j) all)))))))
(show (+ 1 (let loop ((i 0)) (if (< i 5) (loop (+ i 1)) i))))
(show (let ((x 1)) (let ((y x)) (set! x 2) (list x y))))
(show (((lambda (f) ((lambda (x) (f (lambda (n) ((x x) n)))) (lambda (x) (f (lambda (n) ((x x) n))))))
        (lambda (self) (lambda (n) (if (= n 0) 1 (* n (self (- n 1)))))))
       7))

;; Tail calls take no space, in any position.
(define (count-down n)
  (cond ((= n 0) 'done)
        ((= (remainder n 5) 0) (apply count-down (list (- n 1))))
        ((= (remainder n 5) 1) (and #t (or #f (when #t (count-down (- n 1))))))
        ((= (remainder n 5) 2) (call-with-values (lambda () (- n 1)) count-down))
        (else (case n ((-1) #f) (else (let* ((f count-down)) (f (- n 1))))))))
(show (count-down 30000))
(define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
(show (depth 2000) (apply + 1 2 '(3 4)) (apply apply list 1 '((2 3))) (length (apply list (make-list 500 0))))
(show (fails? ((lambda (x) x))) (fails? (apply car '(1 2))) (fails? (apply + 1)) (fails? ((car '(5)))))
