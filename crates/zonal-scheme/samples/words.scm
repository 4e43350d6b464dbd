;;; Counts the words of the file named on the command line, or of the console, and prints the commonest.

(import (scheme base) (scheme char) (scheme file) (scheme process-context) (scheme write))

(define-record-type node (make-node word count left right) node?
  (word node-word)
  (count node-count set-node-count!)
  (left node-left set-node-left!)
  (right node-right set-node-right!))

(define (insert tree word)
  (cond ((not tree) (make-node word 1 #f #f))
        ((string=? word (node-word tree)) (set-node-count! tree (+ (node-count tree) 1)) tree)
        ((string<? word (node-word tree)) (set-node-left! tree (insert (node-left tree) word)) tree)
        (else (set-node-right! tree (insert (node-right tree) word)) tree)))

(define (read-word port)
  (let loop ((letters '()))
    (let ((char (read-char port)))
      (cond ((and (char? char) (char-alphabetic? char)) (loop (cons (char-downcase char) letters)))
            ((pair? letters) (list->string (reverse letters)))
            ((char? char) (loop '()))
            (else #f)))))

(define (count-words port)
  (do ((word (read-word port) (read-word port)) (tree #f (insert tree word))) ((not word) tree)))

(define (nodes tree rest) (if tree (nodes (node-left tree) (cons tree (nodes (node-right tree) rest))) rest))

;; Adds a node to a ranking that keeps only so many.
(define (rank node ranking room)
  (cond ((= room 0) '())
        ((null? ranking) (list node))
        ((> (node-count node) (node-count (car ranking)))
         (cons node (rank (car ranking) (cdr ranking) (- room 1))))
        (else (cons (car ranking) (rank node (cdr ranking) (- room 1))))))

(define arguments (cdr (command-line)))
(define all
  (nodes (if (null? arguments)
             (count-words (current-input-port))
             (call-with-input-file (car arguments) count-words))
         '()))

(do ((rest all (cdr rest))
     (total 0 (+ total (node-count (car rest))))
     (ranking '() (rank (car rest) ranking 12)))
    ((null? rest)
     (for-each display (list total " words, " (length all) " different\n"))
     (for-each (lambda (node) (for-each display (list (node-count node) " " (node-word node) "\n")))
               ranking)))
