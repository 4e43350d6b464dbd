//! The word at rest, the nodes that it points at, and its walk.

use std::num::NonZero;

use zonal::raw::{Fat, NonZeroWord, Visitor, read_only_view};
use zonal::schema::{Describer, Shape};
use zonal::{Box, Ref, Relocatable, Root, String, Vec, Zoned};

use super::block::Block;
use super::stored::Stored;
use super::word::{self, *};
use crate::number::is_json_number;
use crate::pages::Pages;
use nodes::Record;
pub(crate) use nodes::{Dictionary, NewDictionary, NewNode, NewTable, Node, Table};

/// A value as a zone stores it: one word, for a field of a [`#[zoned]`](zonal::zoned) type. It dereferences to
/// [`Value`](crate::Value), and is changed through [`Edit`](crate::Edit).
///
/// Its places are a [`Document`](crate::Document) or a reference to any value, which are copied deeply, and
/// numbers, `bool`, `&str` and `()`.
///
/// ```
/// use zonal::{Zone, zoned};
/// use zonal_writ::{Edit, Writ, writ};
///
/// #[zoned]
/// struct Event { id: u64, details: Writ }
///
/// let mut zone = Zone::<Event>::new(NewEvent { id: 7, details: writ!({ tags: ["new"] }) });
/// zone.edit(|event| event.details_mut().push_at("/tags", "urgent"))?;
/// assert_eq!(zone.details["tags"][1], "urgent");
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[repr(transparent)]
pub struct Writ(NonZero<u64>);

/// The keys of a large map, in order.
pub(crate) type KeyIndex = zonal::HashMap<String, ()>;

mod nodes {
    use zonal::{Ref, String, Vec, zoned};

    use super::{KeyIndex, Writ};

    /// A small map. Its keys are shared with other maps, so they never change.
    #[zoned]
    pub struct Record<const N: usize> {
        pub keys: Ref<[String; N]>,
        pub values: [Writ; N],
    }

    /// A large map whose keys are shared with other maps, so they never change.
    #[zoned(invariant = Self::check)]
    pub struct Table {
        pub keys: Ref<KeyIndex>,
        pub values: Vec<Writ>,
    }

    /// A large map that owns its keys.
    #[zoned(invariant = Self::check)]
    pub struct Dictionary {
        pub keys: KeyIndex,
        pub values: Vec<Writ>,
    }

    /// A value that several words may point at.
    #[zoned(invariant = Self::check)]
    pub struct Node {
        pub value: Writ,
    }

    fn paired(keys: &KeyIndex, values: &[Writ]) -> Result<(), &'static str> {
        if keys.len() == values.len() { Ok(()) } else { Err("its keys and values differ in number") }
    }

    impl Table {
        fn check(&self) -> Result<(), &'static str> {
            paired(&self.keys, &self.values)
        }
    }

    impl Dictionary {
        fn check(&self) -> Result<(), &'static str> {
            paired(&self.keys, &self.values)
        }
    }

    impl Node {
        fn check(&self) -> Result<(), &'static str> {
            if self.value.shared_id().is_none() { Ok(()) } else { Err("it holds only another node") }
        }
    }
}

fn check_decimal(decimal: &Writ) -> Result<(), std::string::String> {
    if decimal.as_decimal().is_some_and(is_json_number) { Ok(()) } else { Err("it is no number".into()) }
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
            (BYTES, 1..) => match Stored::at(at.expose_provenance()).dense().and_then(Block::check) {
                Some(_) => Ok(()),
                None => Err(visitor.reject(at, "a damaged dense block")),
            },
            _ => Ok(()),
        }
    }
}

/// Each pointing form in order, with the container that it is walked and described as.
macro_rules! pointers {
    ($($form:literal: $visit:ident $(::<$target:ty>)? as $part:ty,)*) => {
        const _: () = assert!([$($form),*].len() == (LAST_PACKED - TEXT) as usize + 1);

        /// Out of line, since a walk would otherwise hold one copy of it for each field of a record.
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
        Shape::Custom { name: "zonal_writ::Writ".into(), parts: describe_parts(describer) }
    }
}

// SAFETY: it is a transparent wrapper of its word, and no value has form 0.
unsafe impl NonZeroWord<Relocatable> for Writ {}

impl Root for Writ {
    type Discipline = Relocatable;
}
