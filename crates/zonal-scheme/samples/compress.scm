;;; Compresses a song with Lempel, Ziv and Welch's method, expands it again, and compares.

(import (scheme base) (scheme write))

(define (verse n)
  (define (bottles n)
    (string-append (if (= n 0) "no" (number->string n)) " green bottle" (if (= n 1) "" "s")))
  (string-append (bottles n)
                 " hanging on the wall, and if one green bottle should accidentally fall, there'll be "
                 (bottles (- n 1)) " hanging on the wall.\n"))

(define (for-each-char receive) (do ((n 30 (- n 1))) ((= n 0)) (string-for-each receive (verse n))))

;; A node of the dictionary is (code . branches), and a branch is (char . node).
(define (compress)
  (let ((roots (make-vector 128 #f)) (next 128) (node #f) (codes '()))
    (do ((code 0 (+ code 1))) ((= code 128)) (vector-set! roots code (list code)))
    (for-each-char
     (lambda (char)
       (cond ((and node (assv char (cdr node))) => (lambda (branch) (set! node (cdr branch))))
             (else (when node
                     (set! codes (cons (car node) codes))
                     (set-cdr! node (cons (list char next) (cdr node)))
                     (set! next (+ next 1)))
                   (set! node (vector-ref roots (char->integer char)))))))
    (list->vector (reverse (cons (car node) codes)))))

;; Returns a procedure that gives one character a call. An entry is a list of characters, last first.
(define (expander codes)
  (let ((table (make-vector (vector-length codes) #f)) (index 0) (previous #f) (pending '()))
    (define (entry code) (if (< code 128) (list (integer->char code)) (vector-ref table (- code 128))))
    (lambda ()
      (when (null? pending)
        (let ((code (vector-ref codes index)))
          (when previous
            (vector-set! table (- index 1) (cons (car (reverse (or (entry code) previous))) previous)))
          (set! previous (entry code))
          (set! pending (reverse previous))
          (set! index (+ index 1))))
      (let ((char (car pending))) (set! pending (cdr pending)) char))))

(define codes (compress))
(define next-char (expander codes))
(define size 0)

(for-each-char (lambda (char)
                 (set! size (+ size 1))
                 (unless (char=? char (next-char)) (error "differs at" size))))
(display (verse 1))
(for-each display (list size " characters became " (vector-length codes) " codes, and came back the same\n"))
