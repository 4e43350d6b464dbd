//! What it takes for a type to live in a zone.

use crate::compare::EqualByParts;
use crate::format::schema::Shape;
use crate::raw::{Access, CopyFrom, Describer, Discipline, Extent, Region, Visitor};

/// A type that can be stored in a zone of the discipline `D`.
///
/// [`#[zoned]`](crate::zoned) implements it. Name it to write a function for any zoned type:
///
/// ```
/// use zonal::{Discipline, Mut, Zone};
///
/// fn drop_first<T: zonal::Zoned<D>, D: Discipline>(list: &mut Mut<'_, zonal::Vec<T, D>, D>) {
///     list.remove(0);
/// }
///
/// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["a", "b"]);
/// zone.edit(|z| drop_first(z));
/// assert_eq!(*zone, ["b"]);
/// ```
///
/// # Safety
///
/// The type is at most 8-aligned, has a layout that no compiler changes, has no interior mutability and no
/// destructor of its own, and is `Copy` only if it holds no pointer. The constants and [`walk`](Self::walk)
/// describe all of its bytes, and safe code cannot move one of its pointers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live in a `{D}` zone",
    label = "not a zoned type of this discipline",
    note = "for std's `String`, `Vec`, `Box`, `HashMap` and `HashSet`, write `zonal::String` and so on; for `Rc` or a reference, `zonal::Ref`",
    note = "for `Duration`, `SystemTime` and addresses, write `zonal::Duration`, `zonal::Timestamp` and `zonal::net::IpAddr`; `Uuid` needs the `uuid` feature",
    note = "put `#[zoned]` on your own types; `#[zoned(in Slab)]` or a `D: Discipline` parameter chooses the discipline, and all fields must share it"
)]
pub unsafe trait Zoned<D: Discipline>:
    Extent + for<'z> CopyFrom<'z, Self, D> + EqualByParts + Send + Sync + 'static
{
    /// Whether its inline bytes can hold a pointer.
    const POINTERS: bool;

    /// Whether some inline bytes besides pointers can be invalid.
    const CHECKED: bool;

    /// Whether some inline bytes can be padding.
    const PADDED: bool;

    /// How containers hand out a value of this type.
    type Access: Access<Self, D>
    where
        Self: Sized;

    /// What a [`Mut`](crate::Mut) of it dereferences to.
    type View<'z>: ?Sized;

    /// The view of the value at `at`, carrying `scope` if it has room for it.
    fn view<'z>(at: *mut u8, scope: usize) -> *mut Self::View<'z>;

    /// Reports the inline bytes of the value at `at` to `visitor`, in order of address.
    ///
    /// # Errors
    ///
    /// If the visitor stops the walk.
    ///
    /// # Safety
    ///
    /// `at` is aligned and readable for the value. It holds a valid one, or the visitor validates and the bytes
    /// are initialized; so a walk reads only plain integers, and makes no reference to the value.
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop>;

    /// The type's entry in an image's schema.
    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region;
}

/// A type that can be the root of a zone. It names the type's discipline, so that [`Zone<T>`](crate::Zone) needs no
/// second parameter. That is [`Relocatable`](crate::Relocatable) for a type without pointers.
///
/// ```
/// use zonal::{Discipline, Relocatable, Zone};
///
/// fn image_size<T: zonal::Root<Discipline = Relocatable>>(zone: &Zone<T>) -> usize {
///     zone.to_bytes().len()
/// }
///
/// assert!(image_size(&Zone::<zonal::Vec<u8>>::new([0; 100])) > image_size(&Zone::<u8>::new(0)));
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a zoned type", note = "put `#[zoned]` on it")]
pub trait Root: Zoned<Self::Discipline> {
    /// The discipline of a zone with this root.
    type Discipline: Discipline;
}
