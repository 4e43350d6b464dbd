;;; The printer.

(define-inline display
  ((x) (%if-string x (%put-text x (%output)) (%display x (%output))))
  ((x port) (%if-string x (%put-text x (%sink port 1)) (%display x (%sink port 1)))))
(define-inline write ((x) (%write x (%output))) ((x port) (%write x (%sink port 1))))
(define-inline write-shared ((x) (%write-shared x (%output))) ((x port) (%write-shared x (%sink port 1))))
(define-inline write-simple ((x) (%write-simple x (%output))) ((x port) (%write-simple x (%sink port 1))))

(define (%display x sink) (%print x sink #f (%if-used cycles (%labels x #f) #f)))
(define (%write x sink) (%uses escapes) (%print x sink #t (%if-used cycles (%labels x #f) #f)))
(define (%write-shared x sink) (%uses escapes) (%uses cycles) (%print x sink #t (%labels x #t)))
(define (%write-simple x sink) (%uses escapes) (%print x sink #t #f))

;; #f if nothing needs a label, or else (next-number . table). An entry gets its number when it is first printed.
(define (%labels x shared?)
  (let ((table (%find-labels x shared?))) (and (not (null? table)) (%cons 0 table))))

(define-syntax %label-entry
  (syntax-rules () ((_ x labels) (%if-used cycles (and labels (%entry (%cdr labels) x)) #f))))

;; Prints an object's label, if it has one, and says whether that is all there is to print.
(define (%print-label x sink labels)
  (let ((entry (%label-entry x labels)))
    (and entry
         (let ((known? (%integer? (%cdr entry))))
           (unless known? (%set-cdr! entry (%car labels)) (%set-car! labels (%+ (%car labels) 1)))
           (%put-char #\# sink)
           (%put-integer (%cdr entry) sink)
           (%put-char (if known? #\# #\=) sink)
           known?))))

(define (%put-integer n sink)
  (when (%< n 0) (%put-char #\- sink))
  (let digits ((rest (if (%< n 0) n (%- 0 n))))
    (when (%< rest -9) (digits (%quotient rest 10)))
    (%put-code sink (%- 48 (%remainder rest 10)))))

(define-syntax %if-escaping
  (syntax-rules ()
    ((_ escape? escaped plain) (if (%if-used escapes escape? #f) (%if-used escapes escaped #f) plain))))

(define (%print x sink escape? labels)
  (cond ((cond-expand (wide (exact-integer? x)) (else (%integer? x))) (%put-integer x sink))
        ((%string? x) (%if-escaping escape? (%put-quoted x #\" sink) (%put-text x sink)))
        ((%symbol? x)
         (%if-escaping escape? (%write-symbol (%symbol->string x) sink) (%put-text (%symbol->string x) sink)))
        ((%char? x) (%if-escaping escape? (%write-char x sink) (%put-char x sink)))
        ((or (%pair? x) (%vector? x) (%bytevector? x))
         (unless (%if-used cycles (and labels (not (%bytevector? x)) (%print-label x sink labels)) #f)
           (if (%pair? x) (%print-list x sink escape? labels) (%print-vector x sink escape? labels))
           (%put-char #\) sink)))
        ((cond-expand (host (number? x)) (wide (%float? x)) (else #f))
         (cond-expand (host (%put-text (%number->text x 10) sink)) (wide (%put-text (%float->string x) sink))))
        ((%eq? x #t) (%put-text "#t" sink))
        ((%eq? x #f) (%put-text "#f" sink))
        ((null? x) (%put-text "()" sink))
        (else (%put-text "#<" sink)
              (%put-text (cond ((%record-type x))
                               ((%procedure? x) "procedure")
                               ((eof-object? x) "eof")
                               (else "unspecified"))
                         sink)
              (%put-char #\> sink))))

(define (%print-list pair sink escape? labels)
  (%put-char #\( sink)
  (let loop ((pair pair))
    (%print (%car pair) sink escape? labels)
    (let ((rest (%cdr pair)))
      (cond ((null? rest))
            ((and (%pair? rest) (not (%label-entry rest labels))) (%put-char #\space sink) (loop rest))
            (else (%put-text " . " sink) (%print rest sink escape? labels))))))

(define (%print-vector x sink escape? labels)
  (%put-text (if (%vector? x) "#(" "#u8(") sink)
  (%for (index 0 (if (%vector? x) (%vector-length x) (%bytevector-length x)))
    (when (%> index 0) (%put-char #\space sink))
    (%print (if (%vector? x) (%vector-ref x index) (%bytevector-ref x index)) sink escape? labels)))

;;; Escapes, which `read` shares.

(define %character-names
  '((#\space . "space") (#\newline . "newline") (#\tab . "tab") (#\return . "return") (#\null . "null")
    (#\alarm . "alarm") (#\backspace . "backspace") (#\delete . "delete") (#\escape . "escape")))

(define %string-escapes
  '((#\newline . #\n) (#\tab . #\t) (#\return . #\r) (#\alarm . #\a) (#\backspace . #\b)))

(define (%control? char)
  (let ((code (%char->integer char)))
    (or (%< code 32) (cond-expand (host (%within? 127 code 159)) (else (%= code 127))))))

(define (%put-hex char sink)
  (%put-char #\x sink)
  (%put-text (%integer->string (%char->integer char) 16) sink))

(define (%write-char char sink)
  (%put-text "#\\" sink)
  (cond ((assq char %character-names) => (lambda (entry) (%put-text (%cdr entry) sink)))
        ((or (%control? char) (cond-expand (host (char-whitespace? char)) (else (char>? char #\delete))))
         (%put-hex char sink))
        (else (%put-char char sink))))

(define (%put-quoted text mark sink)
  (%put-char mark sink)
  (%for (index 0 (%string-length text))
    (let ((char (%string-ref text index)))
      (cond ((or (%eq? char mark) (%eq? char #\\)) (%put-char #\\ sink) (%put-char char sink))
            ((%control? char)
             (%put-char #\\ sink)
             (let ((entry (assq char %string-escapes)))
               (cond (entry (%put-char (%cdr entry) sink)) (else (%put-hex char sink) (%put-char #\; sink)))))
            (else (%put-char char sink)))))
  (%put-char mark sink))

(define (%delimiter? char)
  (or (char-whitespace? char) (case char ((#\( #\) #\[ #\] #\" #\; #\|) #t) (else #f))))

;; Whether a name would read back as something else: as a number, a dot, or more than one datum.
(define (%needs-bars? name)
  (let* ((start (%skip-sign name 0))
         (first (%char-at name (if (%eq? (%char-at name start) #\.) (%+ start 1) start))))
    (or (if first (%< (%digit first) 10) (%= start 0))
        (%eq? (%char-at name 0) #\#)
        ;; +i, and whatever is shaped like +inf.0.
        (and (%> start 0) first (if (%char-at name 2) (%eq? (%char-at name 4) #\.) (%= (%digit first) 18)))
        (let loop ((index 0))
          (let ((char (%char-at name index)))
            (and char (or (%delimiter? char) (%control? char) (memq char '(#\\ #\' #\` #\,)) (loop (%+ index 1)))))))))

(define (%write-symbol name sink) (if (%needs-bars? name) (%put-quoted name #\| sink) (%put-text name sink)))

;; What a REPL shows for an expression's values.
(define (%print-results results)
  (for-each (lambda (x) (unless (%eq? x (begin)) (%write x 1) (%put 1 10))) (%values->list results)))
