(define size 8)
(define columns (make-vector size 0))

(define (safe? row column)
  (let check ((earlier 0))
    (or (>= earlier row)
        (let ((other (vector-ref columns earlier)) (distance (- row earlier)))
          (and (not (= other column))
               (not (= (+ other distance) column))
               (not (= (- other distance) column))
               (check (+ earlier 1)))))))

(define (place row)
  (if (= row size)
      1
      (let try ((column 0) (count 0))
        (cond ((>= column size) count)
              ((safe? row column)
               (vector-set! columns row column)
               (try (+ column 1) (+ count (place (+ row 1)))))
              (else (try (+ column 1) count))))))

(display (place 0))
