;;; Building, cutting, comparing and hashing short strings.
(define table (make-vector 1021 '()))
(define (hash-of text)
  (do ((i 0 (+ i 1)) (h 0 (modulo (+ (* h 31) (char->integer (string-ref text i))) 1021)))
      ((= i (string-length text)) h)))
(define (count! word)
  (let* ((index (hash-of word)) (entry (assoc word (vector-ref table index))))
    (if entry
        (set-cdr! entry (+ (cdr entry) 1))
        (vector-set! table index (cons (cons word 1) (vector-ref table index))))))
(define (for-each-word receive line)
  (let loop ((i 0) (start 0))
    (cond ((= i (string-length line)) (receive (substring line start i)))
          ((char=? (string-ref line i) #\space) (receive (substring line start i)) (loop (+ i 1) (+ i 1)))
          (else (loop (+ i 1) start)))))
(do ((n 0 (+ n 1))) ((= n 100000))
  (let ((number (number->string (modulo (* n 7919) 3001))))
    (for-each-word count!
                   (string-append "item"
                                  number
                                  " of "
                                  (list->string (reverse (string->list number)))
                                  " things"))))
(display (list (apply + (map length (vector->list table))) (assoc "of" (vector-ref table (hash-of "of")))))
