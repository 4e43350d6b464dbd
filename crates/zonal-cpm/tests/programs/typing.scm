;;; What CP/M's console does to what is typed and printed.
(let loop ((line (read-line)))
  (unless (eof-object? line)
    (write (map char->integer (string->list line)))
    (display "\tab\tc\n")
    (loop (read-line))))
