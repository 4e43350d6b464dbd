;;; Fills the disk, catches the error, and makes room again.

(define line (make-string 126 #\x))
(define port (open-output-file "filler.txt"))

(define-syntax attempt
  (syntax-rules ()
    ((_ form) (begin (display (guard (e ((file-error? e) 'full)) form 'done)) (newline)))))

(attempt (do () (#f) (display line port) (newline port)))
(attempt (close-port port))
(attempt (delete-file "filler.txt"))
(attempt (call-with-output-file "small.txt" (lambda (port) (display line port))))
(attempt (delete-file "small.txt"))
