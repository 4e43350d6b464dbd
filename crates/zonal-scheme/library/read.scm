;;; The reader that programs call.

(define-inline read (() (read (%input))) ((port) (%read (%checked port 0))))

;; What `%read-item` yields for a closing bracket and for a dot. No datum is `eq?` to these strings.
(define %closer ")")
(define %dot ".")

;; Stands for a labelled datum until that has been read whole. The field says whether anything points at it.
(define %placeholder-type "placeholder")

;; The labels of the datum being read, as an association list.
(define %read-labels '())
;; The ports on which `#!fold-case` is in force.
(define %folding-ports '())

(define (%read port)
  (%uses cycles)
  (let ((item (%read-item port)))
    (set! %read-labels '())
    (if (eof-object? item) item (%datum item))))

(define (%datum item) (if (or (eof-object? item) (%eq? item %closer) (%eq? item %dot)) (%bad-datum item) item))
(define (%read-datum port) (%datum (%read-item port)))
(define (%bad-datum what) (set! %read-labels '()) (%fail bad-datum what))

(define (%required-char port) (let ((char (%next-char port))) (if (eof-object? char) (%bad-datum char) char)))
(define (%skip? char port) (and (%eq? (%peek-char port) char) (%next-char port)))

(define (%read-item port)
  (define (abbreviation keyword) (list keyword (%read-datum port)))
  (let ((char (%next-char port)))
    (case char
      ((#\( #\[) (%read-list port))
      ((#\) #\]) %closer)
      ((#\') (abbreviation 'quote))
      ((#\`) (abbreviation 'quasiquote))
      ((#\,) (abbreviation (if (%skip? #\@ port) 'unquote-splicing 'unquote)))
      ((#\") (%read-quoted char port))
      ((#\|) (%string->symbol (%read-quoted char port)))
      ((#\;) (%read-line port) (%read-item port))
      ((#\#) (%read-hash port))
      (else
       (cond ((eof-object? char) char)
             ((char-whitespace? char) (%read-item port))
             (else (let ((token (%read-token char port)))
                     (cond ((and (%eq? char #\.) (%= (%string-length token) 1)) %dot)
                           ((and (or (%< (%digit char) 10) (memq char '(#\+ #\- #\.))) (string->number token)))
                           (else (%string->symbol (if (memq port %folding-ports) (string-foldcase token) token)))))))))))

(define (%read-token first port)
  (let loop ((chars (list first)))
    (let ((char (%peek-char port)))
      (if (or (eof-object? char) (%delimiter? char)) (%reversed->string chars) (loop (%cons (%next-char port) chars))))))

(define (%read-list port)
  (let ((head (%cons #f '())))
    (let loop ((last head))
      (let ((item (%read-item port)))
        (cond ((%eq? item %closer) (%cdr head))
              ((and (%eq? item %dot) (not (%eq? last head)))
               (%set-cdr! last (%read-datum port))
               (if (%eq? (%read-item port) %closer) (%cdr head) (%bad-datum item)))
              (else (loop (%extend! last (%datum item)))))))))

(define (%read-elements port) (let ((items (%read-list port))) (if (list? items) items (%bad-datum %dot))))

;; The car of the entry whose cdr is the same as x, or #f.
(define (%key-of x entries)
  (and (%pair? entries) (if (equal? x (cdar entries)) (caar entries) (%key-of x (%cdr entries)))))

(define (%hex-char text start)
  (if (%eq? (%integer-end text start 16) (%string-length text))
      (%integer->char (%parse-integer text start (%string-length text) 16))
      (%bad-datum text)))

(define (%read-quoted mark port)
  (define (skip-blanks) (when (or (%skip? #\space port) (%skip? #\tab port)) (skip-blanks)))
  (define (hex chars)
    (let ((char (%required-char port))) (if (%eq? char #\;) (%hex-char (%reversed->string chars) 0) (hex (%cons char chars)))))
  (let loop ((chars '()))
    (let ((char (%required-char port)))
      (cond ((%eq? char mark) (%reversed->string chars))
            ((not (%eq? char #\\)) (loop (%cons char chars)))
            (else
             (let ((char (%required-char port)))
               (case char
                 ((#\" #\\ #\|) (loop (%cons char chars)))
                 ((#\x #\X) (loop (%cons (hex '()) chars)))
                 ((#\space #\tab #\return #\newline)
                  (unless (%eq? char #\newline)
                    (skip-blanks)
                    (%skip? #\return port)
                    (unless (%skip? #\newline port) (%bad-datum #\\)))
                  (skip-blanks)
                  (loop chars))
                 (else (loop (%cons (or (%key-of char %string-escapes) (%bad-datum char)) chars))))))))))

(define (%read-character port)
  (let* ((char (%required-char port)) (token (if (%delimiter? char) "" (%read-token char port))))
    (cond ((%< (%string-length token) 2) char)
          ((%key-of (string-foldcase token) %character-names))
          ((%eq? char #\x) (%hex-char token 1))
          (else (%bad-datum token)))))

(define (%skip-comment port)
  (let ((char (%required-char port)))
    (unless (and (%eq? char #\|) (%skip? #\# port))
      (when (and (%eq? char #\#) (%skip? #\| port)) (%skip-comment port))
      (%skip-comment port))))

(define (%read-hash port)
  (cond ((%skip? #\( port) (list->vector (%read-elements port)))
        ((%skip? #\\ port) (%read-character port))
        ((%skip? #\| port) (%skip-comment port) (%read-item port))
        ((%skip? #\; port) (%read-datum port) (%read-item port))
        ((%between %<= 48 (%peek-code port) 57) (%read-label 0 port))
        (else
         (let ((token (string-foldcase (%read-token #\# port))))
           (case (%key-of token '((t . "#t") (f . "#f") (t . "#true") (f . "#false") (u8 . "#u8")
                                  (fold . "#!fold-case") (keep . "#!no-fold-case")))
             ((t) #t)
             ((f) #f)
             ((u8) (if (%skip? #\( port) (%list->bytevector (%read-elements port)) (%bad-datum token)))
             ((fold) (unless (memq port %folding-ports) (set! %folding-ports (%cons port %folding-ports))) (%read-item port))
             ((keep) (let ((pair (memq port %folding-ports))) (when pair (%set-car! pair #f))) (%read-item port))
             (else (or (string->number token) (%bad-datum token))))))))

(define (%read-label number port)
  (let ((char (%required-char port)))
    (cond ((%< (%digit char) 10) (%read-label (%+ (%* number 10) (%digit char)) port))
          ((%eq? char #\=)
           (let* ((placeholder (%record %placeholder-type #f)) (entry (%cons number placeholder)))
             (set! %read-labels (%cons entry %read-labels))
             (let ((datum (%read-datum port)))
               (when (%eq? datum placeholder) (%bad-datum number))
               (%set-cdr! entry datum)
               (when (%record-ref placeholder %placeholder-type 0) (%forget-visits!) (%patch! datum placeholder datum) (%forget-visits!))
               datum)))
          ((and (%eq? char #\#) (assq number %read-labels))
           => (lambda (entry)
                (when (%record-type (%cdr entry)) (%record-set! (%cdr entry) %placeholder-type 0 #t))
                (%cdr entry)))
          (else (%bad-datum number)))))

(define (%patch! x placeholder datum)
  (define (patched element) (cond ((%eq? element placeholder) datum) (else (%patch! element placeholder datum) element)))
  (when (and (or (%pair? x) (%vector? x)) (not (%visit! x #t)))
    (cond ((%vector? x) (%for (index 0 (%vector-length x)) (%vector-set! x index (patched (%vector-ref x index)))))
          (else (%set-car! x (patched (%car x)))
                (if (%eq? (%cdr x) placeholder) (%set-cdr! x datum) (%patch! (%cdr x) placeholder datum))))))
