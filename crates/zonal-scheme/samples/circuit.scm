;;; Simulates a ripple-carry adder gate by gate, with wires as objects that call back when their signal changes.

(import (scheme base) (scheme write))

;; The agenda is a list of (time . actions), soonest first.
(define now 0)
(define agenda '())
(define events 0)

(define (after delay action)
  (let ((time (+ now delay)))
    (set! agenda
          (let insert ((slots agenda))
            (cond ((or (null? slots) (< time (caar slots))) (cons (list time action) slots))
                  ((= time (caar slots)) (set-cdr! (car slots) (cons action (cdar slots))) slots)
                  (else (cons (car slots) (insert (cdr slots)))))))))

(define (settle!)
  (when (pair? agenda)
    (let ((slot (car agenda)))
      (set! agenda (cdr agenda))
      (set! now (car slot))
      (for-each (lambda (action) (set! events (+ events 1)) (action)) (reverse (cdr slot)))
      (settle!))))

(define (make-wire)
  (let ((signal #f) (watchers '()))
    (lambda (message value)
      (case message
        ((get) signal)
        ((set)
         (unless (eq? value signal) (set! signal value) (for-each (lambda (watcher) (watcher)) watchers)))
        (else (set! watchers (cons value watchers)))))))

(define (nand a b)
  (let ((out (make-wire)))
    (define (update)
      (let ((value (not (and (a 'get #f) (b 'get #f))))) (after 2 (lambda () (out 'set value)))))
    (a 'watch update)
    (b 'watch update)
    (update)
    out))

;; The sum, and the carry inverted.
(define (half-adder a b)
  (let* ((both (nand a b)) (left (nand a both)) (right (nand b both))) (values (nand left right) both)))

(define (adder as bs carry)
  (if (null? as)
      (list carry)
      (let*-values (((partial first) (half-adder (car as) (car bs)))
                    ((sum second) (half-adder partial carry)))
        (cons sum (adder (cdr as) (cdr bs) (nand first second))))))

(define width 24)
(define (make-bus) (map (lambda (ignored) (make-wire)) (make-list width #f)))
(define as (make-bus))
(define bs (make-bus))
(define sums (adder as bs (make-wire)))

(define (drive! bus bits)
  (for-each (lambda (wire bit) (wire 'set (char=? bit #\1))) bus (reverse (string->list bits))))

(define (add a b)
  (let ((start now))
    (drive! as a)
    (drive! bs b)
    (settle!)
    (display (list->string (reverse (map (lambda (wire) (if (wire 'get #f) #\1 #\0)) sums))))
    (for-each display (list " after " (- now start) " ticks\n"))))

(settle!)
(add "000000000000000000101010" "000000000000000000010111")
(add "101010101010101010101010" "011001100110011001100110")
(add (make-string width #\1) (make-string width #\0))
(add (make-string width #\1) "000000000000000000000001")
(for-each display (list events " events\n"))
