;;; Pairs and lists. Nothing here recurses on a list's length.

(define-inline (pair? x) (%pair? x))
(define-inline (null? x) (%eq? x '()))
(define-inline (cons a b) (%cons a b))
(define-inline (car pair) (%car pair))
(define-inline (cdr pair) (%cdr pair))
(define-inline (set-car! pair value) (begin (%uses cycles) (%set-car! pair value)))
(define-inline (set-cdr! pair value) (begin (%uses cycles) (%set-cdr! pair value)))

(define-inline (caar x) (%car (%car x)))
(define-inline (cadr x) (%car (%cdr x)))
(define-inline (cdar x) (%cdr (%car x)))
(define-inline (cddr x) (%cdr (%cdr x)))
(define-inline (caaar x) (%car (%car (%car x))))
(define-inline (caadr x) (%car (%car (%cdr x))))
(define-inline (cadar x) (%car (%cdr (%car x))))
(define-inline (caddr x) (%car (%cdr (%cdr x))))
(define-inline (cdaar x) (%cdr (%car (%car x))))
(define-inline (cdadr x) (%cdr (%car (%cdr x))))
(define-inline (cddar x) (%cdr (%cdr (%car x))))
(define-inline (cdddr x) (%cdr (%cdr (%cdr x))))
(define-inline (caaaar x) (%car (%car (%car (%car x)))))
(define-inline (caaadr x) (%car (%car (%car (%cdr x)))))
(define-inline (caadar x) (%car (%car (%cdr (%car x)))))
(define-inline (caaddr x) (%car (%car (%cdr (%cdr x)))))
(define-inline (cadaar x) (%car (%cdr (%car (%car x)))))
(define-inline (cadadr x) (%car (%cdr (%car (%cdr x)))))
(define-inline (caddar x) (%car (%cdr (%cdr (%car x)))))
(define-inline (cadddr x) (%car (%cdr (%cdr (%cdr x)))))
(define-inline (cdaaar x) (%cdr (%car (%car (%car x)))))
(define-inline (cdaadr x) (%cdr (%car (%car (%cdr x)))))
(define-inline (cdadar x) (%cdr (%car (%cdr (%car x)))))
(define-inline (cdaddr x) (%cdr (%car (%cdr (%cdr x)))))
(define-inline (cddaar x) (%cdr (%cdr (%car (%car x)))))
(define-inline (cddadr x) (%cdr (%cdr (%car (%cdr x)))))
(define-inline (cdddar x) (%cdr (%cdr (%cdr (%car x)))))
(define-inline (cddddr x) (%cdr (%cdr (%cdr (%cdr x)))))

(define list (%wrapper items items))

;; Walks the pairs of a proper list, with some variables that the body steps by calling `next`.
(define-syntax %walk
  (syntax-rules ()
    ((_ next ((pair items) binding ...) at-end body ...)
     (let next ((pair items) binding ...)
       (cond ((%pair? pair) body ...) ((null? pair) at-end) (else (%fail not-list pair)))))))

;; The length of a proper list, or #f.
(define (%length items)
  (let loop ((fast items) (slow items) (count 0))
    (if (%pair? fast)
        (let ((next (%cdr fast)))
          (if (%pair? next)
              (and (not (%eq? next slow)) (loop (%cdr next) (%cdr slow) (%+ count 2)))
              (and (null? next) (%+ count 1))))
        (and (null? fast) count))))

(define (list? x) (if (%length x) #t #f))

(define (length items)
  (%if-used cycles
            (or (%length items) (%fail not-list items))
            (let loop ((pair items) (count 0))
              (cond ((%pair? pair) (loop (%cdr pair) (%+ count 1)))
                    ((null? pair) count)
                    (else (%fail not-list items))))))

(define-inline make-list ((count) (%make-list count #f)) ((count fill) (%make-list count fill)))

(define (%make-list count fill)
  (when (%< count 0) (%fail out-of-range count))
  (do ((count count (%- count 1)) (items '() (%cons fill items))) ((%<= count 0) items)))

(define (reverse items)
  (%walk next ((pair items) (result '())) result (next (%cdr pair) (%cons (%car pair) result))))

;; Adds an element after the last pair of a list under construction, and yields the new last pair.
(define-syntax %extend!
  (syntax-rules () ((_ last element) (let ((pair (%cons element '()))) (%set-cdr! last pair) pair))))

(define (%append front back)
  (cond ((%pair? front)
         (let ((head (%cons (%car front) '())))
           (%walk next ((pair (%cdr front)) (last head))
                  (begin (%set-cdr! last back) head)
                  (next (%cdr pair) (%extend! last (%car pair))))))
        ((null? front) back)
        (else (%fail not-list front))))

(define-inline append
  (() '())
  ((items) items)
  ((front back) (%append front back))
  ((front more ... back) (%nest (%append front) (%append more) ... back))
  (lists
   (let ((lists (reverse lists)))
     (do ((pair (%cdr lists) (%cdr pair)) (result (%car lists) (%append (%car pair) result)))
         ((null? pair) result)))))

(define (list-copy items)
  (let ((head (%cons #f '())))
    (do ((pair items (%cdr pair)) (last head (%extend! last (%car pair))))
        ((not (%pair? pair)) (%set-cdr! last pair) (%cdr head)))))

(define (list-tail items index)
  (let loop ((pair items) (left index))
    (cond ((%eq? left 0) pair)
          ((and (%> left 0) (%pair? pair)) (loop (%cdr pair) (%- left 1)))
          (else (%fail out-of-range index)))))

(define (%list-pair items index)
  (let ((pair (list-tail items index))) (if (%pair? pair) pair (%fail out-of-range index))))

(define (list-ref items index) (%car (%list-pair items index)))
(define (list-set! items index value) (set-car! (%list-pair items index) value))

(define-syntax %member
  (syntax-rules ()
    ((_ same? x items) (%walk next ((pair items)) #f (if (same? x (%car pair)) pair (next (%cdr pair)))))))

(define-syntax %assoc
  (syntax-rules ()
    ((_ same? x items)
     (%walk next ((pair items)) #f (if (same? x (caar pair)) (%car pair) (next (%cdr pair)))))))

(define (memq x items) (%member %eq? x items))
(define (assq x items) (%assoc %eq? x items))

(define (%member-equal x items) (if (%compound? x) (%member equal? x items) (memq x items)))
(define (%assoc-equal x items) (if (%compound? x) (%assoc equal? x items) (assq x items)))
(define (%member-by x items same?) (%member same? x items))
(define (%assoc-by x items same?) (%assoc same? x items))
(define-inline member ((x items) (%member-equal x items)) ((x items same?) (%member-by x items same?)))
(define-inline assoc ((x items) (%assoc-equal x items)) ((x items same?) (%assoc-by x items same?)))

(define-inline map ((f items) (%map f items)) ((f items . more) (%map-many f (%cons items more))))
(define-inline for-each
  ((f items) (%for-each f items))
  ((f items . more) (%for-each-many f (%cons items more))))

;; A continuation may return into `map` twice, and must then find the earlier result unchanged.
(define (%map f items)
  (%if-used continuations
            (%walk next ((pair items) (results '()))
              (reverse results)
              (next (%cdr pair) (%cons (f (%car pair)) results)))
            (let ((head (%cons #f '())))
              (%walk next ((pair items) (last head))
                (%cdr head)
                (next (%cdr pair) (%extend! last (f (%car pair))))))))

(define (%for-each f items) (%walk next ((pair items)) (begin) (f (%car pair)) (next (%cdr pair))))

(define (%all-pairs? lists)
  (or (null? lists)
      (if (%pair? (%car lists))
          (%all-pairs? (%cdr lists))
          (and (not (null? (%car lists))) (%fail not-list (%car lists))))))

(define (%cars lists) (if (null? lists) '() (%cons (caar lists) (%cars (%cdr lists)))))
(define (%cdrs lists) (if (null? lists) '() (%cons (cdar lists) (%cdrs (%cdr lists)))))

(define (%map-many f lists)
  (do ((lists lists (%cdrs lists)) (results '() (%cons (%apply f (%cars lists)) results)))
      ((not (%all-pairs? lists)) (reverse results))))

(define (%for-each-many f lists)
  (do ((lists lists (%cdrs lists))) ((not (%all-pairs? lists))) (%apply f (%cars lists))))

(define (%fold f result items)
  (%walk next ((pair items) (result result)) result (next (%cdr pair) (f result (%car pair)))))

;; Whether a relation holds between each element and the next.
(define (%chain holds? first more)
  (or (null? more) (and (holds? first (%car more)) (%chain holds? (%car more) (%cdr more)))))
