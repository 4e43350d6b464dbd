;;; Floats in local variables.
(define (escape cx cy)
  (let loop ((x 0.0) (y 0.0) (count 0))
    (let ((xx (* x x)) (yy (* y y)))
      (if (or (= count 100) (> (+ xx yy) 4.0))
          count
          (loop (+ (- xx yy) cx) (+ (* 2.0 x y) cy) (+ count 1))))))
(display (do ((row 0 (+ row 1))
              (sum 0 (do ((column 0 (+ column 1))
                          (sum sum (+ sum (escape (- (* column 0.0075) 2.0) (- (* row 0.005) 1.0)))))
                         ((= column 400) sum))))
             ((= row 400) sum)))
