//! The operations that a machine provides. Everything else is written in Scheme.

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident $name:literal $operands:pat,)*) => {
        /// An operation of the machine, which the library calls by a name that starts with `%`.
        ///
        /// Each checks its operands: a wrong type is the matching `Not…` [fault](super::Fault), and a bad index,
        /// length, byte or character code is `OutOfRange`. One that allocates may collect, and may fault with
        /// `HeapFull` or `HeapFragmented`. One with no stated result yields the unspecified value.
        ///
        /// Those from [`AddMultiple`](Primitive::AddMultiple) to [`PortOut`](Primitive::PortOut) belong to the Z80.
        /// Those from [`Modulo`](Primitive::Modulo) on belong to the virtual machine, and never appear in a
        /// program for [`Machine::Cpm`](super::Machine::Cpm).
        ///
        /// ```
        /// use zonal_scheme::ir::Primitive;
        ///
        /// assert_eq!(Primitive::named("%eq?"), Some(Primitive::Eq));
        /// assert!(Primitive::Eq.accepts(2) && !Primitive::Eq.accepts(1));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Primitive {
            $(#[doc = concat!("`", $name, "`")] $(#[$doc])* $variant,)*
        }

        impl Primitive {
            /// The primitive with this name in the library.
            pub fn named(name: &str) -> Option<Primitive> {
                match name {
                    $($name => Some(Primitive::$variant),)*
                    _ => None,
                }
            }

            /// Whether it takes this many operands.
            pub fn accepts(self, operands: usize) -> bool {
                match self {
                    $(Primitive::$variant => matches!(operands, $operands),)*
                }
            }
        }
    };
}

primitives! {
    /// `a b`: whether tag and payload are the same. This is `eq?`.
    Eq "%eq?" 2,
    /// `x`: whether it is an exact integer that fits a payload.
    IsInteger "%integer?" 1,
    /// `x`
    IsCharacter "%char?" 1,
    /// `x`
    IsPair "%pair?" 1,
    /// `x`
    IsSymbol "%symbol?" 1,
    /// `x`
    IsString "%string?" 1,
    /// `x`
    IsVector "%vector?" 1,
    /// `x`
    IsBytevector "%bytevector?" 1,
    /// `x`
    IsProcedure "%procedure?" 1,

    /// `a b`: the sum, or `Overflow`. Arithmetic and comparisons fault with `NotNumber`, and take every kind of
    /// number that the program has.
    Add "%+" 2,
    /// `a b`: the difference, or `Overflow`.
    Subtract "%-" 2,
    /// `a b`: the product, or `Overflow`.
    Multiply "%*" 2,
    /// `a b`: the quotient rounded toward zero, `DivisionByZero`, or `Overflow` for the least integer and -1.
    Quotient "%quotient" 2,
    /// `a b`: the remainder with the sign of `a`, or `DivisionByZero`. It is 0 for the least integer and -1.
    Remainder "%remainder" 2,
    /// `a b`
    Equal "%=" 2,
    /// `a b`
    Less "%<" 2,
    /// `a b`
    Greater "%>" 2,
    /// `a b`
    LessOrEqual "%<=" 2,
    /// `a b`
    GreaterOrEqual "%>=" 2,

    /// `a b`: of two exact integers, in two's complement. These fault with `NotInteger`.
    BitAnd "%and" 2,
    /// `a b`
    BitOr "%or" 2,
    /// `a b`
    BitXor "%xor" 2,
    /// `a count`: `a` times that power of two, rounded down, or `Overflow`.
    Shift "%shift" 2,
    /// An integer from 0 to 32767 that is likely to differ from run to run.
    Entropy "%entropy" 0,

    /// `char`: its code.
    CharacterToInteger "%char->integer" 1,
    /// `code`: its character. Off `host` the code is 0 to 255.
    IntegerToCharacter "%integer->char" 1,

    /// `car cdr`: a new pair.
    Cons "%cons" 2,
    /// `pair`
    Car "%car" 1,
    /// `pair`
    Cdr "%cdr" 1,
    /// `pair value`
    SetCar "%set-car!" 2,
    /// `pair value`
    SetCdr "%set-cdr!" 2,

    /// `value`: a new binding that holds it. Only closure analysis makes the three binding primitives, so they
    /// check nothing.
    MakeBinding "%make-binding" 1,
    /// `binding`: its value.
    BindingRef "%binding-ref" 1,
    /// `binding value`
    BindingSet "%binding-set!" 2,

    /// `length fill`: a new vector.
    MakeVector "%make-vector" 2,
    /// `vector`
    VectorLength "%vector-length" 1,
    /// `vector index`
    VectorRef "%vector-ref" 2,
    /// `vector index value`
    VectorSet "%vector-set!" 3,

    /// `length char`: a new string.
    MakeString "%make-string" 2,
    /// `string`
    StringLength "%string-length" 1,
    /// `string index`
    StringRef "%string-ref" 2,
    /// `string index char`
    StringSet "%string-set!" 3,

    /// `length byte`: a new bytevector.
    MakeBytevector "%make-bytevector" 2,
    /// `bytevector`
    BytevectorLength "%bytevector-length" 1,
    /// `bytevector index`
    BytevectorRef "%bytevector-ref" 2,
    /// `bytevector index byte`
    BytevectorSet "%bytevector-set!" 3,

    /// `to at from start end`: copies between two strings, vectors or bytevectors, which may be the same one.
    /// The library has checked the operands.
    Copy "%copy!" 5,
    /// `a b`: -1, 0 or 1 as the first string sorts before, with or after the second.
    CompareStrings "%compare-strings" 2,

    /// `string`: the one symbol of that name, among the literals or made earlier, or else a new one. Later
    /// changes to the string do not affect it.
    StringToSymbol "%string->symbol" 1,
    /// `symbol`: its name, which may be a copy.
    SymbolToString "%symbol->string" 1,

    /// `type field...`: a new record. A type is a string, the type's name, and is compared by identity. Ports,
    /// promises, error objects and multiple values are records too.
    MakeRecord "%record" 1..,
    /// `x`: its type if it is a record, or else `#f`.
    RecordType "%record-type" 1,
    /// `record type index`: a field, or `NotRecord` unless it is a record of that type. The index is always an
    /// integer constant in range, 0 for the first field.
    RecordRef "%record-ref" 3,
    /// `record type index value`: checked like `RecordRef`.
    RecordSet "%record-set!" 4,

    /// `procedure list`: calls it with the list's elements, or faults with `NotList`. In tail position it is a
    /// tail call.
    Apply "%apply" 2,
    /// `procedure`: calls it with one argument, this expression's continuation as an object that only `Throw`
    /// looks into. In tail position it should be a tail call. It knows nothing of `dynamic-wind`.
    CallWithContinuation "%call/cc" 1,
    /// `continuation value`: makes the `CallWithContinuation` yield the value. On `cpm` it faults with
    /// `DeadContinuation` if that has already returned, or been thrown past.
    Throw "%throw" 2,

    /// `object flag`: sets or clears the scratch bit of a pair or vector, and yields whether it was set. The
    /// library allocates between these calls. A literal that is in no cycle may always yield `#f`.
    Visit "%visit!" 2,
    /// Clears every scratch bit. Each walk starts with it.
    ForgetVisits "%forget-visits!" 0,

    /// `name mode`: opens a file and yields its channel, an integer above 2, or faults with `CannotOpen`. The
    /// modes are 0 to read text, 1 to write text, 2 to read bytes and 3 to write bytes; writing replaces the file.
    /// Channels 0, 1 and 2 are the console's input, output and error output, all text.
    Open "%open" 2,
    /// `channel`: the next byte or character code, or -1 at the end and ever after. In text the machine turns its
    /// own line ends into 10, and stops at its own end-of-file mark.
    Get "%get" 1,
    /// `channel code`: writes a byte or a character code, or faults with `CannotWrite`. In text, 10 ends a line.
    Put "%put" 2,
    /// `channel`: finishes with a file. The library never passes a closed channel, and never closes the console.
    /// The machine closes what is still open when the program ends.
    Close "%close" 1,
    /// `name`: whether the file exists.
    FileExists "%file-exists?" 1,
    /// `name`: deletes the file, or faults with `CannotDelete`.
    DeleteFile "%delete-file" 1,
    /// `index`: that word of the command line as a string, the program's name being 0, or `#f` past the last.
    Argument "%argument" 1,
    /// `status`: ends the program with this integer.
    Exit "%exit" 1,

    /// `x`
    IsFloat "%float?" 1,
    /// `x`: whether it is an exact number that does not fit a payload.
    IsBig "%big?" 1,
    /// `a b`: whether two numbers in the heap are `eqv?`.
    SameNumber "%same-number?" 2,
    /// `a b`: exact if both are. Off `host` the library passes a float.
    Divide "%/" 2,
    /// `number`: as a float.
    Inexact "%inexact" 1,
    /// `number`: the same number, exact.
    Exact "%exact" 1,
    /// `number`: the square root, exact for an exact square. Off `host` the library passes a float.
    SquareRoot "%sqrt" 1,
    /// `number power`: a finite number times 2 to a power from -900 to 900, as a float. Not on `host`.
    Scale "%scale" 2,
    /// `float`: the power of 2 at or just below the magnitude of one that is finite and not 0. Not on `host`.
    Exponent "%exponent" 1,

    /// `to from factor`: adds -1, or 1 to 127, times one string to another of its length, as digits in base 256.
    AddMultiple "%add-multiple!" 3,
    /// `channel code`: puts back into a file what `Get` has just yielded.
    Unget "%unget" 2,
    /// `channel string`: a new string of that one, the code that was put back, and perhaps more of the same line.
    TakeText "%take-text" 2,
    /// `channel object start end`: fills part of a string or bytevector from a file, and yields the places left.
    ReadBlock "%read-block!" 4,
    /// `length`: a new bytevector with any contents.
    BlankBytevector "%blank-bytevector" 1,
    /// The code of a key that has been pressed, or 0.
    PollKey "%poll-key" 0,
    /// `function word`: calls the BDOS, and yields its HL.
    Bdos "%bdos" 2,
    /// `bytevector`: the address of its first byte.
    Address "%address" 1,
    /// `address`: the byte there.
    Peek "%peek" 1,
    /// `address byte`
    Poke "%poke!" 2,
    /// `port`: the byte read from it.
    PortIn "%port-in" 1,
    /// `port byte`
    PortOut "%port-out!" 2,

    /// `a b`: the remainder with the sign of `b`.
    Modulo "%modulo" 2,
    /// `name a b`: the function that the symbol names, of one or both numbers.
    NumberFunction "%number-function" 3,
    /// `number radix`: its spelling. A float's is the shortest decimal that reads back as it.
    NumberToString "%number->text" 2,
    /// `string radix`: the number that it spells, or `#f`.
    StringToNumber "%text->number" 2,
    /// `name x`: the Unicode property or case mapping that the symbol names, of a character or string.
    Unicode "%unicode" 2,
    /// `channel string start end`: `Put` for each character.
    PutString "%put-string" 4,
    /// `channel`: hands buffered output to the system.
    Flush "%flush" 1,
    /// `channel port`: lets the machine close the channel once the port is garbage.
    Own "%own!" 2,
    /// `x`: an integer from 0 up, which is the same for values that are `eq?`.
    Hash "%hash" 1,
    /// `rate`: the ticks since the start, at this many a second; for 0, the seconds since 1970 as a float.
    Clock "%clock" 1,
    /// `index`: that variable of the environment as a string `name=value`, or `#f` past the last.
    Environment "%environment" 1,
    /// `index arguments`: calls the registered Rust function with a list.
    Foreign "%foreign" 2,
    /// `expression environment`: a procedure of no arguments that evaluates it. An environment is a number: 0 is
    /// the program's own, and any other starts out empty.
    Compile "%compile" 2,
    /// `name environment`: the same for the forms of a file.
    CompileFile "%compile-file" 2,
    /// `index`: the same for top-level forms that had to wait for an `eval` or a `load` above them.
    CompileRest "%compile-rest" 1,
    /// `object`: ends the program, reporting what was raised and not caught.
    Uncaught "%uncaught" 1,
}

impl Primitive {
    /// Whether it yields only `#t` or `#f`.
    pub fn is_predicate(self) -> bool {
        (Self::Eq..=Self::IsProcedure).contains(&self)
            || (Self::Equal..=Self::GreaterOrEqual).contains(&self)
            || matches!(self, Self::IsFloat | Self::IsBig | Self::SameNumber | Self::Visit | Self::FileExists)
    }
}
