;;; Making and calling closures: a function in continuation-passing style, and a pipeline of counters.
(define (tak x y z k)
  (if (not (< y x))
      (k z)
      (tak (- x 1)
           y
           z
           (lambda (a) (tak (- y 1) z x (lambda (b) (tak (- z 1) x y (lambda (c) (tak a b c k)))))))))
(define (counter) (let ((total 0)) (lambda (step) (set! total (+ total step)) step)))
(define (compose f g) (lambda (x) (f (g x))))
(define pipeline (do ((n 0 (+ n 1)) (f (counter) (compose (counter) f))) ((= n 20) f)))
(display (do ((n 0 (+ n 1)) (sum 0 (+ sum (pipeline n))))
             ((= n 100000) (+ sum (tak 24 16 8 (lambda (x) x))))))
