;;; Start-up.
(display (list "Hello" (quote world)))
