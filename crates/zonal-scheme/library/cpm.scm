;;; What only CP/M has: single keys, the machine itself, and reading straight from a file's buffer.

;;; Keys.

;; The code of a key that `key-ready?` has taken from the system, or 0.
(define %key 0)

(define (key-ready?) (when (%= %key 0) (set! %key (%poll-key))) (%> %key 0))
(define (read-key) (if (key-ready?) (let ((code %key)) (set! %key 0) (%integer->char code)) (read-key)))

;;; The machine. A word from 8000h up is a negative integer, or in a wide program also itself.

(define (%word n)
  (cond-expand (wide (if (and (%big? n) (%between %<= 0 n 65535)) (%- n 65536) n)) (else n)))

(define-inline bdos
  ((function) (%bdos function 0))
  ((function argument) (%bdos function (let ((x argument)) (if (%bytevector? x) (%address x) (%word x))))))

(define-inline (bytevector-address bytes) (%address bytes))
(define-inline (memory-ref address) (%peek (%word address)))
(define-inline (memory-set! address byte) (%poke! (%word address) byte))
(define-inline (io-port-ref port) (%port-in (%word port)))
(define-inline (io-port-set! port byte) (%port-out! (%word port) byte))

;;; Files.

(define (%read-file-line port)
  (let ((channel (%channel port)))
    (let loop ((text ""))
      (let ((code (%get channel)))
        (case code
          ((10) text)
          ((13) (when (%= (%peek-code port) 10) (%get channel)) text)
          ((-1) (if (%= (%string-length text) 0) (%eof) text))
          (else (%unget channel code) (loop (%take-text channel text))))))))

;; The string doubles as it fills, since a program may ask for far more than the file has.
(define (%read-file-string count channel)
  (let loop ((text "") (start 0))
    (let* ((end (if (%< (%- (%- count start) 512) start) count (%+ (%+ start start) 512)))
           (larger (%make-string end #\null))
           (got (begin (%copy! larger 0 text 0 start) (%- end (%read-block! channel larger start end)))))
      (cond ((%= got count) larger)
            ((%= got end) (loop larger end))
            ((%= got 0) (%eof))
            (else (%string-slice larger 0 got))))))
