//! Arrays, slices and the collections that are stored as vectors.

use alloc::boxed::Box;
use alloc::collections::{BinaryHeap, LinkedList, VecDeque};
use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::mirror::raw::{Plain, collect};
use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::{Itself, RestoreVia, Via, pass_on};
use crate::mirror::walk::Restored;
use crate::mirror::writer::{ToWrite, Writer};
use crate::{Items, Mirror, Placed, Restore, Slot};

/// The way of a sequence whose elements go the way `W`.
pub struct Elements<W>(PhantomData<W>);

#[inline(always)]
fn write_each<'e, 's, 'z, W: Via<T>, T: 'e>(
    elements: impl Iterator<Item = &'e T>,
    slot: Slot<'s, 'z, crate::Vec<W::Zoned>>,
    writer: &Writer<'z>,
) -> Placed<'s> {
    slot.put(Items(elements.enumerate().map(|(index, element)| writer.part::<W, T, usize>(index, element))))
}

#[inline(always)]
fn write_slice<'s, 'z, W: Via<T>, T>(
    elements: &[T],
    slot: Slot<'s, 'z, crate::Vec<W::Zoned>>,
    writer: &Writer<'z>,
) -> Placed<'s> {
    // Only a constant `bool` keeps the compiler from generating the branch that is not taken, with all that it calls.
    if const { W::PLAIN.is_some() }
        && let Some(plain) = W::PLAIN
    {
        return slot.put(plain.as_zoned(elements));
    }
    write_each::<W, T>(elements.iter(), slot, writer)
}

macro_rules! sequences {
    ($([$($bound:ident)?] $ty:ty, |$elements:ident, $slot:ident, $writer:ident| $write:expr;)*) => {$(
        impl<W: Via<T>, T $(: $bound)?> Via<$ty> for Elements<W> {
            type Zoned = crate::Vec<W::Zoned>;
            type Optional = Option<Self::Zoned>;
            const RECURSES: bool = W::RECURSES;

            #[inline]
            fn write<'s, 'z>($elements: &$ty, slot: Slot<'s, 'z, Self::Zoned>, $writer: &Writer<'z>) -> Placed<'s> {
                $writer.block::<Self, $ty>($elements, slot, #[inline(always)] |$slot| $write)
            }

            #[inline]
            fn list_to_write<'a>(elements: &'a $ty, blocks: &mut ToWrite<'a>) {
                blocks.block::<Self, $ty>(elements, None, |elements, blocks| {
                    for element in elements {
                        W::list_to_write(element, blocks);
                    }
                });
            }
        }
    )*};
}

sequences! {
    [] [T], |elements, slot, writer| write_slice::<W, T>(elements, slot, writer);
    [] Vec<T>, |elements, slot, writer| write_slice::<W, T>(elements, slot, writer);
    [] VecDeque<T>, |elements, slot, writer| write_each::<W, T>(elements.iter(), slot, writer);
    [] LinkedList<T>, |elements, slot, writer| write_each::<W, T>(elements.iter(), slot, writer);
    // A heap's own order depends on its history.
    [Ord] BinaryHeap<T>, |elements, slot, writer| {
        let mut sorted = crate::raw::try_collect(elements)?;
        sorted.sort_unstable();
        write_each::<W, T>(sorted.into_iter(), slot, writer)
    };
}

impl<'a, W: RestoreVia<'a, T>, T> RestoreVia<'a, Vec<T>> for Elements<W> {
    #[inline]
    fn restore(zoned: &'a crate::Vec<W::Zoned>, restorer: &Restorer<'a>) -> Restored<Vec<T>> {
        if const { W::PLAIN.is_some() }
            && let Some(plain) = W::PLAIN
        {
            return Ok(plain.to_values(zoned));
        }
        restorer.block::<Self, Vec<T>>(
            zoned,
            #[inline(always)]
            || {
                collect(
                    zoned.as_slice(),
                    #[inline(always)]
                    |index, element| restorer.part::<W, T>(index, element),
                )
            },
        )
    }

    #[inline]
    fn list_to_restore(zoned: &'a crate::Vec<W::Zoned>, blocks: &mut ToRestore<'a>) {
        blocks.block::<Self, Vec<T>>(zoned, None, |zoned, blocks| {
            for element in zoned.as_slice() {
                W::list_to_restore(element, blocks);
            }
        });
    }
}

/// The collections that are made from a restored vector.
macro_rules! from_vectors {
    ($($name:ident $(: $bound:ident)?, $make:expr;)*) => {$(
        impl<'a, W: RestoreVia<'a, T>, T $(: $bound)?> RestoreVia<'a, $name<T>> for Elements<W> {
            #[inline]
            fn restore(zoned: &'a crate::Vec<W::Zoned>, restorer: &Restorer<'a>) -> Restored<$name<T>> {
                <Self as RestoreVia<'a, Vec<T>>>::restore(zoned, restorer).map($make)
            }

            fn list_to_restore(zoned: &'a crate::Vec<W::Zoned>, blocks: &mut ToRestore<'a>) {
                <Self as RestoreVia<'a, Vec<T>>>::list_to_restore(zoned, blocks);
            }
        }
    )*};
}

from_vectors! {
    VecDeque, VecDeque::from;
    LinkedList, LinkedList::from_iter;
    BinaryHeap: Ord, BinaryHeap::from;
}

type Each = Elements<Itself>;

pass_on!([T: Mirror] [T] => Each: [T], |elements| elements);
pass_on!([T: Mirror] Vec<T> => Each: Vec<T>, |elements| elements, restore[T: Restore<'a>] as Vec<T>, |elements| elements);
pass_on!([T: Mirror] Box<[T]> => Each: [T], |elements| elements, restore[T: Restore<'a>] as Vec<T>, |elements| elements.into());
pass_on!([T: Mirror] VecDeque<T> => Each: Self, |elements| elements, restore[T: Restore<'a>] as Self, |elements| elements);
pass_on!([T: Mirror] LinkedList<T> => Each: Self, |elements| elements, restore[T: Restore<'a>] as Self, |elements| elements);
pass_on!([T: Mirror + Ord] BinaryHeap<T> => Each: Self, |elements| elements,
    restore[T: Restore<'a>] as Self, |elements| elements);

impl<W: Via<T>, T, const N: usize> Via<[T; N]> for Elements<W> {
    type Zoned = [W::Zoned; N];
    type Optional = crate::Option<Self::Zoned>;
    const RECURSES: bool = W::RECURSES;
    const PLAIN: Option<Plain<[T; N], Self::Zoned>> = Plain::array(W::PLAIN);

    #[inline]
    fn write<'s, 'z>(array: &[T; N], slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
        if const { W::PLAIN.is_some() }
            && let Some(plain) = <Self as Via<[T; N]>>::PLAIN
        {
            return slot.put(&plain.as_zoned(core::slice::from_ref(array))[0]);
        }
        slot.fill_each(|index| writer.part::<W, T, usize>(index, &array[index]))
    }

    #[inline]
    fn list_to_write<'a>(array: &'a [T; N], blocks: &mut ToWrite<'a>) {
        array.iter().for_each(|element| W::list_to_write(element, blocks));
    }
}

impl<'a, W: RestoreVia<'a, T>, T, const N: usize> RestoreVia<'a, [T; N]> for Elements<W> {
    #[inline]
    fn restore(zoned: &'a [W::Zoned; N], restorer: &Restorer<'a>) -> Restored<[T; N]> {
        if let Some(plain) = <Self as Via<[T; N]>>::PLAIN {
            return Ok(plain.to_value(zoned));
        }
        let mut elements = [const { None }; N];
        for (index, element) in zoned.iter().enumerate() {
            elements[index] = Some(restorer.part::<W, T>(index, element)?);
        }
        Ok(elements.map(|element| element.expect("each was restored")))
    }

    #[inline]
    fn list_to_restore(zoned: &'a [W::Zoned; N], blocks: &mut ToRestore<'a>) {
        zoned.iter().for_each(|element| W::list_to_restore(element, blocks));
    }
}

pass_on!([T: Mirror, const N: usize] [T; N] => Each: Self { const PLAIN: Option<Plain<Self, Self::Zoned>> = <Each as Via<Self>>::PLAIN; },
    |array| array, restore[T: Restore<'a>] as Self, |array| array);
