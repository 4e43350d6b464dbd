//! The argument of an edit.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};

use super::scope::Brand;
use crate::PlaceError;
use crate::raw::{Handle, InScope, Mut, Own, Place, Ref, Region, Root, Scope, Zoned};

/// A zone open for editing. It dereferences to the root's [`Mut`], and `z[handle]` gives a shared object's.
///
/// The lifetime `'z` brands this one edit: no [`Handle`] or [`Own`] can leave it or enter another.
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
