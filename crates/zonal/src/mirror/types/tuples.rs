//! Tuples, which have no fixed layout, and so are mirrored by tuple structs.

use core::cmp::Ordering;
use core::fmt::{self, Debug};

use crate::mirror::raw::{Plain, plain_tuple};
use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::Itself;
use crate::mirror::walk::Restored;
use crate::mirror::writer::{ToWrite, Writer};
use crate::{
    Digest, Discipline, Key, Mirror, Mix, OrdQuery, Place, Placed, Query, Restore, Slot, Zoned, zoned,
};

macro_rules! tuples {
    ($($name:ident $new:ident: $($index:tt $field:ident $other:ident),*;)*) => {$(
        /// The mirror of a tuple. It is placed from, compared with and looked up by one.
        ///
        /// ```
        /// let zone = zonal::to_zone(&(1_u8, "two"))?;
        /// assert_eq!((zone.0, zone.1.len()), (1, 3));
        /// assert_eq!(*zone, (1, "two"));
        /// # Ok::<(), zonal::Error>(())
        /// ```
        #[zoned(name = "Tuple")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name<$($field),*>($(pub $field),*);

        impl<$($field: Copy),*> $name<$($field),*> {
            /// A copy, as std's tuple.
            #[inline]
            pub fn get(&self) -> ($($field,)*) {
                ($(self.$index,)*)
            }
        }

        impl<$($field: Debug),*> Debug for $name<$($field),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                ($(&self.$index,)*).fmt(f)
            }
        }

        #[cfg(feature = "serde")]
        impl<$($field: ::serde::Serialize),*> ::serde::Serialize for $name<$($field),*> {
            fn serialize<To: ::serde::Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
                ($(&self.$index,)*).serialize(to)
            }
        }

        impl<$($field: PartialEq<$other>, $other),*> PartialEq<($($other,)*)> for $name<$($field),*> {
            #[inline]
            fn eq(&self, other: &($($other,)*)) -> bool {
                $(self.$index == other.$index)&&*
            }
        }

        impl<'z, Home: Discipline, $($field: Zoned<Home>, $other: Place<'z, $field, Home>),*>
            Place<'z, $name<$($field),*>, Home> for ($($other,)*)
        {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, $name<$($field),*>, Home>) -> Placed<'s> {
                slot.put($new($(self.$index),*))
            }
        }

        impl<$($field: Key),*> Key for ($($field,)*) {
            #[inline]
            fn feed<'a, Mixer: Mix>(&'a self, digest: &mut Digest<'a, Mixer>) {
                $(self.$index.feed(digest);)*
            }
        }

        impl<$($field, $other: Query<$field>),*> Query<$name<$($field),*>> for ($($other,)*) {
            #[inline]
            fn matches(&self, key: &$name<$($field),*>) -> bool {
                $(self.$index.matches(&key.$index))&&*
            }
        }

        impl<$($field, $other: OrdQuery<$field>),*> OrdQuery<$name<$($field),*>> for ($($other,)*) {
            #[inline]
            fn order(&self, key: &$name<$($field),*>) -> Ordering {
                Ordering::Equal$(.then_with(|| self.$index.order(&key.$index)))*
            }
        }

        impl<$($field: Mirror),*> Mirror for ($($field,)*) {
            type Zoned = $name<$($field::Zoned),*>;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = $($field::RECURSES)||*;
            const PLAIN: Option<Plain<Self, Self::Zoned>> = plain_tuple!($($index)*);

            #[inline]
            fn write<'s, 'z>(&self, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                slot.put($new($(writer.field::<Itself, $field>(stringify!($index), &self.$index)),*))
            }

            #[inline]
            fn list_to_write<'a>(&'a self, blocks: &mut ToWrite<'a>) {
                $(self.$index.list_to_write(blocks);)*
            }
        }

        impl<'a, $($field: Restore<'a>),*> Restore<'a> for ($($field,)*) {
            #[inline]
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<Self> {
                Ok(($(restorer.field::<Itself, $field>(stringify!($index), &zoned.$index)?,)*))
            }

            #[inline]
            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                $($field::list_to_restore(&zoned.$index, blocks);)*
            }
        }
    )*};
}

tuples! {
    Tuple1 NewTuple1: 0 A M;
    Tuple2 NewTuple2: 0 A M, 1 B N;
    Tuple3 NewTuple3: 0 A M, 1 B N, 2 C O;
    Tuple4 NewTuple4: 0 A M, 1 B N, 2 C O, 3 D P;
    Tuple5 NewTuple5: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q;
    Tuple6 NewTuple6: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R;
    Tuple7 NewTuple7: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S;
    Tuple8 NewTuple8: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S, 7 H T;
    Tuple9 NewTuple9: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S, 7 H T, 8 I U;
    Tuple10 NewTuple10: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S, 7 H T, 8 I U, 9 J V;
    Tuple11 NewTuple11: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S, 7 H T, 8 I U, 9 J V, 10 K W;
    Tuple12 NewTuple12: 0 A M, 1 B N, 2 C O, 3 D P, 4 E Q, 5 F R, 6 G S, 7 H T, 8 I U, 9 J V, 10 K W, 11 L X;
}
