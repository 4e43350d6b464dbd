;;; Long arithmetic on vectors of digits: a table of factorials, and from it the Catalan numbers.

(import (scheme base) (scheme write))

;; A number is a vector of digits in base 100, least first, with no zeros at the top.
(define (trim digits)
  (do ((size (vector-length digits) (- size 1)))
      ((or (= size 1) (> (vector-ref digits (- size 1)) 0)) (vector-copy digits 0 size))))

(define (multiply digits small)
  (let* ((size (vector-length digits)) (result (make-vector (+ size 2) 0)))
    (do ((index 0 (+ index 1))
         (carry 0 (let ((value (+ carry (if (< index size) (* small (vector-ref digits index)) 0))))
                    (vector-set! result index (remainder value 100))
                    (quotient value 100))))
        ((= index (+ size 2)) (trim result)))))

(define (divide digits small)
  (let ((result (make-vector (vector-length digits) 0)))
    (do ((index (- (vector-length digits) 1) (- index 1))
         (rest 0 (let ((value (+ (* rest 100) (vector-ref digits index))))
                   (vector-set! result index (quotient value small))
                   (remainder value small))))
        ((< index 0) (trim result)))))

(define (digits->string digits)
  (let ((parts (map number->string (reverse (vector->list digits)))))
    (apply string-append
           (car parts)
           (map (lambda (part) (if (= (string-length part) 1) (string-append "0" part) part)) (cdr parts)))))

(define factorials (make-vector 131 (vector 1)))
(do ((n 1 (+ n 1))) ((= n (vector-length factorials)))
  (vector-set! factorials n (multiply (vector-ref factorials (- n 1)) n)))

;; (2n)! / (n! (n + 1)!)
(define (catalan n)
  (do ((k 1 (+ k 1)) (value (vector-ref factorials (* 2 n)) (divide (divide value k) (+ k 1))))
      ((> k n) value)))

(for-each (lambda (n) (for-each display (list n "! = " (digits->string (vector-ref factorials n)) "\n")))
          '(10 50 130))
(for-each (lambda (n) (for-each display (list "C(" n ") = " (digits->string (catalan n)) "\n"))) '(10 30 65))
