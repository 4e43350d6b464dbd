//! The four kinds of pointer, and the blocks that they point at.

pub(crate) mod boxed;
pub(crate) mod bytes;
pub(crate) mod list;
pub(crate) mod list_edit;
pub(crate) mod list_moves;
pub(crate) mod list_parts;
pub(crate) mod list_room;
pub(crate) mod nested;
pub(crate) mod node;
pub(crate) mod pair;
pub(crate) mod shared;
pub(crate) mod text;
pub(crate) mod text_edit;

/// The traits that every owning container of one word has.
macro_rules! owning_word {
    ([$($generics:tt)*] $ty:ty, $visit:ident $(::<$t:ty>)?, |$describer:pat_param| $describe:expr) => {
        // SAFETY: one word, which the walk reports as what it is.
        unsafe impl<$($generics)* D: Discipline> Zoned<D> for $ty {
            const POINTERS: bool = Self::VALID;
            const CHECKED: bool = false;
            const PADDED: bool = false;
            type Access = $crate::raw::Fat;
            $crate::raw::read_only_view!(D);

            #[inline(always)]
            unsafe fn walk<V: $crate::raw::Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
                // SAFETY: the container is one word, of the kind that is reported.
                unsafe { visitor.$visit$(::<$t>)?(at, 0) }
            }

            fn describe($describer: &mut $crate::raw::Describer) -> $crate::format::schema::Shape
            where
                D: $crate::raw::Region,
            {
                $describe
            }
        }

        // SAFETY: it is a transparent wrapper of its word.
        unsafe impl<$($generics)* D: Discipline> $crate::raw::StdOptional<D> for $ty {}

        impl<$($generics)* D: Discipline> $crate::raw::Root for $ty {
            type Discipline = D;
        }

        impl<$($generics)* D: Discipline> $crate::raw::model::word::Release for $ty {
            #[inline]
            unsafe fn release(at: *mut u8) {
                // SAFETY: the caller gives up a valid value of this type.
                unsafe { $crate::raw::walks::owned::release::<Self, D>(at) }
            }
        }
    };
}
use owning_word;
