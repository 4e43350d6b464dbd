;;; The derived forms.

(define-syntax let
  (syntax-rules ()
    ((_ ((name value) ...) body more ...) ((lambda (name ...) body more ...) value ...))
    ((_ tag ((name value) ...) body more ...)
     (((lambda () (define (tag name ...) body more ...) tag)) value ...))))

(define-syntax let*
  (syntax-rules ()
    ((_ () body more ...) (let () body more ...))
    ((_ (binding ... last) body more ...) (%nest (let (binding)) ... (let (last) body more ...)))))

(define-syntax letrec*
  (syntax-rules ()
    ((_ ((name value) ...) body more ...) (let () (define name value) ... (let () body more ...)))))

(define-syntax letrec
  (syntax-rules ()
    ((_ ((name value) ...) body more ...) (%letrec (define name value) ... (let () body more ...)))))

(define-syntax and
  (syntax-rules ()
    ((_) #t)
    ((_ test) test)
    ((_ test other) (if test other #f))
    ((_ test ... last) (%nest (and test) ... last))))

(define-syntax when (syntax-rules () ((_ test body more ...) (if test (begin body more ...)))))

(define-syntax unless (syntax-rules () ((_ test body more ...) (if test (begin) (begin body more ...)))))

(define-syntax cond
  (syntax-rules () ((_) (begin)) ((_ clause ... last) (%nest (%clause clause) ... (%clause last)))))

;; A clause, and what to do if it does not apply, unless it is the last.
(define-syntax %clause
  (syntax-rules (else =>)
    ((_ (else body more ...)) (begin body more ...))
    ((_ (else . body) (_ clause . others))
     (syntax-error "`else` must be the last clause, but is followed by" clause))
    ((_ (test => receiver) . otherwise) (let ((value test)) (if value (receiver value) . otherwise)))
    ((_ (test) . otherwise) (or test . otherwise))
    ((_ (test body ...) . otherwise) (if test (begin body ...) . otherwise))
    ((_ clause . otherwise) (syntax-error "expected (test expression ...), found" clause))))

(define-syntax case
  (syntax-rules ()
    ((_ key) (begin key (begin)))
    ((_ key clause ... last) (let ((value key)) (%nest (%case value clause) ... (%case value last))))))

(define-syntax %case
  (syntax-rules (else =>)
    ((_ key (else => receiver)) (receiver key))
    ((_ key (else body more ...)) (begin body more ...))
    ((_ key (else . body) (_ _ clause . others))
     (syntax-error "`else` must be the last clause, but is followed by" clause))
    ((_ key ((datum ...) => receiver) . otherwise) (%case key ((datum ...) (receiver key)) . otherwise))
    ((_ key ((datum ...) body more ...) . otherwise)
     (if (or (%if-boxed datum (eqv? key 'datum) (%eq? key 'datum)) ...) (begin body more ...) . otherwise))
    ((_ key clause . otherwise) (syntax-error "expected ((datum ...) expression ...), found" clause))))

(define-syntax do
  (syntax-rules ()
    ((_ ((name start step ...) ...) (test result ...) body ...)
     (let loop ((name start) ...)
       (if test (begin result ...) (begin body ... (loop (%step name step ...) ...)))))))

(define-syntax %step (syntax-rules () ((_ name) name) ((_ name step) step)))

;; Runs the body with an index from start up to, but not including, end.
(define-syntax %for
  (syntax-rules ()
    ((_ (index start end) body ...)
     (let ((limit end)) (let loop ((index start)) (when (%< index limit) body ... (loop (%+ index 1))))))))

;;; Binding formals to the elements of a list takes neither a closure nor `apply`.

(define-syntax %fits?
  (syntax-rules ()
    ((_ items ()) (null? items))
    ((_ items (first . others)) (and (%pair? items) (%fits? (%cdr items) others)))
    ((_ items rest) #t)))

(define-syntax %bind
  (syntax-rules ()
    ((_ items () (binding ...) . body) (let (binding ...) . body))
    ((_ items (first . others) (binding ...) . body)
     (%bind (%cdr items) others (binding ... (first (%car items))) . body))
    ((_ items rest (binding ...) . body) (let (binding ... (rest items)) . body))))

(define-syntax %dispatch
  (syntax-rules ()
    ((_ items) (%fail argument-count items))
    ((_ items (formals body more ...) . clauses)
     (if (%fits? items formals) (%bind items formals () body more ...) (%dispatch items . clauses)))))

(define-syntax case-lambda (syntax-rules () ((_ clause ...) (lambda items (%dispatch items clause ...)))))

(define-syntax let*-values
  (syntax-rules ()
    ((_ () body more ...) (let () body more ...))
    ((_ ((formals value) . others) body more ...)
     (let ((items (%values->list value))) (%dispatch items (formals (let*-values others body more ...)))))))

(define-syntax let-values
  (syntax-rules ()
    ((_ (binding ...) body more ...) (%let-values (binding ...) () body more ...))))

(define-syntax %let-values
  (syntax-rules ()
    ((_ () evaluated . body) (let*-values evaluated . body))
    ((_ ((formals value) . others) (evaluated ...) . body)
     (let ((results value)) (%let-values others (evaluated ... (formals results)) . body)))))

(define-syntax define-values
  (syntax-rules ()
    ((_ formals value)
     (begin
       (define items
         (let ((items (%values->list value))) (if (%fits? items formals) items (%fail argument-count items))))
       (%define-each items formals)))))

(define-syntax %define-each
  (syntax-rules ()
    ((_ items ()) (begin))
    ((_ items (first . others)) (begin (define first (%car items)) (%define-each (%cdr items) others)))
    ((_ items rest) (define rest items))))

;;; Records.

(define-syntax define-record-type
  (syntax-rules ()
    ((_ type constructor predicate (field . procedures) ...)
     (%define-record type constructor predicate (field ...) (field . procedures) ...))))

(define-syntax %define-record
  (syntax-rules ()
    ((_ type constructor predicate fields field ...)
     (begin
       (define type (%new-type type))
       (%define-constructor type constructor fields)
       (%define-predicate type predicate)
       (%define-field type fields . field) ...))))

(define-syntax %define-constructor
  (syntax-rules ()
    ((_ type #f fields) (begin))
    ((_ type (name . given) (field ...))
     (define name
       (%wrapper given
                 (%check-fields given (field ...))
                 (%record type (if (%position field given) field #f) ...))))
    ((_ type name fields) (%define-constructor type (name . fields) fields))))

(define-syntax %check-fields
  (syntax-rules ()
    ((_ (given ...) fields)
     (and (if (%position given fields) (begin) (syntax-error "no such field:" given)) ...))))

(define-syntax %define-predicate
  (syntax-rules ()
    ((_ type #f) (begin))
    ((_ type name) (define name (%wrapper (x) (%eq? (%record-type x) type))))))

(define-syntax %define-field
  (syntax-rules ()
    ((_ type fields field) (begin))
    ((_ type fields field accessor)
     (define accessor (%wrapper (x) (%record-ref x type (%position field fields)))))
    ((_ type fields field accessor modifier)
     (begin
       (%define-field type fields field accessor)
       (define modifier (%wrapper (x value) (%record-set! x type (%position field fields) value)))))))
