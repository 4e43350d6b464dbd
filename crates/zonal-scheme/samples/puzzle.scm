;;; Solves the sliding puzzle of eight tiles, by searching breadth first from both ends until the searches meet.

(import (scheme base) (scheme write))

(define-record-type state (make-state board parent side) state?
  (board state-board)
  (parent state-parent)
  (side state-side))

(define seen (make-vector 211 '()))
(define states 0)

(define (bucket board)
  (do ((index 0 (+ index 1))
       (hash 0 (remainder (+ (* hash 31) (char->integer (string-ref board index))) 211)))
      ((= index 9) hash)))

(define (lookup board)
  (let loop ((chain (vector-ref seen (bucket board))))
    (and (pair? chain) (if (string=? board (state-board (car chain))) (car chain) (loop (cdr chain))))))

(define (remember! board parent side)
  (let ((state (make-state board parent side)) (index (bucket board)))
    (vector-set! seen index (cons state (vector-ref seen index)))
    (set! states (+ states 1))
    state))

(define neighbours #((1 3) (0 2 4) (1 5) (0 4 6) (1 3 5 7) (2 4 8) (3 7) (4 6 8) (5 7)))

(define (moves board)
  (let ((gap (do ((index 0 (+ index 1))) ((char=? (string-ref board index) #\.) index))))
    (map (lambda (from)
           (let ((next (string-copy board)))
             (string-set! next gap (string-ref board from))
             (string-set! next from #\.)
             next))
         (vector-ref neighbours gap))))

(define (path state) (if state (cons (state-board state) (path (state-parent state))) '()))

(define (solve start goal)
  (let search ((frontier (list (remember! start #f 'start) (remember! goal #f 'goal))) (next '()))
    (if (null? frontier)
        (search (reverse next) '())
        (let ((state (car frontier)))
          (let try ((boards (moves (state-board state))) (next next))
            (cond ((null? boards) (search (cdr frontier) next))
                  ((lookup (car boards))
                   => (lambda (known)
                        (cond ((eq? (state-side known) (state-side state)) (try (cdr boards) next))
                              ((eq? (state-side state) 'start) (append (reverse (path state)) (path known)))
                              (else (append (reverse (path known)) (path state))))))
                  (else
                   (try (cdr boards) (cons (remember! (car boards) state (state-side state)) next)))))))))

(define solution (solve "21643875." "12345678."))

(for-each display (list (- (length solution) 1) " moves, after looking at " states " boards\n"))
(do ((row 0 (+ row 3))) ((= row 9))
  (for-each (lambda (board) (display " ") (display (substring board row (+ row 3)))) solution)
  (newline))
