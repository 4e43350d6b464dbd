(import (scheme base) (scheme write))

(define (show . items) (write items) (newline))

(define (walker tree)
  (define return #f)
  (define (resume)
    (let walk ((tree tree))
      (cond ((pair? tree) (walk (car tree)) (walk (cdr tree)))
            ((not (null? tree)) (call/cc (lambda (k) (set! resume (lambda () (k #f))) (return tree))))))
    (return 'done))
  (lambda () (call/cc (lambda (k) (set! return k) (resume)))))
(let ((next (walker '((a b) (c (d)) e))))
  (do ((leaf (next) (next)) (all '() (cons leaf all))) ((eq? leaf 'done) (show all))))

;; A variable that is assigned keeps its latest value when its frame comes back.
(show (let ((count 0) (again #f))
        (call/cc (lambda (k) (set! again k)))
        (set! count (+ count 1))
        (if (< count 5) (again #f) count)))

(show (let ((path '()) (back #f))
        (define (add step) (set! path (cons step path)))
        (dynamic-wind (lambda () (add 'connect))
                      (lambda () (add (call/cc (lambda (k) (set! back k) 'talk1))))
                      (lambda () (add 'disconnect)))
        (if (< (length path) 4) (back 'talk2) (reverse path))))

(show (let ((back #f) (results '()))
        (let ((result (map (lambda (x) (call/cc (lambda (k) (when (= x 2) (set! back k)) x))) '(1 2 3))))
          (set! results (cons result results))
          (if (< (length results) 3) (back (* 10 (length results))) results))))

;; A deep continuation, entered twice.
(show (let ((back #f) (sums '()))
        (define (deep n) (if (= n 0) (call/cc (lambda (k) (set! back k) 0)) (+ 1 (deep (- n 1)))))
        (let ((sum (deep 1000))) (set! sums (cons sum sums)))
        (if (< (length sums) 3) (back (length sums)) sums)))

(define p (make-parameter 'outside))
(show (let ((back #f) (seen '()))
        (parameterize ((p 'inside)) (call/cc (lambda (k) (set! back k))) (set! seen (cons (p) seen)))
        (set! seen (cons (p) seen))
        (if (< (length seen) 4) (back #f) seen)))

;; A guard with no matching clause raises again where the first raise was.
(show (with-exception-handler (lambda (c) 10)
                              (lambda () (guard (e ((string? e) 0)) (+ 1 (raise-continuable 'x))))))
(show (let loop ((n 0)) (if (= n 5000) n (call/cc (lambda (k) (loop (+ n 1)))))))
