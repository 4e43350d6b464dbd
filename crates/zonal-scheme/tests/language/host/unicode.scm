(import (scheme base) (scheme write) (scheme char))

(define (show . items) (write items) (newline))

(show (string-length "añ€😀") (char->integer (string-ref "a😀" 1)) #\λ #\x3bb (string #\é) 'größe
      (string<? "z" "é"))
(show (char-upcase #\λ) (char-downcase #\Λ) (char-alphabetic? #\ж) (char-whitespace? #\x2003)
      (char-upper-case? #\É))
(show (digit-value #\x0664) (char-numeric? #\x0AE6) (char-numeric? #\½) (string-upcase "élan")
      (string-downcase "ÉLAN"))
(show (string-ci=? "ΑΒΓ" "αβγ") (equal? (string->utf8 "aλ€😀") #u8(97 206 187 226 130 172 240 159 152 128)))
(show (utf8->string #u8(97 206 187 226 130 172 240 159 152 128)))
