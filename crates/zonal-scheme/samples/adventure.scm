;;; A text adventure. It reads commands such as "north", "take lamp" and "use key" from the console.

(import (scheme base) (scheme char) (scheme write))

(define-record-type room (make-room name text exits things) room?
  (name room-name) (text room-text) (exits room-exits set-room-exits!) (things room-things set-room-things!))

(define rooms
  (list
   (make-room 'shore
              "Waves break on a shingle shore. A path climbs north to a dark lighthouse."
              '((north . yard))
              '(rope))
   (make-room 'yard
              "A walled yard, with a well to the west and a shed to the east. The tower's door is locked."
              '((south . shore) (west . well) (east . shed)) '())
   (make-room 'shed "A shed full of nets and old paint." '((west . yard)) '(oil matches))
   (make-room 'well "A dry well. Something glints at the bottom." '((east . yard)) '())
   (make-room 'bottom "The bottom of the well is cold and mossy." '((up . well)) '(key))
   (make-room 'stairs "A stair winds up through the tower." '((south . yard) (up . lantern)) '(logbook))
   (make-room 'lantern
              "The lantern room. The great lamp is out, and a ship is nearing the rocks."
              '((down . stairs))
              '())))

(define (find-room name)
  (let loop ((all rooms)) (if (eq? (room-name (car all)) name) (car all) (loop (cdr all)))))

(define here (car rooms))
(define carried '())
(define filled? #f)

(define (say . parts) (for-each display parts) (newline))
(define (without x items)
  (cond ((null? items) '())
        ((eq? x (car items)) (cdr items))
        (else (cons (car items) (without x (cdr items))))))

(define (look)
  (say (room-text here))
  (unless (null? (room-things here)) (say "You see: " (room-things here)))
  (say "Exits: " (map car (room-exits here))))

(define (go direction)
  (cond ((assq direction (room-exits here)) => (lambda (exit) (set! here (find-room (cdr exit))) (look)))
        (else (say "You cannot go that way."))))

(define (take thing)
  (unless (memq thing (room-things here)) (raise "That is not here."))
  (set-room-things! here (without thing (room-things here)))
  (set! carried (cons thing carried))
  (say "Taken."))

(define (spend! thing) (set! carried (without thing carried)))
(define (open-way! direction name) (set-room-exits! here (cons (cons direction name) (room-exits here))))

(define (use thing finish)
  (define (is? wanted place) (and (eq? thing wanted) (eq? (room-name here) place)))
  (unless (memq thing carried) (raise "You do not have that."))
  (cond ((is? 'rope 'well) (spend! thing) (open-way! 'down 'bottom) (say "You tie the rope to the winch."))
        ((is? 'key 'yard) (spend! thing) (open-way! 'north 'stairs) (say "The door groans open."))
        ((is? 'oil 'lantern) (spend! thing) (set! filled? #t) (say "You fill the lamp."))
        ((is? 'matches 'lantern)
         (if filled?
             (finish "The beam swings out, and the ship turns away. You win!")
             (say "The wick is dry.")))
        ((eq? thing 'logbook) (say "The last entry reads: oil first, then the match."))
        (else (say "Nothing happens."))))

(define (words line)
  (let loop ((index 0) (start 0) (found '()))
    (define (with-word)
      (if (< start index) (cons (string->symbol (string-downcase (substring line start index))) found) found))
    (cond ((= index (string-length line)) (reverse (with-word)))
          ((char-alphabetic? (string-ref line index)) (loop (+ index 1) start found))
          (else (loop (+ index 1) (+ index 1) (with-word))))))

(define (obey command finish)
  (define (object) (if (pair? (cdr command)) (cadr command) (raise "Say what, too.")))
  (case (car command)
    ((north south east west up down) (go (car command)))
    ((go) (go (object)))
    ((look) (look))
    ((take get) (take (object)))
    ((use read) (use (object) finish))
    ((inventory) (say "You carry: " carried))
    ((quit) (finish "Goodbye."))
    (else (raise "I do not know that word."))))

(look)
(say (call/cc
      (lambda (finish)
        (do ((line (read-line) (read-line))) ((eof-object? line) "Goodbye.")
          (say "> " line)
          (guard (complaint ((string? complaint) (say complaint)))
            (let ((command (words line))) (unless (null? command) (obey command finish))))))))
