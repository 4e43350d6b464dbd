//! Tells the core what a word points at, and checks the words of an image.

use zonal::raw::{Fat, StdOptional, Visitor, read_only_view};
use zonal::schema::{Describer, Shape};
use zonal::{Box, Ref, Relocatable, Root, String, Vec, Zoned};

use super::dense;
use super::kind::Kind;
use super::nodes::{Dictionary, Node, Record, Table};
use super::pages::Pages;
use super::stored::Stored;
use super::value::Writ;
use super::word::{self, *};
use crate::number::is_json_number;

fn check_decimal(decimal: &Writ) -> Result<(), std::string::String> {
    match decimal.kind() {
        Kind::Decimal(digits) if is_json_number(digits) => Ok(()),
        _ => Err("it is no number".into()),
    }
}

/// What the core cannot know of a block that it has accepted. A dense block is not left to a hook, since other
/// hooks may read it first.
///
/// # Safety
///
/// `word` lies at `at`, and a validator has just visited it.
#[inline(always)]
unsafe fn check_content<V: Visitor<Relocatable>>(
    at: *mut u8,
    word: u64,
    visitor: &mut V,
) -> Result<(), V::Stop> {
    // SAFETY: a list of bytes is whole once it is visited, and hooks run once all is.
    unsafe {
        match (form(word), detail(word)) {
            (DECIMAL, _) => visitor.hook::<Writ>(at, check_decimal),
            (ARRAY, 1..) => visitor.hook::<Writ>(at, Pages::check),
            (BYTES, 1..) if !Stored::at(at.expose_provenance()).dense().is_some_and(dense::is_sound) => {
                Err(visitor.reject(at, "a damaged dense block"))
            }
            _ => Ok(()),
        }
    }
}

/// Each pointing form in order, with the container that it is walked and described as.
macro_rules! pointers {
    ($($form:literal: $visit:ident $(::<$target:ty>)? as $part:ty,)*) => {
        const _: () = assert!([$($form),*].len() == (LAST_PACKED - TEXT) as usize + 1);

        /// Out of line, since a walk would otherwise hold one copy of it for each field of a record.
        ///
        /// # Safety
        ///
        /// As for [`Zoned::walk`], and `word` is the even, pointing word at `at`.
        #[inline(never)]
        unsafe fn walk_pointer<V: Visitor<Relocatable>>(at: *mut u8, word: u64, visitor: &mut V) -> Result<(), V::Stop> {
            // SAFETY: the form says what the word points at.
            unsafe {
                match form(word) {
                    $($form => visitor.$visit$(::<$target>)?(at, tag(word))?,)*
                    _ => return Err(visitor.reject(at, "a value of no known form")),
                }
                if V::VALIDATES && form(word) <= ARRAY { check_content(at, word, visitor) } else { Ok(()) }
            }
        }

        fn describe_parts(describer: &mut Describer) -> std::vec::Vec<usize> {
            vec![$(describer.type_of::<$part, Relocatable>()),*]
        }
    };
}

pointers! {
    0x40: text as String,
    0x41: text as String,
    0x42: list::<u8> as Vec<u8>,
    0x43: boxed::<i64> as Box<i64>,
    0x44: boxed::<u64> as Box<u64>,
    0x45: boxed::<f64> as Box<f64>,
    0x46: shared::<Node> as Ref<Node>,
    0x47: list::<Writ> as Vec<Writ>,
    0x48: boxed::<Table> as Box<Table>,
    0x49: boxed::<Dictionary> as Box<Dictionary>,
    0x4a: boxed::<Record<1>> as Box<Record<1>>,
    0x4b: boxed::<Record<2>> as Box<Record<2>>,
    0x4c: boxed::<Record<3>> as Box<Record<3>>,
    0x4d: boxed::<Record<4>> as Box<Record<4>>,
    0x4e: boxed::<Record<5>> as Box<Record<5>>,
    0x4f: boxed::<Record<6>> as Box<Record<6>>,
    0x50: boxed::<Record<7>> as Box<Record<7>>,
    0x51: boxed::<Record<8>> as Box<Record<8>>,
    0x52: list::<u8> as Vec<u8>,
    0x53: list::<i8> as Vec<i8>,
    0x54: list::<u16> as Vec<u16>,
    0x55: list::<i16> as Vec<i16>,
    0x56: list::<u32> as Vec<u32>,
    0x57: list::<i32> as Vec<i32>,
    0x58: list::<u64> as Vec<u64>,
    0x59: list::<i64> as Vec<i64>,
    0x5a: list::<f32> as Vec<f32>,
    0x5b: list::<f64> as Vec<f64>,
    0x5c: list::<f64> as Vec<f64>,
}

/// Whether a word that does not point is a value.
#[inline(always)]
fn is_valid_inline(word: u64) -> bool {
    match form(word) {
        NULL..=SINGLE | 0x80.. => true,
        form @ SHORT_TEXT..=LAST_SHORT_TEXT => {
            word & 0x0080_8080_8080_8080 == 0
                || str::from_utf8(&word.to_le_bytes()[..usize::from(form - SHORT_TEXT)]).is_ok()
        }
        _ => false,
    }
}

// SAFETY: one word, which the walk checks, and reports as what its form says.
unsafe impl Zoned<Relocatable> for Writ {
    const POINTERS: bool = true;
    const CHECKED: bool = true;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(Relocatable);

    #[inline(always)]
    unsafe fn walk<V: Visitor<Relocatable>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: the word is aligned and initialized. An odd pointer is refused here, since a visitor would take
        // it for inline text.
        unsafe {
            let word = at.cast::<u64>().read();
            if !points(word) {
                let valid = !V::VALIDATES || is_valid_inline(word);
                return if valid { Ok(()) } else { Err(visitor.reject(at, "an invalid inline value")) };
            }
            if V::VALIDATES && word & 1 != 0 {
                return Err(visitor.reject(at, "a value whose pointer is odd"));
            }
            if form(word) == TEXT {
                visitor.text(at, tag(word))?;
            } else {
                walk_pointer(at, word, visitor)?;
            }
            // A move to an address out of reach has carried into the form, and nothing can undo that.
            if !V::VALIDATES && word::tag(at.cast::<u64>().read()) != tag(word) {
                std::process::abort();
            }
        }
        Ok(())
    }

    fn describe(describer: &mut Describer) -> Shape {
        Shape::Custom { name: super::form::NAME_IN_SCHEMA.into(), parts: describe_parts(describer) }
    }
}

// SAFETY: it is a transparent wrapper of its word, and no value has form 0.
unsafe impl StdOptional<Relocatable> for Writ {}

impl Root for Writ {
    type Discipline = Relocatable;
}
