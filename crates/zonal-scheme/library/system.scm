;;; The program's surroundings.

(define (features) (list-copy (%features)))

(define-inline (file-exists? name) (%file-exists? name))
(define-inline (delete-file name) (%delete-file name))

;; The strings that a primitive gives for 0, 1 and so on.
(define-syntax %strings-of
  (syntax-rules ()
    ((_ nth) (let loop ((index 0) (texts '()))
               (let ((text (nth index))) (if text (loop (%+ index 1) (%cons text texts)) (reverse texts)))))))

(define (command-line) (%strings-of %argument))

(define (%quit status) (%exit (cond ((%integer? status) status) (status 0) (else 1))))
(define (%unwind-and-quit status) (%if-used winding (%rewind '()) #f) (%quit status))
(define-inline emergency-exit (() (%exit 0)) ((status) (%quit status)))
(define-inline exit (() (%unwind-and-quit 0)) ((status) (%unwind-and-quit status)))

(define (get-environment-variable name)
  (%string-length name)
  (let ((entry (assoc name (get-environment-variables)))) (and entry (%cdr entry))))

(cond-expand
 (cpm
  (define (get-environment-variables) '())
  (define-missing "CP/M has no clock" current-second current-jiffy jiffies-per-second))
 (else
  (define (get-environment-variables)
    (%map (lambda (text)
            (do ((index 1 (%+ index 1)))
                ((%eq? (%string-ref text index) #\=)
                 (%cons (substring text 0 index) (string-copy text (%+ index 1))))))
          (%strings-of %environment)))

  (define (jiffies-per-second) (cond-expand (host 1000000) (else 10)))
  (define (current-jiffy) (%clock (jiffies-per-second)))

  ;; The procedure for a registered Rust function.
  (define (%foreign-procedure index) (lambda arguments (%foreign index arguments)))

  (cond-expand
   (host (define (current-second) (%clock 0)))
   (else (define-missing "a single float cannot hold the time" current-second)))

  (define-missing "only cpm has it"
    bdos bytevector-address io-port-ref io-port-set! key-ready? memory-ref memory-set! read-key)))

(cond-expand
 (host)
 (else
  (define-missing "only the host has `eval`"
    environment eval interaction-environment null-environment scheme-report-environment)
  (define-missing "only the host has `eval`, so use `include`" load)))
