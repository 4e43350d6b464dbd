;;; Ports, over the machine's channels or over a string in memory.
;;;
;;; Output goes to a *sink*: a channel's number, or a port in memory. So a program that only prints to the console
;;; needs no port at all.

;; The fields are the mode, as `%open` has it; a channel, a string, or #f once closed; the position in the string;
;; and the code that was peeked at, or #f. Bytes in memory are kept as a string of their codes.
(define %port-type "port")

(define-inline (%port mode channel) (%record %port-type mode channel 0 #f))
(define-inline (%mode port) (%record-ref port %port-type 0))
(define-inline (%channel port) (%record-ref port %port-type 1))
(define-inline (%cursor port) (%record-ref port %port-type 2))

(define (port? x) (%eq? (%record-type x) %port-type))
(define (input-port? x) (and (port? x) (or (%eq? (%mode x) 0) (%eq? (%mode x) 2))))
(define (output-port? x) (and (port? x) (not (input-port? x))))
(define (textual-port? x) (and (port? x) (%< (%mode x) 2)))
(define (binary-port? x) (and (port? x) (%>= (%mode x) 2)))
(define (input-port-open? port) (and (%channel port) (input-port? port)))
(define (output-port-open? port) (and (%channel port) (output-port? port)))

(define (%checked port mode)
  (if (and (%eq? (%record-type port) %port-type) (%eq? (%mode port) mode) (%channel port))
      port
      (%fail not-port port)))

(define-inline (eof-object) (%eof))
(define-inline (eof-object? x) (%eq? x (%eof)))

;;; The console.

(define %console-input #f)
(define %console-output #f)
(define %console-error #f)

(define-syntax %console-parameter
  (syntax-rules ()
    ((_ parameter console mode channel)
     (case-lambda
       (() (%current-port parameter console mode channel))
       ((key port) (%if-converting key (if (port? port) port (%fail not-port port))))))))

(define-syntax %current-port
  (syntax-rules ()
    ((_ parameter console mode channel)
     (or (%if-used parameters (%parameter-value parameter #f) #f)
         console
         (begin (set! console (%port mode channel)) console)))))

(define current-input-port (%console-parameter current-input-port %console-input 0 0))
(define current-output-port (%console-parameter current-output-port %console-output 1 1))
(define current-error-port (%console-parameter current-error-port %console-error 1 2))

(define (%input) (%current-port current-input-port %console-input 0 0))

;;; Opening and closing.

(define-syntax %file-port
  (syntax-rules ()
    ((_ name mode)
     (cond-expand (cpm (%port mode (%open name mode)))
                  (else (let ((port (%port mode (%open name mode)))) (%own! (%channel port) port) port))))))

(define (open-input-file name) (%uses input-files) (%file-port name 0))
(define (open-output-file name) (%file-port name 1))
(define (open-binary-input-file name) (%uses input-files) (%file-port name 2))
(define (open-binary-output-file name) (%file-port name 3))

(define (%memory-port mode text) (%uses memory-ports) (%port mode text))
(define (open-input-string text) (%memory-port 0 (string-copy text)))
(define (open-output-string) (%memory-port 1 ""))
(define (open-input-bytevector bytes) (%memory-port 2 (%bytes->codes bytes 0 (%bytevector-length bytes))))
(define (open-output-bytevector) (%memory-port 3 ""))

(define (%written port mode)
  (if (%string? (%channel (%checked port mode))) (%channel port) (%fail not-port port)))
(define (get-output-string port) (%string-slice (%written port 1) 0 (%cursor port)))
(define (get-output-bytevector port) (%codes->bytes (%written port 3) 0 (%cursor port)))

(define (close-port port)
  (let ((channel (%channel port)))
    (%record-set! port %port-type 1 #f)
    (when (and (%integer? channel) (%> channel 2)) (%close channel))))

(define (close-input-port port) (if (input-port? port) (close-port port) (%fail not-port port)))
(define (close-output-port port) (if (output-port? port) (close-port port) (%fail not-port port)))

(define (call-with-port port receiver) (let ((results (receiver port))) (close-port port) results))
(define (call-with-input-file name receiver) (call-with-port (open-input-file name) receiver))
(define (call-with-output-file name receiver) (call-with-port (open-output-file name) receiver))

(define (with-input-from-file name thunk)
  (call-with-input-file name (lambda (port) (parameterize ((current-input-port port)) (thunk)))))
(define (with-output-to-file name thunk)
  (call-with-output-file name (lambda (port) (parameterize ((current-output-port port)) (thunk)))))

;;; Input. A code is a byte or a character's code, or -1 at the end.

;; On cpm a file's state is all in its buffer, so that the runtime can read from that with no port at hand.
(define-syntax %if-file
  (syntax-rules ()
    ((_ channel file other)
     (cond-expand (cpm (if (%if-used input-files (%file-channel? channel) #f) (%if-used input-files file #f) other))
                  (else other)))))

(define-inline (%file-channel? channel) (let ((x channel)) (not (or (%eq? x 0) (%string? x)))))

(define (%next-code port)
  (let ((channel (%channel port)))
    (%if-file channel
      (%get channel)
      (let ((peeked (%record-ref port %port-type 3)))
        (cond (peeked (%record-set! port %port-type 3 #f) peeked)
              ((%if-used memory-ports (%string? channel) #f)
               (let ((cursor (%cursor port)))
                 (cond ((%= cursor (%string-length channel)) -1)
                       (else
                        (%record-set! port %port-type 2 (%+ cursor 1))
                        (%char->integer (%string-ref channel cursor))))))
              (else (%get channel)))))))

(define (%peek-code port)
  (let ((code (%next-code port)))
    (%if-file (%channel port)
      (when (%>= code 0) (%unget (%channel port) code))
      (%record-set! port %port-type 3 code))
    code))

(define-inline (%as-char code) (let ((value code)) (if (%< value 0) (%eof) (%integer->char value))))
(define (%as-byte code) (if (%< code 0) (%eof) code))
(define (%next-char port) (%as-char (%next-code port)))
(define (%peek-char port) (%as-char (%peek-code port)))

;; The Z80's compiler knows these two by name, and puts a shortcut for files in front of each.
(define (%read-char port) (%as-char (%next-code (%checked port 0))))
(define (%read-u8 port) (%as-byte (%next-code (%checked port 2))))

(define-inline read-char (() (read-char (%input))) ((port) (%read-char port)))
(define-inline peek-char (() (peek-char (%input))) ((port) (%peek-char (%checked port 0))))
(define-inline char-ready? (() (char-ready? (%input))) ((port) (port? (%checked port 0))))
(define-inline read-u8 (() (read-u8 (%input))) ((port) (%read-u8 port)))
(define-inline peek-u8 (() (peek-u8 (%input))) ((port) (%as-byte (%peek-code (%checked port 2)))))
(define-inline u8-ready? (() (u8-ready? (%input))) ((port) (port? (%checked port 2))))

(define (%read-line port)
  (%if-file (%channel port)
    (%read-file-line port)
    (let loop ((chars '()))
      (let ((code (%next-code port)))
        (case code
          ((10) (%reversed->string chars))
          ((13) (when (%= (%peek-code port) 10) (%next-code port)) (%reversed->string chars))
          ((-1) (if (null? chars) (%eof) (%reversed->string chars)))
          (else (loop (%cons (%integer->char code) chars))))))))

(define-inline read-line (() (read-line (%input))) ((port) (%read-line (%checked port 0))))

(define (%read-string count port)
  (when (%< count 0) (%fail out-of-range count))
  (%if-file (%channel port)
    (%read-file-string count (%channel port))
    (let loop ((left count) (chars '()))
      (let ((code (if (%> left 0) (%next-code port) -1)))
        (cond ((%>= code 0) (loop (%- left 1) (%cons (%integer->char code) chars)))
              ((and (null? chars) (%> count 0)) (%eof))
              (else (%reversed->string chars)))))))

(define-inline read-string
  ((count) (read-string count (%input)))
  ((count port) (%read-string count (%checked port 0))))

(define (%read-bytes! bytes port start end)
  (let ((reached (%if-file (%channel port)
                   (%- end (%read-block! (%channel port) bytes start end))
                   (let loop ((index start))
                     (let ((code (if (%< index end) (%next-code port) -1)))
                       (cond ((%< code 0) index) (else (%bytevector-set! bytes index code) (loop (%+ index 1)))))))))
    (if (and (%= reached start) (%< start end)) (%eof) (%- reached start))))

(define (%read-bytevector count port)
  (let* ((bytes (cond-expand (cpm (%blank-bytevector count)) (else (%make-bytevector count 0))))
         (got (%read-bytes! bytes port 0 count)))
    (cond ((eof-object? got) got) ((%= got count) bytes) (else (bytevector-copy bytes 0 got)))))

(define-inline read-bytevector
  ((count) (read-bytevector count (%input)))
  ((count port) (%read-bytevector count (%checked port 2))))

(define read-bytevector!
  (case-lambda
    ((bytes) (read-bytevector! bytes (%input)))
    ((bytes port . range)
     (%with-range (start end) range (%bytevector-length bytes)
       (%read-bytes! bytes (%checked port 2) start end)))))

;;; Output.

(define (%sink port mode)
  (let ((channel (%channel (%checked port mode)))) (if (%integer? channel) channel port)))

(define-inline (%output) (%if-used parameters (%current-sink) 1))
(define (%current-sink) (let ((port (%parameter-value current-output-port #f))) (if port (%sink port 1) 1)))

;; Makes room for more characters in a port in memory, and yields where they go.
(define (%reserve! port count)
  (let* ((text (%channel port)) (cursor (%cursor port)) (end (%+ cursor count)))
    (when (%> end (%string-length text))
      (let ((larger (%make-string (%+ (%+ end 16) (%quotient cursor 2)) #\null)))
        (%copy! larger 0 text 0 cursor)
        (%record-set! port %port-type 1 larger)))
    (%record-set! port %port-type 2 end)
    cursor))

(define (%put-anywhere sink code)
  (if (%integer? sink)
      (%put sink code)
      (let ((at (%reserve! sink 1))) (%string-set! (%channel sink) at (%integer->char code)))))

(define-inline (%put-code sink code) (%if-used memory-ports (%put-anywhere sink code) (%put sink code)))
(define (%put-char char sink) (%put-code sink (%char->integer char)))

(cond-expand
 (cpm
  (define-inline (%put-part text sink start end)
    (%for (index start end) (%put-code sink (%char->integer (%string-ref text index))))))
 (else
  (define (%put-part text sink start end)
    (if (%if-used memory-ports (%integer? sink) #t)
        (%put-string sink text start end)
        (let ((at (%reserve! sink (%- end start)))) (%copy! (%channel sink) at text start end))))))

(define (%put-text text sink) (%put-part text sink 0 (%string-length text)))

(define-inline newline (() (%put-char #\newline (%output))) ((port) (%put-char #\newline (%sink port 1))))
(define-inline write-char ((char) (%put-char char (%output))) ((char port) (%put-char char (%sink port 1))))

(define-inline write-string
  ((text) (%put-text text (%output)))
  ((text port) (%put-text text (%sink port 1)))
  ((text port . range)
   (%with-range (start end) range (%string-length text)
     (let ((sink (%sink port 1))) (%put-part text sink start end)))))

(define (%put-byte byte sink)
  (if (and (%integer? byte) (%between %<= 0 byte 255)) (%put-code sink byte) (%fail out-of-range byte)))

(define-inline write-u8
  ((byte) (write-u8 byte (current-output-port)))
  ((byte port) (%put-byte byte (%sink port 3))))

(define write-bytevector
  (case-lambda
    ((bytes) (write-bytevector bytes (current-output-port)))
    ((bytes port . range)
     (let ((sink (%sink port 3)))
       (%with-range (start end) range (%bytevector-length bytes)
         (%for (index start end) (%put-code sink (%bytevector-ref bytes index))))))))

(define (%flush-sink sink) (cond-expand (cpm (begin)) (else (when (%integer? sink) (%flush sink)))))
(define (%flush-port port) (%flush-sink (%sink port (if (binary-port? port) 3 1))))
(define-inline flush-output-port (() (%flush-sink (%output))) ((port) (%flush-port port)))
