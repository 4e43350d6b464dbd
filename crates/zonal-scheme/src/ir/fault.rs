//! The errors that machines and the library detect at run time.

macro_rules! faults {
    ($($variant:ident $name:literal $message:literal,)*) => {
        /// An error found at run time. The library signals one with `(%fail name value)`, which links far less
        /// than `error` does.
        ///
        /// ```
        /// use zonal_scheme::ir::Fault;
        ///
        /// assert_eq!(Fault::named("not-pair"), Some(Fault::NotPair));
        /// assert_eq!(Fault::NotPair.message(), "not a pair");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Fault {
            $(#[doc = concat!("`", $name, "`: ", $message, ".")] $variant,)*
        }

        impl Fault {
            /// Every fault, in the order of their codes.
            pub const ALL: &[Fault] = &[$(Fault::$variant),*];

            /// The fault with this name in the library.
            pub fn named(name: &str) -> Option<Fault> {
                match name {
                    $($name => Some(Fault::$variant),)*
                    _ => None,
                }
            }

            /// What went wrong, to be followed by the offending value.
            pub fn message(self) -> &'static str {
                match self {
                    $(Fault::$variant => $message,)*
                }
            }
        }
    };
}

// The library tells read errors and file errors by their codes, 0 and 1 to 4.
faults! {
    BadDatum "bad-datum" "malformed datum",
    CannotOpen "cannot-open" "cannot open the file",
    CannotDelete "cannot-delete" "cannot delete the file",
    CannotRead "cannot-read" "cannot read",
    CannotWrite "cannot-write" "cannot write",
    NotPair "not-pair" "not a pair",
    NotList "not-list" "not a list",
    NotNumber "not-number" "not a number",
    NotInteger "not-integer" "not an integer",
    NotCharacter "not-character" "not a character",
    NotString "not-string" "not a string",
    NotSymbol "not-symbol" "not a symbol",
    NotBoolean "not-boolean" "not a boolean",
    NotVector "not-vector" "not a vector",
    NotBytevector "not-bytevector" "not a bytevector",
    NotProcedure "not-procedure" "not a procedure",
    NotRecord "not-record" "wrong type",
    NotPort "not-port" "not an open port of the right kind",
    OutOfRange "out-of-range" "out of range",
    ArgumentCount "argument-count" "wrong number of arguments",
    Overflow "overflow" "integer overflow",
    DivisionByZero "division-by-zero" "division by zero",
    NoFloats "no-floats" "floats need --wide",
    NoRationals "no-rationals" "this machine has no fractions",
    NoComplex "no-complex" "complex numbers are not supported",
    Undefined "undefined" "undefined variable",
    Immutable "immutable" "cannot change a constant",
    HandlerReturned "handler-returned" "a handler returned from a non-continuable error",
    DeadContinuation "dead-continuation" "a continuation cannot be re-entered on this machine",
    HeapFull "heap-full" "out of memory",
    HeapFragmented "heap-fragmented" "out of memory: the free pages are not consecutive",
    StackFull "stack-full" "stack overflow",
    Foreign "foreign" "a Rust function failed",
    BadSyntax "bad-syntax" "malformed expression",
}

impl Fault {
    /// The number that the program's fault handler receives.
    pub fn code(self) -> u8 {
        self as u8
    }

    /// Whether it is running out of heap or stack.
    pub fn is_exhaustion(self) -> bool {
        matches!(self, Fault::HeapFull | Fault::HeapFragmented | Fault::StackFull)
    }
}
