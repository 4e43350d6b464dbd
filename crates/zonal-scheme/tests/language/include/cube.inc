(define (cube x) (* x (square x)))
