//! The traits that are derived below `#[zoned]`, beside std's derives on the same definitions.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use zonal::{Digest, Discipline, Empty, Heap, Key, Mix, Query, Zone, zoned};

/// A float whose traits all disagree with each other, so that calling the wrong one shows.
#[zoned]
#[derive(Debug)]
pub struct Odd(f64);

impl PartialEq for Odd {
    fn eq(&self, other: &Odd) -> bool {
        self.0.abs() == other.0.abs()
    }
}

impl Eq for Odd {}

#[expect(clippy::non_canonical_partial_ord_impl, reason = "it is to disagree")]
impl PartialOrd for Odd {
    fn partial_cmp(&self, other: &Odd) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

impl Ord for Odd {
    fn cmp(&self, other: &Odd) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl Hash for Odd {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u16(self.0 as u16);
    }
}

impl Key for Odd {
    fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
        digest.number(self.0.abs().to_bits());
    }
}

impl Query<Odd> for Odd {
    fn matches(&self, key: &Odd) -> bool {
        self == key
    }
}

impl Clone for Odd {
    fn clone(&self) -> Odd {
        Odd(self.0 + 10.0)
    }
}

impl Default for Odd {
    fn default() -> Odd {
        Odd(7.0)
    }
}

/// Defines the types in two modules, and in each a function for the values of `Mixed`.
macro_rules! twice {
    ($($item:item)*) => {
        mod zoned_types {
            use super::*;
            type Vec<T> = zonal::Vec<T, Heap>;
            type Box<T> = zonal::Box<T, Heap>;
            type String = zonal::String<Heap>;

            fn boxed<T: zonal::Zoned<Heap>>(value: &T) -> Box<T> {
                Heap::build(zonal::Boxed(value))
            }

            fn text(text: &str) -> String {
                Heap::build(text)
            }

            fn list<T: zonal::Zoned<Heap>>(items: std::vec::Vec<T>) -> Vec<T> {
                items.iter().collect()
            }

            $(#[zoned(in Heap)] #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)] $item)*
            samples!(|value| boxed(&value));
        }

        mod std_types {
            use super::*;

            fn text(text: &str) -> String {
                text.into()
            }

            fn list<T>(items: Vec<T>) -> Vec<T> {
                items
            }

            $(#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)] $item)*
            samples!(Box::new);
        }
    };
}

macro_rules! samples {
    ($boxed:expr) => {
        pub fn samples() -> std::vec::Vec<Mixed> {
            let boxed: fn(Mixed) -> Box<Mixed> = $boxed;
            let mut all = vec![Mixed::Last, Mixed::First, Mixed::Single(Single::Only(text("one")))];
            for float in [-1.0, -0.0, 0.0, 1.0, f64::NAN] {
                all.push(Mixed::Odd(Odd(float), 1));
                all.push(Mixed::Odd(Odd(float), -1));
                all.push(Mixed::Maybe(zonal::Option::Some(Odd(float)), [3, 4]));
                all.push(Mixed::Odds(list(vec![Odd(1.0), Odd(float)])));
                all.push(Mixed::Wrapped(Pair(Odd(float), None)));
                // Deep enough that parts are postponed, with differences on both sides of that depth.
                let start = Mixed::Odd(Odd(float), 0);
                all.push((0..70).fold(start, |inner, level| match level % 3 {
                    0 => Mixed::Wrapped(Pair(Odd(-float), Some(boxed(inner)))),
                    1 => Mixed::Named {
                        items: list(vec![inner, Mixed::Last]),
                        name: text("é"),
                        bytes: list(vec![level]),
                    },
                    _ => Mixed::Named {
                        items: list(vec![Mixed::First, inner]),
                        name: text(""),
                        bytes: list(vec![]),
                    },
                }));
            }
            all.push(Mixed::Maybe(zonal::Option::None, [0, 0]));
            all.push(Mixed::Odds(list(vec![])));
            all
        }
    };
}

twice! {
    #[repr(i16)]
    pub enum Mixed {
        Last = 300,
        Odd(Odd, i8) = 2,
        Maybe(zonal::Option<Odd>, [u16; 2]),
        First = -300,
        Odds(Vec<Odd>),
        Wrapped(Pair<Odd, Option<Box<Mixed>>>) = 1,
        Named { items: Vec<Mixed>, name: String, bytes: Vec<u8> } = 0,
        Single(Single) = 9,
    }

    pub struct Pair<A, B>(A, B);

    #[repr(u8)]
    pub enum Single { Only(String) = 4 }
}

/// Each call that hashing makes.
fn hasher_calls(value: &(impl Hash + ?Sized)) -> Vec<Vec<u8>> {
    struct Calls(Vec<Vec<u8>>);

    impl Hasher for Calls {
        fn write(&mut self, bytes: &[u8]) {
            self.0.push(bytes.to_vec());
        }

        fn finish(&self) -> u64 {
            self.0.len() as u64
        }
    }

    let mut calls = Calls(Vec::new());
    value.hash(&mut calls);
    calls.0
}

#[test]
fn comparisons_give_what_stds_give() {
    fn answers<T: Ord>(
        a: &T,
        b: &T,
    ) -> impl PartialEq<(bool, Option<Ordering>, Ordering, bool, bool)> + Debug {
        (a == b, a.partial_cmp(b), a.cmp(b), a < b, a >= b)
    }
    let (ours, stds) = (zoned_types::samples(), std_types::samples());
    for (a, std_a) in ours.iter().zip(&stds) {
        for (b, std_b) in ours.iter().zip(&stds) {
            let expected =
                (std_a == std_b, std_a.partial_cmp(std_b), std_a.cmp(std_b), std_a < std_b, std_a >= std_b);
            assert_eq!(answers(a, b), expected, "{std_a:?} and {std_b:?}");
        }
    }
}

#[test]
fn a_hasher_is_fed_as_by_stds_derive() {
    for (ours, stds) in zoned_types::samples().iter().zip(std_types::samples()) {
        assert_eq!(hasher_calls(ours), hasher_calls(&stds), "{stds:?}");
    }
}

#[test]
fn a_newtype_is_found_by_what_it_borrows_as() {
    #[zoned(in Heap)]
    #[derive(PartialEq, Eq, Hash)]
    struct Name(zonal::String<Heap>, ());

    impl Borrow<str> for Name {
        fn borrow(&self) -> &str {
            &self.0
        }
    }

    let names: std::collections::HashSet<_> = (0..50).map(|n| Name(Heap::build(n.to_string()), ())).collect();
    assert!((0..50).all(|n| names.contains(n.to_string().as_str())));
}

#[test]
fn debug_follows_every_flag() {
    fn printed(value: &dyn Debug) -> [String; 5] {
        [
            format!("{value:?}"),
            format!("{value:#x?}"),
            format!("{value:+08.2?}"),
            format!("{value:*^9X?}"),
            format!("{value:.0?}"),
        ]
    }
    for (ours, stds) in zoned_types::samples().iter().zip(std_types::samples()) {
        assert_eq!(printed(ours), printed(&stds));
    }
}

#[zoned]
#[derive(Clone, Debug, Default)]
struct Settings<D: Discipline = zonal::Relocatable> {
    odd: Odd,
    name: zonal::String<D>,
    parts: zonal::Vec<Self, D>,
    size: u8,
}

#[test]
fn clone_and_default_are_those_of_each_field() {
    let settings = Settings::<Heap>::default();
    assert_eq!(format!("{settings:?}"), r#"Settings { odd: Odd(7.0), name: "", parts: [], size: 0 }"#);
    assert_eq!(settings.clone().odd.0, 17.0);
    assert_eq!(format!("{:?}", Zone::<Settings>::new(Empty)), format!("{settings:?}"));
}

#[test]
fn a_derive_is_known_by_any_of_its_spellings() {
    #[zoned]
    #[derive(::core::cmp::PartialEq, std::cmp::Eq)]
    #[core::prelude::v1::derive(r#Hash)]
    struct Spelled(zonal::String);

    // Only a type whose derives `#[zoned]` has seen is a key.
    let set = Zone::<zonal::HashSet<Spelled>>::new([NewSpelled("a")]);
    assert!(set.contains(&NewSpelled("a")));
}

#[test]
fn another_crates_derive_of_the_same_name_is_left_alone() {
    mod other {
        pub use core::prelude::v1::Debug as PartialEq;
    }

    /// A type may share a derive's name.
    #[zoned]
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct Hash(zonal::Option<u8>);

    #[zoned]
    #[derive(other::PartialEq)]
    struct Printed(zonal::Option<u8>);

    assert_eq!(format!("{:?}", Printed(zonal::Option::Some(1))), "Printed(Some(1))");
    assert!(Hash(zonal::Option::None) < Hash(zonal::Option::Some(0)));
}
