//! The methods of zonal's option, and editing both kinds of option.

use core::option::Option as StdOption;

use crate::error::or_panic;
use crate::raw::{Access, StdOptional};
use crate::{Discipline, Edit, Mut, Option, Place, PlaceError, Placed, Slot, Taken, Zoned};

impl<T> Option<T> {
    /// The value as a slice of one element, or of none.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        self.as_ref().map_or(&[], core::slice::from_ref)
    }

    /// A copy of the value.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::Option<u32>>::new(Some(3));
    /// assert_eq!(zone.get().unwrap_or(0), 3);
    /// ```
    #[inline]
    pub const fn get(&self) -> StdOption<T>
    where
        T: Copy,
    {
        self.as_ref().copied()
    }

    /// Whether the option is `None`.
    #[inline]
    pub const fn is_none(&self) -> bool {
        !self.is_some()
    }
}

impl<T> From<StdOption<T>> for Option<T> {
    #[inline]
    fn from(option: StdOption<T>) -> Option<T> {
        option.map_or(Option::None, Option::Some)
    }
}

impl<T> From<Option<T>> for StdOption<T> {
    #[inline]
    fn from(option: Option<T>) -> StdOption<T> {
        match option {
            Option::None => None,
            Option::Some(value) => Some(value),
        }
    }
}

impl<T: PartialEq> PartialEq<StdOption<T>> for Option<T> {
    fn eq(&self, other: &StdOption<T>) -> bool {
        self.as_ref() == other.as_ref()
    }
}

impl<'z, T: Zoned<D>, P: Place<'z, T, D>, D: Discipline> Place<'z, Option<T>, D> for Option<P> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Option<T>, D>) -> Placed<'s> {
        slot.put(StdOption::<P>::from(self))
    }
}

macro_rules! option_edits {
    ($($option:ident where T: $bound:ident;)*) => {$(
        impl<'z, T: $bound<D>, D: Discipline> Mut<'z, $option<T>, D> {
            /// The value, open for editing, if there is one.
            ///
            /// ```
            /// use zonal::Zone;
            ///
            /// let mut zone = Zone::<Option<zonal::String>>::new(Some("note"));
            /// zone.edit(|z| {
            ///     if let Some(text) = z.as_mut() {
            ///         text.push('s');
            ///     }
            /// });
            /// assert_eq!(zone.as_deref(), Some("notes"));
            /// ```
            #[inline]
            pub fn as_mut(&mut self) -> StdOption<&mut Edit<'z, T, D>> {
                self.inner().map(T::Access::edit)
            }

            /// Moves the value out, leaving `None`.
            #[inline]
            pub fn take(&mut self) -> StdOption<Taken<'z, T, D>> {
                self.take_inner().map(T::Access::taken)
            }

            /// Like [`get_or_insert`](Self::get_or_insert), but returns an error instead of panicking.
            #[inline]
            pub fn try_get_or_insert(&mut self, value: impl Place<'z, T, D>) -> Result<&mut Edit<'z, T, D>, PlaceError> {
                if self.is_none() {
                    self.try_set(Some(value))?;
                }
                Ok(self.as_mut().expect("a value was just placed"))
            }

            /// The value, open for editing, after inserting `value` if there was none.
            ///
            /// ```
            /// use zonal::{Empty, Zone};
            ///
            /// let mut zone = Zone::<Option<zonal::Vec<u8>>>::new(Empty);
            /// zone.edit(|z| z.get_or_insert(Empty).push(1));
            /// assert_eq!(zone.as_deref(), Some(&[1][..]));
            /// ```
            #[inline]
            #[track_caller]
            pub fn get_or_insert(&mut self, value: impl Place<'z, T, D>) -> &mut Edit<'z, T, D> {
                or_panic(self.try_get_or_insert(value))
            }
        }
    )*};
}

option_edits! {
    StdOption where T: StdOptional;
    Option where T: Zoned;
}
