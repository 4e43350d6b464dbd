;;; Lists, closures and the collector.

(define (make-counter)
  (let ((count 0)) (lambda () (set! count (+ count 1)) count)))

(define (keep wanted? items)
  (cond ((null? items) '())
        ((wanted? (car items)) (cons (car items) (keep wanted? (cdr items))))
        (else (keep wanted? (cdr items)))))

(define (primes numbers)
  (if (null? numbers)
      '()
      (let ((prime (car numbers)))
        (cons prime (primes (keep (lambda (n) (> (remainder n prime) 0)) (cdr numbers)))))))

(define next (make-counter))
(define numbers (cdr (map (lambda (_) (next)) (make-list 60 0))))

(do ((round 0 (+ round 1))) ((= round 50)) (primes numbers))
(display (list 'primes (primes numbers)))
(newline)
