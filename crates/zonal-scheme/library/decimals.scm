;;; Between floats and decimals on the Z80, exactly: a decimal reads as the nearest float, and a float prints as the
;;; shortest decimal that reads back as it.
;;;
;;; Both work on a fraction of two long naturals. Each is a string of digits in base 256, the highest first, and all
;;; have one length, so comparing them as strings compares them as numbers.

(cond-expand
 (wide
  (define (%long-natural size n)
    (let ((digits (%make-string size #\null)))
      (do ((index (%- size 1) (%- index 1)) (n n (%shift n -8))) ((%eq? n 0) digits)
        (%string-set! digits index (%integer->char (%and n 255))))))

  ;; Multiplies by a factor this many times, if that is more than none.
  (define (%times! n factor count) (when (%> count 0) (%add-multiple! n n (%- factor 1)) (%times! n factor (%- count 1))))
  (define (%double! n count) (%times! n 8 (%quotient count 3)) (%times! n 2 (%remainder count 3)))

  ;; Takes one from another if it can, and says whether it could.
  (define (%take! from n) (and (string>=? from n) (begin (%add-multiple! from n -1) #t)))

  ;; The shortest digits of a positive float, as characters with the last first, after the place of the point.
  ;; The float is rest/unit, and any decimal less than `below` under it or `above` over it reads as it.
  (define (%shortest-digits x)
    (let* ((twos (let ((twos (%- (%exponent x) 23))) (if (%< twos -149) -149 twos)))
           (mantissa (%exact (%scale x (%- 0 twos))))
           (size (%+ (%quotient (if (%< twos 0) (%- 0 twos) twos) 8) 6))
           (rest (%long-natural size (%* mantissa 4)))
           (unit (%long-natural size 4))
           (above (%long-natural size 2))
           (below (%long-natural size (if (%= mantissa 8388608) 1 2)))
           ;; A decimal halfway between two floats reads as the even one.
           (tie (%- 1 (%and mantissa 1))))
      (define (reaches-unit? more)
        (%add-multiple! rest more 1)
        (let ((order (%compare-strings unit rest))) (%add-multiple! rest more -1) (%< order tie)))
      (%double! unit (%- 0 twos))
      (%double! rest twos)
      (%double! above twos)
      (%double! below twos)
      (let next ((point (do ((point 0 (%+ point 1))) ((not (reaches-unit? above)) point) (%times! unit 10 1)))
                 (digits '()))
        (%times! rest 10 1)
        (%times! above 10 1)
        (%times! below 10 1)
        (let* ((code (do ((code 48 (%+ code 1))) ((not (%take! rest unit)) code)))
               (down? (%< (%compare-strings rest below) tie))
               (up? (reaches-unit? above)))
          (cond ((or down? up?)
                 (%times! rest 2 1)
                 (%cons* point (%integer->char (if (and up? (or (not down?) (string>=? rest unit))) (%+ code 1) code)) digits))
                ((and (%= code 48) (null? digits)) (next (%- point 1) digits))
                (else (next point (%cons (%integer->char code) digits))))))))

  ;; Digits with a point after this many of them, and zeros where those run out.
  (define (%with-point digits point)
    (let loop ((place (if (%> point 0) 0 (%- point 1))) (digits digits) (chars '()))
      (let ((chars (if (%= place point) (%cons #\. chars) chars)))
        (cond ((and (%>= place 0) (%pair? digits)) (loop (%+ place 1) (%cdr digits) (%cons (%car digits) chars)))
              ((or (%< place 0) (%<= place point)) (loop (%+ place 1) digits (%cons #\0 chars)))
              (else (%reversed->string chars))))))

  (define (%float->string x)
    (cond ((nan? x) "+nan.0")
          ((infinite? x) (if (%> x 0) "+inf.0" "-inf.0"))
          ((%minus? x) (string-append "-" (%float->string (- x))))
          ((%= x 0) "0.0")
          (else (let* ((shortest (%shortest-digits x)) (point (%car shortest)) (digits (reverse (%cdr shortest))))
                  (if (%between %<= -2 point 21)
                      (%with-point digits point)
                      (string-append (%with-point digits 1) "e" (%integer->string (%- point 1) 10)))))))

  ;; The float nearest to rest/unit, which is above 0. It takes 27 bits of the quotient, and one that says whether
  ;; more are set.
  (define (%nearest-float rest unit)
    (let next ((bits 0) (twos (do ((twos 0 (%+ twos 3))) ((string<? rest unit) twos) (%times! unit 8 1))))
      (cond ((%< bits 67108864)
             (%times! rest 2 1)
             (next (%+ (%+ bits bits) (if (%take! rest unit) 1 0)) (%- twos 1)))
            (else (%scale (%+ (%+ bits bits) (if (%zero-natural? rest) 0 1)) (%- twos 1))))))

  (define (%zero-natural? n) (string=? n (%make-string (%string-length n) #\null)))

  ;; The text has its sign at `start`, digits from `digits` to `end` but for a point, and then any exponent.
  (define (%string->float text start digits point end)
    (let* ((tens (%- (if (%= end (%string-length text)) 0 (%parse-integer text (%+ end 1) (%string-length text) 10))
                     (if (%= point end) 0 (%- (%- end point) 1))))
           (count (%- end digits))
           ;; Beyond these powers the answer is infinite or 0 in any case.
           (tens (max (%- -50 count) (min tens 50)))
           (size (%+ (%quotient (%+ count (abs tens)) 2) 3))
           (rest (%long-natural size 0))
           (unit (%long-natural size 1)))
      (%for (index digits end)
        (unless (%= index point)
          (%times! rest 10 1)
          (%for (each 0 (%digit (%string-ref text index))) (%add-multiple! rest unit 1))))
      (%times! rest 10 tens)
      (%times! unit 10 (%- 0 tens))
      (let ((magnitude (if (%zero-natural? rest) 0. (%nearest-float rest unit))))
        (if (%eq? (%string-ref text start) #\-) (- magnitude) magnitude)))))
 (else))
