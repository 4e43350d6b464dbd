//! Seeded random programs. They always end, and are mostly well typed.

use fastrand::Rng;

/// Forms by the kind that they yield: `I`nteger, `B`oolean, `L`ist, `V`ector, `S`tring, `R`ecord, `P`rocedure of
/// an integer, or `A`nything. `$X` is an expression of kind X, and `@` one of the form's own kind. `?X` is a
/// new variable of kind X, in scope from the next `!` on, and `#n` is the form's nth new variable again.
const FORMS: &[(char, &[&str])] = &[
    (
        'I',
        &[
            "(+ $I $I)",
            "(- $I $I)",
            "(+ $I 1)",
            "(- $I 2)",
            "(* $I $I)",
            "(* $I 4)",
            "(quotient $I $I)",
            "(remainder $I $I)",
            "(quotient $I 2)",
            "(remainder $I 8)",
            "(modulo $I 7)",
            "(abs $I)",
            "(min $I $I)",
            "(- $I)",
            "(- counter (begin (set! counter $I) $I))",
            "(let ((?n $I)) (- #0 (begin (set! #0 $I) $I)))",
            "(let ((?p $P)) (#0 (begin (set! #0 $P) $I)))",
            "(let ((?p (list $I))) (+ (car #0) (begin (set-car! #0 $I) $I)))",
            "(length $L)",
            "(vector-length $V)",
            "(string-length $S)",
            "(char->integer (string-ref $S 0))",
            "(point-x $R)",
            "($P $I)",
            "(apply + $I (map $P '(1 2)))",
            "(apply $P (list $I))",
            "(let ((?b (make-bytevector 3 7))) (bytevector-u8-set! #0 (modulo $I 4) (modulo $I 260)) (bytevector-u8-ref #0 1))",
        ],
    ),
    (
        'B',
        &[
            "(< $I $I)",
            "(<= $I $I)",
            "(> $I $I)",
            "(>= $I $I)",
            "(= $I $I)",
            "(zero? $I)",
            "(string<? $S $S)",
            "(string=? $S $S)",
            "(not $A)",
            "(and $B $B)",
            "(or $B $B)",
            "(null? $A)",
            "(pair? $A)",
            "(symbol? $A)",
            "(string? $A)",
            "(vector? $A)",
            "(number? $A)",
            "(char? $A)",
            "(procedure? $A)",
            "(boolean? $A)",
            "(point? $A)",
            "(eqv? $A 'a)",
            "(eqv? $I $A)",
            "(eq? $B $A)",
            "(equal? $A $A)",
        ],
    ),
    (
        'L',
        &[
            "(cons $A $L)",
            "(list $A $A)",
            "(cdr (cons $A $L))",
            "(reverse $L)",
            "(append $L $L)",
            "(map $P (list $I $I))",
            "((lambda ?L ! $L) $A $A)",
            "((lambda (?A . ?L) ! $L) $A)",
            "(vector->list $V)",
            "(string->list $S)",
            "(let ((?p (list $A $A))) (set-car! #0 $I) (set-cdr! (cdr #0) $L) #0)",
            "(let ((?p '(0 1))) (set-car! #0 (list $I)) #0)",
        ],
    ),
    (
        'V',
        &[
            "(vector $A $A $A)",
            "(vector-append $V $V)",
            "(let ((?v $V)) (vector-copy! #0 1 $V 0 2) #0)",
            "(make-vector (modulo $I 5) $A)",
            "(let ((?v $V)) (vector-set! #0 (modulo $I 3) $A) #0)",
        ],
    ),
    (
        'S',
        &[
            "(string-append $S \"-\" $S)",
            "(substring $S 0 (modulo $I 3))",
            "(let ((?s (string-copy \"abcdef\"))) (string-copy! #0 (modulo $I 3) #0 (modulo $I 3) 4) #0)",
            "(number->string $I)",
            "(symbol->string (string->symbol $S))",
            "(let ((?s (make-string 2 #\\z))) (string-set! #0 1 (integer->char (+ 65 (modulo $I 26)))) #0)",
        ],
    ),
    (
        'R',
        &[
            "(make-point $I $A)",
            "(let ((?r $R)) (set-point-x! #0 (begin (set! #0 $R) $I)) #0)",
            "(let ((?r $R)) (set-point-x! #0 $I) #0)",
        ],
    ),
    ('P', &["(lambda (?I) ! $I)", "(let ((?n $I)) (lambda (?I) ! (set! #0 (+ #0 #1)) (+ #0 $I)))"]),
    (
        'A',
        &[
            "$I",
            "$B",
            "$L",
            "$V",
            "$S",
            "(car $L)",
            "(vector-ref $V (modulo $I 3))",
            "(point-y $R)",
            "(string->symbol $S)",
            "(or $A $A)",
        ],
    ),
];

const FORMS_OF_ANY_KIND: &[&str] = &[
    "(if $B @ @)",
    "(if $A @ @)",
    "(hide @)",
    "(let ((?I (hide $I)) (?I (hide $I))) ! (if (> #0 #1) @ @))",
    "(do ((?n 0 (+ #0 1)) (?L $L (cons #0 #1)) (?@ @ (begin ! @))) ((= #0 2) (write #1) #2))",
    "(let ((?I $I) (?A $A)) ! @)",
    "(let ((?L $L) (?P $P)) ! @)",
    "(let ((?A $A)) (if (pair? #0) (begin (display (car #0)) @) (begin ! @)))",
    "(let ((?I $I)) ! (if (< #0 $I) @ @))",
    "(let ((?I $I)) ! (set! #0 $I) @)",
    "(let ((?A $A)) ! (when $B (set! #0 $A)) @)",
    "(begin (write $A) @)",
    "(begin (set! counter $I) @)",
    "(begin (set! anything $A) @)",
    "(case $I ((0 1) @) ((2) @) (else @))",
    "(let ?l ((?n 0) (?I $I) (?I $I) (?@ @)) ! (if (< #1 3) (#0 (+ #1 1) #3 $I @) #4))",
    "(let ?l ((?n 3) (?A $A)) ! (if (= #1 0) @ (let ((?x (#0 (- #1 1) $A))) (display #1) #3)))",
    "(letrec ((?e (lambda (?n) (if (= #1 0) @ (#2 (- #1 1) $A $I)))) (?o (lambda (?m ?A ?I) ! (if $B (#0 #3) @)))) (#0 3))",
    "(call/cc (lambda (?k) (if $B (begin (#0 @) 'unreached) @)))",
    "(call-with-values (lambda () (values $I $A)) (lambda (?I ?A) ! @))",
    "(dynamic-wind (lambda () (display \"<\")) (lambda () @) (lambda () (display \">\")))",
];

const ATOMS: &[(char, &[&str])] = &[
    ('I', &["0", "1", "2", "3", "-1", "7", "-13", "100", "255", "256", "1000", "counter", "counter"]),
    ('B', &["#t", "#f"]),
    ('L', &["'()", "'(1 2 3)", "'(a (b) \"c\")", "(list 5)"]),
    ('V', &["'#(1 b 3)", "(make-vector 3 0)"]),
    ('S', &["\"a\"", "\"text\""]),
    ('R', &["(make-point 1 2)"]),
    ('P', &["abs", "(lambda (x) x)"]),
    ('A', &["'a", "#\\q", "#f", "'()", "5", "anything"]),
];

const EXTREMES: [&str; 6] = ["32767", "-32768", "16384", "-16385", "181", "-32767"];
const KINDS: [char; 8] = ['I', 'I', 'I', 'B', 'L', 'A', 'A', 'P'];

struct Generator {
    rng: Rng,
    variables: Vec<(char, String)>,
    /// Each as a form of a kind.
    functions: Vec<(char, String)>,
    names: usize,
    /// The forms that this program does without, so that programs differ in what they link and can infer.
    omitted: u64,
}

/// With `catches`, the program prints its errors and goes on.
pub fn program(seed: u64, catches: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let omitted = rng.u64(..) & rng.u64(..);
    let mut generator = Generator { rng, variables: Vec::new(), functions: Vec::new(), names: 0, omitted };
    let mut text = String::from(
        "(define-record-type point (make-point x y) point? (x point-x set-point-x!) (y point-y))
         (define box (vector 0 -20000 20000 '() #f \"s\")) (define (hide x) (vector-set! box 0 x) (vector-ref box 0))
 (define counter 0) (define anything 0)
         (define (show e) (newline) (display \"fault: \") (display (error-object-message e)) (write (error-object-irritants e)))\n",
    );
    let statement =
        if catches { "(guard (e (#t (show e))) (write @)) (newline)\n" } else { "(write @) (newline)\n" };
    let mut statements = String::new();
    for number in 0..4 {
        let kinds: Vec<char> =
            (0..=generator.rng.usize(..5)).map(|_| KINDS[generator.rng.usize(..KINDS.len())]).collect();
        let (result, parameters) = (kinds[0], &kinds[1..]);
        let [declared, passed] =
            ['?', '$'].map(|sign| parameters.iter().map(|kind| format!(" {sign}{kind}")).collect::<String>());
        let (body, call) = match generator.rng.u8(..3) {
            0 => ("@".into(), ""),
            1 => (format!("(if (<= fuel 0) @ (f{number} (- fuel 1){passed}))"), " 2"),
            _ => (format!("(if (= fuel 0) @ (begin (f{number} (- fuel 1){passed}) @))"), " 1"),
        };
        let fuel = if call.is_empty() { "" } else { " fuel" };
        text += &generator.fill(&format!("(define (f{number}{fuel}{declared}) ! {body})\n"), result, 3);
        let call = format!("(f{number}{call}{passed})");
        for _ in 0..2 {
            statements += &generator.fill(&statement.replace('@', &call), result, 1);
        }
        generator.functions.push((result, call));
    }
    for _ in 0..3 {
        let kind = ['I', 'I', 'B', 'L', 'A'][generator.rng.usize(..5)];
        statements += &generator.fill(statement, kind, 4);
    }
    text + &statements
}

impl Generator {
    fn expression(&mut self, kind: char, depth: usize) -> String {
        let listed = |table: &'static [(char, &'static [&'static str])]| {
            table.iter().find(|entry| entry.0 == kind).unwrap().1
        };
        let of_kind = |named: &[(char, String)]| {
            named.iter().filter(|(own, _)| *own == kind).map(|(_, text)| text.clone()).collect::<Vec<_>>()
        };
        let (variables, functions) = (of_kind(&self.variables), of_kind(&self.functions));
        let forms = match self.rng.u8(..100) {
            0 if self.rng.bool() => return self.expression('A', depth),
            1..4 if kind == 'I' => &EXTREMES,
            roll if (depth == 0 && roll < 70 || roll < 20) && !variables.is_empty() => {
                return self.rng.choice(variables).unwrap();
            }
            roll if depth == 0 || roll < 25 => listed(ATOMS),
            ..45 if !functions.is_empty() => {
                let call = self.rng.choice(functions).unwrap();
                return self.fill(&call, kind, depth - 1);
            }
            ..72 => listed(FORMS),
            _ => FORMS_OF_ANY_KIND,
        };
        let index = self.rng.usize(..forms.len());
        self.fill(
            forms[if self.omitted >> index & 1 == 1 { 0 } else { index }],
            kind,
            depth.saturating_sub(1),
        )
    }

    fn fill(&mut self, form: &str, kind: char, depth: usize) -> String {
        let (outer, first) = (self.variables.len(), self.names);
        self.names += form.matches('?').count();
        let (mut text, mut declared) = (String::new(), Vec::new());
        let mut letters = form.chars().peekable();
        while let Some(letter) = letters.next() {
            let is_new = letter == '?' && text.ends_with([' ', '(']);
            match letter {
                '@' => text += &self.expression(kind, depth),
                '$' => text += &self.expression(letters.next().unwrap(), depth),
                '!' if text.ends_with(' ') => self.variables.extend(declared.clone()),
                '#' if let Some(digit) = letters.next_if(char::is_ascii_digit) => {
                    text += &format!("v{}", first + digit.to_digit(10).unwrap() as usize)
                }
                _ if is_new => {
                    let name = format!("v{}", first + declared.len());
                    text += &name;
                    declared
                        .push((letters.next().map(|own| if own == '@' { kind } else { own }).unwrap(), name));
                }
                _ => text.push(letter),
            }
        }
        self.variables.truncate(outer);
        text
    }
}
