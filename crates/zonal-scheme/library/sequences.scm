;;; Strings, vectors and bytevectors. Each algorithm is a macro, written once and given a kind's primitives.

(define (%check-range start end size)
  (unless (exact-integer? end) (%fail not-integer end))
  (unless (exact-integer? start) (%fail not-integer start))
  (when (or (%> end size) (%< end 0)) (%fail out-of-range end))
  (when (or (%> start end) (%< start 0)) (%fail out-of-range start)))

(define (%range-start range) (if (null? range) 0 (%car range)))

(define (%range-end range size)
  (let ((end (%dispatch range (() size) ((start) size) ((start end) end))))
    (%check-range (%range-start range) end size)
    end))

;; Binds the checked bounds that a list of optional arguments gives.
(define-syntax %with-range
  (syntax-rules ()
    ((_ (start end) range size body ...)
     (let* ((end (%range-end range size)) (start (%range-start range))) body ...))))

(define-syntax %copy-into!
  (syntax-rules ()
    ((_ size to at from range)
     (%with-range (start end) range (size from)
       (%check-range at at (%- (size to) (%- end start)))
       (%copy! to at from start end)))))

(define-syntax %slice
  (syntax-rules ()
    ((_ (make fill) from start end)
     (let ((result (make (%- end start) fill))) (%copy! result 0 from start end) result))))

(define-syntax %concatenate
  (syntax-rules ()
    ((_ (make fill) size parts)
     (let ((result (make (do ((pair parts (%cdr pair)) (sum 0 (%+ sum (size (%car pair)))))
                             ((null? pair) sum))
                         fill)))
       (do ((pair parts (%cdr pair)) (at 0 (%+ at (size (%car pair))))) ((null? pair) result)
         (%copy! result at (%car pair) 0 (size (%car pair))))))))

(define-syntax %from-list
  (syntax-rules ()
    ((_ (make fill) store! items)
     (let ((result (make (length items) fill)))
       (do ((pair items (%cdr pair)) (index 0 (%+ index 1))) ((null? pair) result)
         (store! result index (%car pair)))))))

(define-syntax %to-list
  (syntax-rules ()
    ((_ ref from start end)
     (do ((index (%- end 1) (%- index 1)) (items '() (%cons (ref from index) items)))
         ((%< index start) items)))))

;; A new sequence of what an expression gives for each index.
(define-syntax %tabulate
  (syntax-rules ()
    ((_ (make fill) store! (index start end) element)
     (let ((result (make (%- end start) fill)))
       (%for (index start end) (store! result (%- index start) element))
       result))))

;;; Strings.

(define-inline (string? x) (%string? x))
(define-inline (string-length text) (%string-length text))
(define-inline (string-ref text index) (%string-ref text index))
(define-inline (string-set! text index char) (%string-set! text index char))
(define-inline make-string ((size) (%make-string size #\space)) ((size char) (%make-string size char)))

(define (%string-slice text start end) (%slice (%make-string #\null) text start end))
(define (%whole-string text) (%string-slice text 0 (%string-length text)))

(define (substring text start end)
  (%check-range start end (%string-length text))
  (%string-slice text start end))
(define-inline string-copy
  ((text) (%whole-string text))
  ((text . range) (%with-range (start end) range (%string-length text) (%string-slice text start end))))
(define (string-copy! to at from . range) (%copy-into! %string-length to at from range))
(define (string-append . texts) (%concatenate (%make-string #\null) %string-length texts))
(define (string-fill! text char . range)
  (%with-range (start end) range (%string-length text)
    (%for (index start end) (%string-set! text index char))))

(define (list->string chars) (%from-list (%make-string #\null) %string-set! chars))
(define (string . chars) (list->string chars))
(define (%whole-string->list text) (%to-list %string-ref text 0 (%string-length text)))
(define-inline string->list
  ((text) (%whole-string->list text))
  ((text . range)
   (%with-range (start end) range (%string-length text) (%to-list %string-ref text start end))))

(define (%reversed->string chars)
  (let ((text (%make-string (length chars) #\null)))
    (do ((pair chars (%cdr pair)) (index (%- (%string-length text) 1) (%- index 1))) ((null? pair) text)
      (%string-set! text index (%car pair)))))

(define (%string-map f text)
  (%if-used continuations
            (list->string (%map f (string->list text)))
            (%tabulate (%make-string #\null)
                       %string-set!
                       (index 0 (%string-length text))
                       (f (%string-ref text index)))))
(define (%string-for-each f text) (%for (index 0 (%string-length text)) (f (%string-ref text index))))

(define-inline string-map
  ((f text) (%string-map f text))
  ((f text . more) (list->string (%map-many f (%map %whole-string->list (%cons text more))))))
(define-inline string-for-each
  ((f text) (%string-for-each f text))
  ((f text . more) (%for-each-many f (%map %whole-string->list (%cons text more)))))

;;; Vectors.

(define-inline (vector? x) (%vector? x))
(define-inline (vector-length vector) (%vector-length vector))
(define-inline (vector-ref vector index) (%vector-ref vector index))
(define-inline (vector-set! vector index value) (begin (%uses cycles) (%vector-set! vector index value)))
(define-inline make-vector ((size) (%make-vector size #f)) ((size fill) (%make-vector size fill)))

(define (vector-copy vector . range)
  (%with-range (start end) range (%vector-length vector) (%slice (%make-vector #f) vector start end)))
(define (vector-copy! to at from . range) (%uses cycles) (%copy-into! %vector-length to at from range))
(define (vector-append . vectors) (%concatenate (%make-vector #f) %vector-length vectors))
(define (vector-fill! vector value . range)
  (%with-range (start end) range (%vector-length vector)
    (%for (index start end) (vector-set! vector index value))))

(define (list->vector items) (%from-list (%make-vector #f) %vector-set! items))
(define (%vector2 a b) (let ((vector (%make-vector 2 a))) (%vector-set! vector 1 b) vector))
(define (%vector3 a b c)
  (let ((vector (%make-vector 3 a))) (%vector-set! vector 1 b) (%vector-set! vector 2 c) vector))
(define-inline vector
  ((a b) (%vector2 a b))
  ((a b c) (%vector3 a b c))
  ((x ...) (list->vector (list x ...)))
  (items (list->vector items)))
(define (%whole-vector->list vector) (%to-list %vector-ref vector 0 (%vector-length vector)))
(define-inline vector->list
  ((vector) (%whole-vector->list vector))
  ((vector . range)
   (%with-range (start end) range (%vector-length vector) (%to-list %vector-ref vector start end))))

(define (vector->string vector . range)
  (%with-range (start end) range (%vector-length vector)
    (%tabulate (%make-string #\null) %string-set! (index start end) (%vector-ref vector index))))
(define (string->vector text . range)
  (%with-range (start end) range (%string-length text)
    (%tabulate (%make-vector #f) %vector-set! (index start end) (%string-ref text index))))

(define (%vector-map f vector)
  (%if-used continuations
            (list->vector (%map f (vector->list vector)))
            (%tabulate (%make-vector #f)
                       %vector-set!
                       (index 0 (%vector-length vector))
                       (f (%vector-ref vector index)))))
(define (%vector-for-each f vector) (%for (index 0 (%vector-length vector)) (f (%vector-ref vector index))))

(define-inline vector-map
  ((f vector) (%vector-map f vector))
  ((f vector . more) (list->vector (%map-many f (%map %whole-vector->list (%cons vector more))))))
(define-inline vector-for-each
  ((f vector) (%vector-for-each f vector))
  ((f vector . more) (%for-each-many f (%map %whole-vector->list (%cons vector more)))))

;;; Bytevectors.

(define-inline (bytevector? x) (%bytevector? x))
(define-inline (bytevector-length bytes) (%bytevector-length bytes))
(define-inline (bytevector-u8-ref bytes index) (%bytevector-ref bytes index))
(define-inline (bytevector-u8-set! bytes index byte) (%bytevector-set! bytes index byte))
(define-inline make-bytevector ((size) (%make-bytevector size 0)) ((size byte) (%make-bytevector size byte)))

(define (bytevector-copy bytes . range)
  (%with-range (start end) range (%bytevector-length bytes) (%slice (%make-bytevector 0) bytes start end)))
(define (bytevector-copy! to at from . range) (%copy-into! %bytevector-length to at from range))
(define (bytevector-append . parts) (%concatenate (%make-bytevector 0) %bytevector-length parts))

(define (%list->bytevector items) (%from-list (%make-bytevector 0) %bytevector-set! items))
(define (bytevector . items) (%list->bytevector items))

;; Between bytes and the string whose character codes they are.
(define (%codes->bytes text start end)
  (%tabulate (%make-bytevector 0)
             %bytevector-set!
             (index start end)
             (%char->integer (%string-ref text index))))
(define (%bytes->codes bytes start end)
  (%tabulate (%make-string #\null)
             %string-set!
             (index start end)
             (%integer->char (%bytevector-ref bytes index))))
