//! The argument of an edit.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut, Range};

use super::scope::Brand;
use crate::PlaceError;
use crate::raw::{Handle, InScope, Mut, Own, Place, Ref, Region, Root, Scope, Zoned};

/// A zone that is being edited: the argument of the closure that you pass to `edit` or `transact`.
///
/// It dereferences to the root's [`Mut`], and `z[handle]` gives the `Mut` of a shared object.
///
/// The lifetime `'z` is unique to this edit, so no [`Handle`] or [`Own`] can leave it or enter another.
///
/// ```
/// use zonal::{Editor, Empty, Ref, Zone};
///
/// type Scores = zonal::Vec<Ref<u32>>;
///
/// // A function that edits shared objects takes the editor.
/// fn double_all(z: &mut Editor<'_, Scores>) {
///     for index in 0..z.len() {
///         let score = z[index].handle();
///         *z[score].as_plain_mut() *= 2;
///     }
/// }
///
/// let mut zone = Zone::<Scores>::new(Empty);
/// zone.edit(|z| {
///     let score = z.add(21);
///     z.push(score);
///     double_all(z);
/// });
/// assert_eq!(*zone[0], 42);
/// ```
///
/// See [Editing](crate::manual::guide#editing) in the guide.
pub struct Editor<'z, T: Root> {
    root: *mut Mut<'z, T>,
    brand: Brand<'z, T, ()>,
}

/// The calls of [`Scope`], so that they need no `scope()`.
macro_rules! scope_calls {
    ($($name:ident<U $(: ?$sized:ident)?>($argument:ident: $ty:ty) -> $out:ty $(where $region:ident)?;)*) => {$(
        #[doc = concat!("See [`Scope::", stringify!($name), "`].")]
        #[inline(always)]
        #[track_caller]
        pub fn $name<U: Zoned<T::Discipline> $(+ ?$sized)?>(&self, $argument: $ty) -> $out
        $(where T::Discipline: $region)?
        {
            self.scope().$name($argument)
        }
    )*};
}

impl<'z, T: Root> Editor<'z, T> {
    /// # Safety
    ///
    /// `root` is the root of the zone of `scope`, to which the editor gets exclusive access. If the scope is
    /// watched, the root has been announced.
    #[inline(always)]
    pub(crate) unsafe fn new(root: *mut u8, scope: &Scope<'z, T::Discipline>) -> Editor<'z, T> {
        Editor { root: Mut::from_raw(root.addr(), scope.raw_address()), brand: PhantomData }
    }

    scope_calls! {
        add<U: ?Sized>(place: impl Place<'z, U, T::Discipline>) -> Handle<'z, U, T::Discipline> where Region;
        try_add<U: ?Sized>(place: impl Place<'z, U, T::Discipline>)
            -> Result<Handle<'z, U, T::Discipline>, PlaceError> where Region;
        handle<U: ?Sized>(target: &Ref<U, T::Discipline>) -> Handle<'z, U, T::Discipline> where Region;
        try_handle<U: ?Sized>(target: &Ref<U, T::Discipline>)
            -> Result<Handle<'z, U, T::Discipline>, PlaceError> where Region;
        import<U: ?Sized>(source: &Ref<U, T::Discipline>) -> Handle<'z, U, T::Discipline> where Region;
        try_import<U: ?Sized>(source: &Ref<U, T::Discipline>)
            -> Result<Handle<'z, U, T::Discipline>, PlaceError> where Region;
        own<U>(place: impl Place<'z, U, T::Discipline>) -> Own<'z, U, T::Discipline>;
        try_own<U>(place: impl Place<'z, U, T::Discipline>) -> Result<Own<'z, U, T::Discipline>, PlaceError>;
    }

    /// Borrows one field of the root for reading and another for editing, at the same time.
    ///
    /// ```
    /// use zonal::{Empty, Zone, zoned};
    ///
    /// #[zoned]
    /// struct Shop { stock: zonal::HashMap<zonal::String, u32>, to_order: zonal::Vec<zonal::String> }
    ///
    /// let mut shop = Zone::<Shop>::new(NewShop { stock: [("bolt", 40), ("nut", 0)], to_order: Empty });
    /// shop.edit(|z| {
    ///     let (stock, to_order) = z.split(|z| &z.stock, |z| z.to_order_mut());
    ///     for (part, &count) in stock {
    ///         if count == 0 {
    ///             to_order.push(part);
    ///         }
    ///     }
    /// });
    /// assert_eq!(shop.to_order, ["nut"]);
    /// ```
    ///
    /// Only the root can be split, since no [`Ref`] leads to it. In a shared object, a `Ref` in the field that is read
    /// could lead back to the one that is edited. There, `take` the field out, and `set` it back.
    ///
    /// What is read must be of a zoned type. A view such as `zonal_writ::Value` covers no bytes, so its overlap could not
    /// be seen: pick the field, and take the view afterwards.
    ///
    /// # Panics
    ///
    /// If the two overlap, or if either is behind a pointer: pick the vector, and not one of its elements. Fields of
    /// fields are fine.
    #[track_caller]
    pub fn split<R: Zoned<T::Discipline> + ?Sized, E: Zoned<T::Discipline>>(
        &mut self,
        read: impl FnOnce(&T) -> &R,
        edit: impl for<'a> FnOnce(&'a mut Mut<'z, T>) -> &'a mut Mut<'z, E, T::Discipline>,
    ) -> (&R, &mut Mut<'z, E, T::Discipline>) {
        fn bytes_of<V: ?Sized>(value: &V) -> Range<usize> {
            let start = core::ptr::from_ref(value).addr();
            start..start + size_of_val(value)
        }

        // This comes first, since it may change the root, as `read` cannot.
        let edited = bytes_of(edit(self).as_value());
        let (root, part) = (bytes_of(self.as_value()), read(self.as_value()));
        let parts = [bytes_of(part), edited.clone()];
        assert!(
            parts.iter().all(|part| root.start <= part.start && part.end <= root.end),
            "`split` takes two fields of the root, not what lies behind a pointer"
        );
        assert!(
            parts[0].end <= edited.start || edited.end <= parts[0].start,
            "`split` takes fields that do not overlap"
        );
        // SAFETY: an `E` lies there, within the root, which is borrowed exclusively. The field that is read is zoned,
        // so it reaches only its own bytes and what they point at. It owns other blocks, and its `Ref`s lead to shared
        // objects, which the root is not and which a detached value cannot change.
        (part, unsafe { &mut *self.raw_part::<E>(edited.start) }.detached())
    }
}

impl<'z, T: Root> Deref for Editor<'z, T> {
    type Target = Mut<'z, T>;

    #[inline(always)]
    fn deref(&self) -> &Mut<'z, T> {
        // SAFETY: the root is live during the edit, and every way to change it borrows the editor.
        unsafe { &*self.root }
    }
}

impl<'z, T: Root> DerefMut for Editor<'z, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Mut<'z, T> {
        // SAFETY: the root is live during the edit, and the editor is the only way into the zone.
        unsafe { &mut *self.root }
    }
}

impl<'z, T: Root> InScope<'z, T::Discipline> for Editor<'z, T> {
    #[inline(always)]
    fn scope(&self) -> &Scope<'z, T::Discipline> {
        Mut::scope(self)
    }
}

impl<'z, T: Root<Discipline = D>, U: Zoned<D> + ?Sized, D: Region> Index<Handle<'z, U, D>> for Editor<'z, T> {
    type Output = Mut<'z, U, D>;

    #[inline(always)]
    fn index(&self, handle: Handle<'z, U, D>) -> &Mut<'z, U, D> {
        // SAFETY: the brand shows that the object is live, and every way to change it borrows the editor.
        unsafe { &*self.raw_part(handle.as_raw().addr().get()) }
    }
}

impl<'z, T: Root<Discipline = D>, U: Zoned<D> + ?Sized, D: Region> IndexMut<Handle<'z, U, D>>
    for Editor<'z, T>
{
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle<'z, U, D>) -> &mut Mut<'z, U, D> {
        // SAFETY: the brand shows that the object is live, and the editor is the only way into the zone.
        unsafe { self.open_object(handle.as_raw().as_ptr()) }
    }
}

/// Indexing stops at the first type that has any `Index`, so a root container's is passed on.
impl<'z, T: Root, I> Index<I> for Editor<'z, T>
where
    Mut<'z, T>: Index<I>,
{
    type Output = <Mut<'z, T> as Index<I>>::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &Self::Output {
        &(**self)[index]
    }
}

impl<'z, T: Root, I> IndexMut<I> for Editor<'z, T>
where
    Mut<'z, T>: IndexMut<I>,
{
    #[inline(always)]
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        &mut (**self)[index]
    }
}
