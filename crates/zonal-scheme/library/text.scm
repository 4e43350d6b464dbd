;;; Symbols, characters, and what strings have beyond other sequences.

(define-inline (symbol? x) (%symbol? x))
(define-inline (symbol->string symbol) (%symbol->string symbol))
(define-inline (string->symbol text) (%string->symbol text))

(define (%symbol x) (if (%symbol? x) x (%fail not-symbol x)))
(define-inline symbol=? ((a b) (%eq? (%symbol a) (%symbol b))) ((a . more) (%chain symbol=? a more)))

(define-inline (char? x) (%char? x))
(define-inline (char->integer char) (%char->integer char))
(define-inline (integer->char code) (%integer->char code))

(define-syntax %chars (syntax-rules () ((_ holds? a b) (holds? (%char->integer a) (%char->integer b)))))
(define-syntax %strings (syntax-rules () ((_ holds? a b) (holds? (%compare-strings a b) 0))))

(define-inline char=? ((a b) (%chars %= a b)) ((a . more) (%chain char=? a more)))
(define-inline char<? ((a b) (%chars %< a b)) ((a . more) (%chain char<? a more)))
(define-inline char>? ((a b) (%chars %> a b)) ((a . more) (%chain char>? a more)))
(define-inline char<=? ((a b) (%chars %<= a b)) ((a . more) (%chain char<=? a more)))
(define-inline char>=? ((a b) (%chars %>= a b)) ((a . more) (%chain char>=? a more)))

(define-inline string=? ((a b) (%strings %= a b)) ((a . more) (%chain string=? a more)))
(define-inline string<? ((a b) (%strings %< a b)) ((a . more) (%chain string<? a more)))
(define-inline string>? ((a b) (%strings %> a b)) ((a . more) (%chain string>? a more)))
(define-inline string<=? ((a b) (%strings %<= a b)) ((a . more) (%chain string<=? a more)))
(define-inline string>=? ((a b) (%strings %>= a b)) ((a . more) (%chain string>=? a more)))

(define (char-ci=? . chars) (%apply char=? (%map char-foldcase chars)))
(define (char-ci<? . chars) (%apply char<? (%map char-foldcase chars)))
(define (char-ci>? . chars) (%apply char>? (%map char-foldcase chars)))
(define (char-ci<=? . chars) (%apply char<=? (%map char-foldcase chars)))
(define (char-ci>=? . chars) (%apply char>=? (%map char-foldcase chars)))

(define (string-ci=? . texts) (%apply string=? (%map string-foldcase texts)))
(define (string-ci<? . texts) (%apply string<? (%map string-foldcase texts)))
(define (string-ci>? . texts) (%apply string>? (%map string-foldcase texts)))
(define (string-ci<=? . texts) (%apply string<=? (%map string-foldcase texts)))
(define (string-ci>=? . texts) (%apply string>=? (%map string-foldcase texts)))

;; Answers for an ASCII character here, and asks the host about any other.
(define-syntax %by-code
  (syntax-rules ()
    ((_ property (code char) answer)
     (let ((code (%char->integer char)))
       (cond-expand (host (if (%< code 128) answer (%unicode 'property char))) (else answer))))))

(define-syntax %within? (syntax-rules () ((_ low code high) (and (%>= code low) (%<= code high)))))

(define (char-upper-case? char) (%by-code upper-case? (code char) (%within? 65 code 90)))
(define (char-lower-case? char) (%by-code lower-case? (code char) (%within? 97 code 122)))
(define (char-alphabetic? char)
  (%by-code alphabetic? (code char) (or (%within? 97 code 122) (%within? 65 code 90))))
(define (char-whitespace? char) (%by-code whitespace? (code char) (or (%= code 32) (%within? 9 code 13))))
(define (digit-value char) (%by-code digit-value (code char) (and (%within? 48 code 57) (%- code 48))))
(define-inline (char-numeric? char) (if (digit-value char) #t #f))

(define (char-upcase char)
  (%by-code upcase (code char) (if (%within? 97 code 122) (%integer->char (%- code 32)) char)))
(define (char-downcase char)
  (%by-code downcase (code char) (if (%within? 65 code 90) (%integer->char (%+ code 32)) char)))
(define (char-foldcase char) (%by-code foldcase (code char) (char-downcase char)))

(cond-expand
 (host
  (define (%string x) (%string-length x) x)
  (define (string-upcase text) (%unicode 'upcase (%string text)))
  (define (string-downcase text) (%unicode 'downcase (%string text)))
  (define (string-foldcase text) (%unicode 'foldcase (%string text)))

  (define (string->utf8 text . range)
    (define (trailing code count bytes lead)
      (if (%= count 0)
          (%cons (%+ lead code) bytes)
          (%cons (%+ 128 (%remainder code 64)) (trailing (%quotient code 64) (%- count 1) bytes lead))))
    (define (encode bytes char)
      (let ((code (%char->integer char)))
        (cond ((%< code #x80) (%cons code bytes))
              ((%< code #x800) (trailing code 1 bytes #xC0))
              ((%< code #x10000) (trailing code 2 bytes #xE0))
              (else (trailing code 3 bytes #xF0)))))
    (%list->bytevector (reverse (%fold encode '() (apply string->list text range)))))

  (define (utf8->string bytes . range)
    (%with-range (start end) range (%bytevector-length bytes)
      (let next ((index start) (chars '()))
        (define (decode code count least)
          (let loop ((index (%+ index 1)) (code code) (count count))
            (cond ((and (%= count 0) (%>= code least)) (next index (%cons (%integer->char code) chars)))
                  ((and (%> count 0) (%< index end) (%between %<= #x80 (%bytevector-ref bytes index) #xBF))
                   (loop (%+ index 1) (%+ (%* code 64) (%- (%bytevector-ref bytes index) #x80)) (%- count 1)))
                  (else (error "utf8->string: not UTF-8:" bytes)))))
        (if (%= index end)
            (%reversed->string chars)
            (let ((lead (%bytevector-ref bytes index)))
              (cond ((%< lead #x80) (decode lead 0 0))
                    ((%< lead #xE0) (decode (%- lead #xC0) 1 #x80))
                    ((%< lead #xF0) (decode (%- lead #xE0) 2 #x800))
                    (else (decode (%- lead #xF0) 3 #x10000)))))))))
 (else
  (define (string-upcase text) (string-map char-upcase text))
  (define (string-downcase text) (string-map char-downcase text))
  (define-inline (string-foldcase text) (string-downcase text))

  ;; A character above 255 is held as the codes of its UTF-8, which both directions leave as they are.
  (define (%trailing? text index end)
    (and (%< index end) (%between %<= #x80 (%char->integer (%string-ref text index)) #xBF)))

  (define (%encode-utf8 text start end)
    (let next ((index start) (whole start) (bytes '()))
      (if (%= index end)
          (%list->bytevector (reverse bytes))
          (let* ((code (%char->integer (%string-ref text index)))
                 (after (%+ index 1))
                 (last (%+ index (cond ((%< code #xE0) 1) ((%< code #xF0) 2) (else 3)))))
            (cond ((or (%< code #x80) (%< index whole)) (next after whole (%cons code bytes)))
                  ((and (%>= code #xC2) (do ((at after (%+ at 1))) ((not (%trailing? text at end)) (%> at last))))
                   (next after (%+ last 1) (%cons code bytes)))
                  (else
                   (next after whole (%cons* (%+ #x80 (%remainder code 64)) (%+ #xC0 (%quotient code 64)) bytes))))))))

  ;; `lacking` is how many more codes would make the latest ones spell UTF-8. One that would is left as two.
  (define (%decode-utf8 text)
    (let next ((index 0) (lacking 0) (chars '()))
      (if (%= index (%string-length text))
          (%reversed->string chars)
          (let ((lead (%char->integer (%string-ref text index))) (after (%+ index 1)))
            (if (and (or (%= lead #xC3) (and (%= lead #xC2) (not (%= lacking 1))))
                     (%trailing? text after (%string-length text)))
                (let ((code (%+ (%* (%- lead #xC2) 64) (%char->integer (%string-ref text after)))))
                  (next (%+ after 1)
                        (cond ((%< code #xC0) (max 0 (%- lacking 1))) ((%< code #xC2) 0) ((%< code #xE0) 1) ((%< code #xF0) 2) (else 3))
                        (%cons (%integer->char code) chars)))
                (next after 0 (%cons (%integer->char lead) chars)))))))

  (define (string->utf8 text . range)
    (%with-range (start end) range (%string-length text) (%encode-utf8 text start end)))
  (define (utf8->string bytes . range)
    (%with-range (start end) range (%bytevector-length bytes) (%decode-utf8 (%bytes->codes bytes start end))))))
