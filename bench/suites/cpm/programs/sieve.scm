(define size 8192)

(define (sieve)
  (let ((flags (make-bytevector size 1)))
    (let scan ((i 2) (count 0))
      (cond ((>= i size) count)
            ((= (bytevector-u8-ref flags i) 0) (scan (+ i 1) count))
            (else
             (do ((k (+ i i) (+ k i))) ((>= k size))
               (bytevector-u8-set! flags k 0))
             (scan (+ i 1) (+ count 1)))))))

(display (do ((round 0 (+ round 1)) (total 0 (+ total (sieve)))) ((= round 5) total)))
