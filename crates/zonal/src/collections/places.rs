//! An array of places that differ in type.

use crate::{Discipline, Place, Placed, Slot, Zoned};

/// An array of [places](crate::Place) that differ in type, such as the variants of one enum. An ordinary array needs
/// all of its elements to be of one type.
///
/// ```
/// use zonal::{Zone, places, zoned};
///
/// #[zoned]
/// #[derive(Debug)]
/// enum Shape { Point, Circle(f64), Label { text: zonal::String } }
///
/// let mut shapes = Zone::<zonal::Vec<Shape>>::new(places![NewShape::Circle(2.0), NewShape::Point]);
/// shapes.edit(|z| z.extend(places![NewShape::Label { text: "north" }, NewShape::Point]));
/// assert_eq!(format!("{shapes:?}"), r#"[Circle(2.0), Point, Label { text: "north" }, Point]"#);
/// ```
///
/// It is for lists that are written out, of up to 50 places. For a longer one, `push` each.
#[macro_export]
macro_rules! places {
    // Each step gives the places so far and the next one a common type:
    // `[a] b, c` becomes `[Earlier(a), Last(b)] c`, and then `[Earlier(Earlier(a)), Earlier(Last(b)), Last(c)]`.
    (@join [$($joined:expr),*] $next:expr, $($rest:expr,)*) => {
        $crate::places!(
            @join [$($crate::__generated::OneOf::Earlier($joined),)* $crate::__generated::OneOf::Last($next)] $($rest,)*
        )
    };
    (@join [$($joined:expr),*]) => { [$($joined),*] };
    ($first:expr $(, $rest:expr)* $(,)?) => { $crate::places!(@join [$first] $($rest,)*) };
}

/// A place of one of two types.
#[derive(Clone, Copy, Debug)]
pub enum OneOf<A, B> {
    /// One of the first type.
    Earlier(A),
    /// One of the second.
    Last(B),
}

impl<'z, T: Zoned<D>, D: Discipline, A: Place<'z, T, D>, B: Place<'z, T, D>> Place<'z, T, D> for OneOf<A, B> {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
        match self {
            OneOf::Earlier(place) => slot.put(place),
            OneOf::Last(place) => slot.put(place),
        }
    }
}
