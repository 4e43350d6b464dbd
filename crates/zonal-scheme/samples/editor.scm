;;; The heart of a line editor, with undo, put through a session of seeded edits on a text that it makes up.

(import (scheme base) (scheme write))

(define seed 7)
(define (random limit) (set! seed (remainder (+ (* seed 5) 3) 6007)) (remainder seed limit))

(define vocabulary
  #("the" "a" "page" "slot" "heap" "holds" "frees" "every" "small" "object" "and" "collector" "marks" "of"
    "memory" "is"))

(define (random-word) (vector-ref vocabulary (random (vector-length vocabulary))))
(define (random-line)
  (do ((count (random 12) (- count 1)) (line (random-word) (string-append line " " (random-word))))
      ((= count 0) line)))

;; The lines above the cursor, nearest first, and the lines from the cursor on.
(define above '())
(define below '())
(define history '())

(define (first items count)
  (if (or (= count 0) (null? items)) '() (cons (car items) (first (cdr items) (- count 1)))))

(define (edit! new-below)
  (let ((old-above above) (old-below below))
    (set! history (cons (lambda () (set! above old-above) (set! below old-below)) (first history 4)))
    (set! below new-below)))

(define (undo!) (when (pair? history) ((car history)) (set! history (cdr history))))

(define (move! count)
  (cond ((and (> count 0) (pair? below))
         (set! above (cons (car below) above))
         (set! below (cdr below))
         (move! (- count 1)))
        ((and (< count 0) (pair? above))
         (set! below (cons (car above) below))
         (set! above (cdr above))
         (move! (+ count 1)))))

(define (search pattern line)
  (let loop ((start 0))
    (let ((end (+ start (string-length pattern))))
      (cond ((> end (string-length line)) #f)
            ((and (char=? (string-ref line start) (string-ref pattern 0))
                  (string=? pattern (substring line start end)))
             start)
            (else (loop (+ start 1)))))))

(define (substitute line old new)
  (let ((at (search old line)))
    (if at (string-append (substring line 0 at) new (string-copy line (+ at (string-length old)))) line)))

(define (random-edit!)
  (move! (- (random 41) 20))
  (let ((choice (if (< (length (first below 2)) 2) 0 (random 7))))
    (case choice
      ((0) (edit! (cons (random-line) below)))
      ((1) (edit! (cdr below)))
      ((2) (edit! (cons (string-append (car below) " " (cadr below)) (cddr below))))
      ((3) (let* ((line (car below)) (at (search " " line)))
             (when at (edit! (cons (substring line 0 at) (cons (string-copy line (+ at 1)) (cdr below)))))))
      ((4) (undo!))
      (else
       (let* ((old (random-word)) (new (random-word)))
         (edit! (cons (substitute (car below) old new) (cdr below))))))))

(do ((count 0 (+ count 1))) ((= count 400)) (edit! (cons (random-line) below)))
(move! 200)
(do ((count 0 (+ count 1))) ((= count 500)) (random-edit!))

(for-each (lambda (line) (display line) (newline)) (first below 6))
(move! -1000)
(do ((lines below (cdr lines)) (size 0 (+ size (string-length (car lines)))))
    ((null? lines) (for-each display (list (length below) " lines, " size " characters\n"))))
