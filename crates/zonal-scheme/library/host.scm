;;; What only the host has: integers of any size, fractions, its own float functions, `eval` and `load`.

(define-syntax %boxed? (syntax-rules () ((_ x) (%big? x))))

(define-inline (exact-integer? x) (let ((value x)) (or (%integer? value) (and (%big? value) (%= (denominator value) 1)))))
(define (denominator x) (if (%float? x) (%float-denominator x) (%number-function 'denominator x 0)))

(define-inline (%divide a b) (%/ a b))
(define-inline (sqrt x) (%sqrt x))

(define-syntax %rounding (syntax-rules () ((_ name x) (if (%integer? x) x (%number-function 'name x 0)))))
(define (floor x) (%rounding floor x))
(define (ceiling x) (%rounding ceiling x))
(define (round x) (%rounding round x))
(define (truncate x) (%rounding truncate x))

(define-inline (expt base power) (%number-function 'expt base power))
(define-inline (exp x) (%number-function 'exp x 0))
(define-inline (sin x) (%number-function 'sin x 0))
(define-inline (cos x) (%number-function 'cos x 0))
(define-inline (tan x) (%number-function 'tan x 0))
(define-inline (asin x) (%number-function 'asin x 0))
(define-inline (acos x) (%number-function 'acos x 0))
(define-inline atan ((x) (%number-function 'atan x 0)) ((y x) (%number-function 'atan2 y x)))
(define-inline log ((x) (%number-function 'log x 0)) ((x base) (%/ (log x) (log base))))

(define (%number->string n radix)
  (%check-radix radix)
  (if (and (%float? n) (not (%= radix 10))) (%fail out-of-range radix) (%number->text n radix)))
(define-inline (%integer->string n radix) (%number->text n radix))
(define-inline (%parse-decimal text) (%text->number text 10))
(define (%string->number text radix) (%check-radix radix) (%text->number text radix))

;;; An environment's field is its number for the compiler.

(define %environment-type "environment")
;; An association list from import sets to their environments.
(define %environments '())

(define (%environment-number environment) (%uses eval) (%record-ref environment %environment-type 0))
(define (interaction-environment) (%record %environment-type 0))

;; The machine only compiles. Calling what it makes puts an evaluated expression in tail position.
(define-inline eval
  ((form) ((%compile form (begin (%uses eval) 0))))
  ((form environment) ((%compile form (%environment-number environment)))))
(define-inline load
  ((name) ((%compile-file name (begin (%uses eval) 0))))
  ((name environment) ((%compile-file name (%environment-number environment)))))

(define %last-environment 0)

(define (environment . sets)
  (cond ((assoc sets %environments) => cdr)
        (else (set! %last-environment (%+ %last-environment 1))
              (let ((new (%record %environment-type %last-environment)))
                (eval (%cons 'import sets) new)
                (set! %environments (%cons (%cons sets new) %environments))
                new))))

(define (%check-version version) (unless (%eq? version 5) (%fail out-of-range version)))
(define (scheme-report-environment version) (%check-version version) (environment '(scheme r5rs)))
(define (null-environment version)
  (%check-version version)
  (environment '(only (scheme r5rs) ... => _ and begin case cond define define-syntax delay do else if lambda let let*
                      let-syntax letrec letrec-syntax or quasiquote quote set! syntax-rules unquote unquote-splicing)))
