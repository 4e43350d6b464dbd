//! What the entries of both maps have in common.

use crate::raw::{Direct, Fat};
use crate::{Discipline, Empty, Place, Zoned};

/// The default of a `T`, implemented on its [`Access`](crate::raw::Access) so that the two cases cannot overlap.
#[diagnostic::on_unimplemented(
    message = "`{T}` has no default in a zone",
    note = "`or_default` is for containers, options and `Copy` types with a `Default`; use `or_insert` for others"
)]
pub trait DefaultPlace<'z, T, D: Discipline> {
    /// Its place.
    fn default_place() -> impl Place<'z, T, D>;
}

impl<'z, T: Zoned<D> + Default + Place<'z, T, D>, D: Discipline> DefaultPlace<'z, T, D> for Direct {
    #[inline]
    fn default_place() -> impl Place<'z, T, D> {
        T::default()
    }
}

impl<'z, T: Zoned<D>, D: Discipline> DefaultPlace<'z, T, D> for Fat
where
    Empty: Place<'z, T, D>,
{
    #[inline]
    fn default_place() -> impl Place<'z, T, D> {
        Empty
    }
}

/// The methods of an entry that are written in terms of its `or_try_insert`.
macro_rules! or_insert_methods {
    () => {
        /// The value, open for editing, after inserting `value` if there was none.
        #[inline]
        #[track_caller]
        pub fn or_insert(self, value: impl Place<'z, V, D>) -> &'a mut Edit<'z, V, D> {
            crate::error::or_panic(self.or_try_insert(value))
        }

        /// Like [`or_insert`](Self::or_insert) with an empty container or option, or a `Copy` type's `Default`.
        ///
        /// ```
        /// use zonal::{Empty, Zone};
        ///
        /// let mut zone = Zone::<zonal::HashMap<char, zonal::Vec<zonal::String>>>::new(Empty);
        /// zone.edit(|z| {
        ///     for (initial, word) in [('a', "ash"), ('e', "elm"), ('a', "alder")] {
        ///         z.entry(initial).or_default().push(word);
        ///     }
        /// });
        /// assert_eq!(zone[&'a'], ["ash", "alder"]);
        /// ```
        #[inline]
        #[track_caller]
        pub fn or_default(self) -> &'a mut Edit<'z, V, D>
        where
            V::Access: DefaultPlace<'z, V, D>,
        {
            self.or_insert_with(V::Access::default_place)
        }

        /// Like [`or_insert`](Self::or_insert), and calls `value` only if it is needed.
        #[inline]
        #[track_caller]
        pub fn or_insert_with<P: Place<'z, V, D>>(self, value: impl FnOnce() -> P) -> &'a mut Edit<'z, V, D> {
            self.or_insert(crate::with(|slot| slot.put(value())))
        }
    };
}

pub(super) use or_insert_methods;
