;;; Single keys, with no echo and no editing.
(import (scheme base) (scheme write) (zonal keys))
(write (key-ready?))
(let loop ((key (read-key)))
  (write key)
  (unless (char=? key #\q) (loop (read-key))))
