;;; Writes six files at once, the first over several of CP/M's extents, and reads them back at once.

(define names '("a.txt" "b.txt" "c" "d.1" "eeeeeeee.eee" "f.txt"))
(define lines 1000)

(define (line number) (list number "a line of some length" (make-vector 3 'x)))

(let ((ports (map open-output-file names)))
  (do ((number 0 (+ number 1))) ((= number lines))
    (for-each (lambda (port) (write (line number) port) (newline port))
              (if (< number 20) ports (list (car ports)))))
  (for-each close-port ports))

(define (count-lines ports count)
  (let ((data (map read ports)))
    (cond ((eof-object? (car data)) count)
          ((member (line count) data) (count-lines ports (+ count 1)))
          (else (error "wrong line" data)))))

(display (count-lines (map open-input-file names) 0))
(newline)
(display (count-lines (map open-input-file (cdr names)) 0))
(newline)
(for-each delete-file names)
(display (map file-exists? names))
(newline)
