//! Derived comparisons give what std's derives give, also where a field's own traits disagree with each other.

use std::cmp::Ordering;

use zonal::{Boxed, Empty, Heap, Zone, zoned};

/// `cmp` orders all floats, where `partial_cmp` and `==` are those of `f64`.
#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[expect(clippy::derive_ord_xor_partial_ord)]
struct Score(f64);

impl Eq for Score {}

impl Ord for Score {
    fn cmp(&self, other: &Score) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

const SCORES: [Score; 5] = [Score(-0.0), Score(0.0), Score(1.0), Score(f64::NAN), Score(-f64::NAN)];

/// Defines the same types twice: zoned, and in the module `plain` with std's containers and derives.
macro_rules! twice {
    ($($item:item)*) => {
        mod stored {
            use zonal::{Heap, zoned};

            use super::*;

            type Vec<T> = zonal::Vec<T, Heap>;
            type Box<T> = zonal::Box<T, Heap>;
            type Map<K, V> = zonal::BTreeMap<K, V, Heap>;
            type Set<K> = zonal::BTreeSet<K, Heap>;
            type Maybe<T> = zonal::Option<T>;

            $(#[zoned(in Heap)] $item)*
            backwards!();
        }

        mod plain {
            use std::collections::{BTreeMap as Map, BTreeSet as Set};

            use super::*;

            type Maybe<T> = Option<T>;

            $($item)*
            backwards!();
        }
    };
}

/// A `partial_cmp` by hand beside a derived `cmp`.
macro_rules! backwards {
    () => {
        #[expect(clippy::non_canonical_partial_ord_impl)]
        impl PartialOrd for Backwards {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                other.0.partial_cmp(&self.0)
            }
        }
    };
}

twice! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Generic<T>(pub T);

    #[derive(PartialEq, Eq, Ord)]
    #[allow(clippy::derive_ord_xor_partial_ord)]
    pub struct Backwards(pub Score);

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub enum Holder {
        Bare(Score),
        List(Vec<Generic<Score>>),
        Array([Score; 1]),
        Optional(Maybe<Score>),
        Keys(Set<Score>),
        Values(Map<u8, Backwards>),
        Reversed(Backwards),
        Chain(Box<Holder>, Score),
    }
}

/// One of each variant around `score`, and then each of those at the end of a chain that is too long to recurse on.
fn holders(score: Score) -> Vec<(stored::Holder, plain::Holder)> {
    use {plain::Holder as Plain, stored::NewHolder as New};
    let shallow = || {
        [
            (Heap::build(New::Bare(score)), Plain::Bare(score)),
            (Heap::build(New::List([stored::NewGeneric(score)])), Plain::List(vec![plain::Generic(score)])),
            (Heap::build(New::Array([score])), Plain::Array([score])),
            (Heap::build(New::Optional(Some(score))), Plain::Optional(Some(score))),
            (Heap::build(New::Optional(Empty)), Plain::Optional(None)),
            (Heap::build(New::Keys([score])), Plain::Keys([score].into())),
            (
                Heap::build(New::Values([(1, stored::NewBackwards(score))])),
                Plain::Values([(1, plain::Backwards(score))].into()),
            ),
            (
                Heap::build(New::Reversed(stored::NewBackwards(score))),
                Plain::Reversed(plain::Backwards(score)),
            ),
        ]
    };
    let lengthen = |(stored, plain): (stored::Holder, Plain), _| {
        let after = Score(-score.0);
        (Heap::build(New::Chain(Boxed(stored), after)), Plain::Chain(Box::new(plain), after))
    };
    shallow().into_iter().chain(shallow().map(|pair| (0..70).fold(pair, lengthen))).collect()
}

#[test]
fn each_derived_comparison_calls_the_same_one_of_its_fields() {
    let all: Vec<_> = SCORES.into_iter().flat_map(holders).collect();
    for (i, (a, plain_a)) in all.iter().enumerate() {
        for (j, (b, plain_b)) in all.iter().enumerate() {
            assert_eq!(
                (a == b, a.partial_cmp(b), a.cmp(b)),
                (plain_a == plain_b, plain_a.partial_cmp(plain_b), plain_a.cmp(plain_b)),
                "{i} to {j}"
            );
        }
    }
}

#[test]
fn debug_works_while_a_thread_ends() {
    struct Prints(std::sync::mpsc::Sender<String>);

    impl Drop for Prints {
        fn drop(&mut self) {
            self.0.send(format!("{:?}", Zone::<zonal::Vec<u8>>::new([1]))).unwrap();
        }
    }

    thread_local!(static LAST: std::cell::OnceCell<Prints> = const { std::cell::OnceCell::new() });
    let (sender, receiver) = std::sync::mpsc::channel();
    let thread = std::thread::spawn(move || {
        LAST.with(|last| drop(last.set(Prints(sender.clone()))));
        drop(Prints(sender));
    });
    thread.join().unwrap();
    assert!(receiver.iter().eq(["[1]"; 2]));
}
