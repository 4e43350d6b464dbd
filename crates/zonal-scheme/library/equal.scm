;;; Booleans, equivalence, and finding the cycles that `write` must not go round.
;;;
;;; A program has no cycles unless it uses a mutator, `read` or a datum label, each of which sets the flag `cycles`.

(define-inline (not x) (if x #f #t))
(define (boolean? x) (or (%eq? x #t) (%eq? x #f)))
(define (%boolean x) (if (boolean? x) x (%fail not-boolean x)))
(define-inline boolean=? ((a b) (%eq? (%boolean a) (%boolean b))) ((a . more) (%chain boolean=? a more)))

(define-inline (eq? a b) (%eq? a b))

;;; A table from objects to entries (object . value). It starts as the empty list.

(cond-expand
 (host
  ;; It becomes (count . buckets).
  (define (%bucket buckets object) (%remainder (%hash object) (%vector-length buckets)))
  (define (%entry table object)
    (and (%pair? table) (assq object (%vector-ref (%cdr table) (%bucket (%cdr table) object)))))
  (define (%file-entry! buckets entry)
    (let ((bucket (%bucket buckets (%car entry))))
      (%vector-set! buckets bucket (%cons entry (%vector-ref buckets bucket)))))
  (define (%add-entry table object value)
    (let* ((table (if (null? table) (%cons 0 (%make-vector 1 '())) table)) (count (%+ (%car table) 1)))
      (when (%> count (%* 2 (%vector-length (%cdr table))))
        (let ((buckets (%make-vector (%+ (%* 2 count) 1) '())))
          (vector-for-each (lambda (bucket) (for-each (lambda (entry) (%file-entry! buckets entry)) bucket))
                           (%cdr table))
          (%set-cdr! table buckets)))
      (%set-car! table count)
      (%file-entry! (%cdr table) (%cons object value))
      table)))
 (else
  (define (%entry table object) (assq object table))
  (define (%add-entry table object value) (%cons (%cons object value) table))))

;; A table of the pairs and vectors that are met again while they are being walked or, if shared?, ever again.
;; An object keeps its scratch bit while it is being walked, and for good once it is in the table.
(define (%find-labels root shared?)
  (define (leave x count table)
    (cond ((or shared? (%= count 0)) table)
          (else (unless (%entry table x) (%visit! x #f))
                (leave (and (%pair? x) (%cdr x)) (%- count 1) table))))
  (define (walk first table)
    (let along ((x first) (count 0) (table table))
      (cond ((not (or (%pair? x) (%vector? x))) (leave first count table))
            ((%visit! x #t) (leave first count (if (%entry table x) table (%add-entry table x '()))))
            ((%pair? x) (along (%cdr x) (%+ count 1) (walk (%car x) table)))
            (else (do ((index 0 (%+ index 1)) (table table (walk (%vector-ref x index) table)))
                      ((%= index (%vector-length x)) (leave first (%+ count 1) table)))))))
  (cond ((cond-expand (cpm (not (or (%pair? root) (%vector? root))))
                      (else (and (not shared?) (%small-tree root 5000 40))))
         '())
        (else (%forget-visits!) (let ((table (walk root '()))) (%forget-visits!) table))))

;; The fuel left after walking all of x, or #f. Most data is so small that this proves it has no cycle.
(define (%small-tree x fuel depth)
  (cond ((not (or (%pair? x) (%vector? x))) fuel)
        ((or (%<= fuel 0) (%= depth 0)) #f)
        ((%pair? x)
         (let ((fuel (%small-tree (%car x) (%- fuel 1) (%- depth 1))))
           (and fuel (%small-tree (%cdr x) fuel depth))))
        (else (do ((index 0 (%+ index 1))
                   (fuel fuel (%small-tree (%vector-ref x index) (%- fuel 1) (%- depth 1))))
                  ((or (not fuel) (%= index (%vector-length x))) fuel)))))

;;; `equal?` spends one unit of fuel on each pair of containers. Whenever that runs out, it notes that the two in hand
;;; are alike, and gets more; if it knew that already, it skips them. A difference anywhere ends the whole comparison,
;;; so a wrong note does no harm. Each note joins two classes of objects, which bounds the work on shared or cyclic
;;; data, while a tree pays for few notes.

(define-inline (%compound? x)
  (let ((value x)) (or (%pair? value) (%string? value) (%vector? value) (%bytevector? value) (%boxed? value))))

;; A table from objects to others of their class. It is empty between comparisons, unless one ran out of memory.
(define %alike '())

(define (equal? a b)
  (set! %alike '())
  (let ((fuel (%compare a b (cond-expand (host 2000) (else 200)) 0)))
    (set! %alike '())
    (if fuel #t #f)))

;; The object that stands for all of x's class.
(define (%class x)
  (let ((entry (%entry %alike x)))
    (if entry (let ((root (%class (%cdr entry)))) (%set-cdr! entry root) root) x)))

(define (%note-alike a b)
  (let ((a (%class a)) (b (%class b)))
    (and (not (%eq? a b)) (begin (set! %alike (%add-entry %alike a b)) 63))))

;; The fuel with which to compare the elements of two containers, or #f to skip them. Far down, every two are noted,
;; since going round a cycle there takes stack.
(define-syntax %descend
  (syntax-rules ()
    ((_ a b fuel depth)
     (if (and (%> fuel 0) (%< depth (cond-expand (host 10000) (else 40)))) (%- fuel 1) (%note-alike a b)))))

(define-syntax %deeper (syntax-rules () ((_ depth) (%if-used cycles (%+ depth 1) 0))))

;; The fuel that is left, or #f for a difference.
(define (%compare a b fuel depth)
  (cond ((%eq? a b) fuel)
        ((%pair? a)
         (and (%pair? b)
              (let ((fuel (%descend a b fuel depth)))
                (if fuel
                    (let ((fuel (if (%eq? (%car a) (%car b)) fuel (%compare (%car a) (%car b) fuel (%deeper depth)))))
                      (and fuel (%compare (%cdr a) (%cdr b) fuel depth)))
                    0))))
        ((%string? a) (and (%string? b) (string=? a b) fuel))
        ((%vector? a)
         (and (%vector? b)
              (%= (%vector-length a) (%vector-length b))
              (let ((fuel (%descend a b fuel depth)))
                (if fuel
                    (do ((index 0 (%+ index 1))
                         (fuel fuel (%compare (%vector-ref a index) (%vector-ref b index) fuel (%deeper depth))))
                        ((or (not fuel) (%= index (%vector-length a))) fuel))
                    0))))
        ((%bytevector? a)
         (and (%bytevector? b)
              (%= (%bytevector-length a) (%bytevector-length b))
              (let loop ((index 0))
                (if (%= index (%bytevector-length a))
                    fuel
                    (and (%= (%bytevector-ref a index) (%bytevector-ref b index)) (loop (%+ index 1)))))))
        (else (and (%boxed? a) (eqv? a b) fuel))))
