(import (scheme base) (scheme write))

(define (show . items) (write items) (newline))

(define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
(show (depth 1000000) (apply + (make-list 100000 1)))
(define long (make-list 300000 '(a)))
(show (equal? long (list-copy long)) (length (map car (append long long))))
(define nested (do ((n 0 (+ n 1)) (x '() (list x))) ((= n 10000) x)))
(show (string-length (let ((out (open-output-string))) (write nested out) (get-output-string out))))
