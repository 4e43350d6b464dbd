(import (scheme base) (scheme write) (scheme read))

(define (show . items) (write items) (newline))

(define (parse text) (read (open-input-string text)))

(show (parse "  (a (b . c) #(1 -2) \"s\\n\" #\\x #\\space #t #false)") (parse "(1 . (2 3))") (parse "#xff")
      (parse "+") (parse "..."))
(show (parse "; comment\n#| a #| nested |# b |# #;(skipped) here") (eof-object? (parse " ; nothing"))
      (equal? (parse "#u8(1 2)") #u8(1 2)))
(show (equal? (parse "('a `b ,c ,@d)") '((quote a) (quasiquote b) (unquote c) (unquote-splicing d))))
(show (symbol->string (parse "|two words|")) (parse "\"\\x41;\"") (parse "#!fold-case ABC") (parse "#\\x41"))
(let* ((in (open-input-string "1 two (3)")) (a (read in)) (b (read in)) (c (read in)))
  (show a b c (eof-object? (read in))))
(show (map (lambda (text) (guard (e (#t (read-error? e))) (parse text)))
           '("(1 2" ")" "\"open" "#<x>" "(1 . 2 3)")))
