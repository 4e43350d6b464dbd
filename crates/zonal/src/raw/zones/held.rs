//! A part of a zone, with a share in the zone.

use alloc::sync::Arc;
use core::cmp::Ordering;
use core::convert::Infallible;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Deref;
use core::ptr::NonNull;

use crate::raw::{Root, Zone};

/// A reference-counted pointer to any part of a read-only zone. It has no lifetime, and keeps the zone alive until
/// its last clone is dropped.
///
/// It dereferences to the part. As with `Arc`, its own functions are written `Held::map(held, ..)`, so that they do
/// not hide the part's methods.
///
/// ```
/// use zonal::{Held, Zone};
///
/// fn second_word() -> Held<str> {
///     let zone = Zone::<zonal::Vec<zonal::String>>::new(["first", "second"]);
///     Held::map(zone.hold(), |words| words[1].as_str())
/// }
///
/// let word = second_word();
/// assert_eq!(std::thread::spawn(move || word.len()).join().unwrap(), 6);
/// ```
///
/// See [Holding a zone open](crate::manual::memory#holding-a-zone-open) in the manual.
pub struct Held<T: ?Sized> {
    /// Valid for as long as `zone` lives, which nothing can edit any more.
    part: NonNull<T>,
    zone: Arc<dyn Send + Sync>,
}

// SAFETY: it acts as a `&T` beside an `Arc` that is `Send` and `Sync`.
unsafe impl<T: Sync + ?Sized> Send for Held<T> {}
// SAFETY: sharing it shares only a `&T` and that `Arc`.
unsafe impl<T: Sync + ?Sized> Sync for Held<T> {}

impl<T: Root> Zone<T> {
    /// Makes the zone read-only, and returns its root as a [`Held`], which owns the zone.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let names = Zone::<zonal::Vec<zonal::String>>::new(["ash", "elm"]).hold();
    /// let other = names.clone();
    /// assert_eq!(std::thread::spawn(move || other.len()).join().unwrap(), names.len());
    /// ```
    pub fn hold(self) -> Held<T> {
        Held::map(Held::new(self), |zone| &**zone)
    }
}

impl<T: Send + Sync + 'static> Held<T> {
    /// Holds any owner of zoned data: a whole [`Zone`], or a buffer or mapping in which to
    /// [`view`](Zone::view) an image.
    ///
    /// ```
    /// use zonal::{Held, Zone};
    ///
    /// let image = Zone::<zonal::String>::new("read in place").to_bytes();
    /// let text = Held::try_map(Held::new(image), |image| Zone::<zonal::String>::view(image))?;
    /// assert_eq!(*text, "read in place");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(owner: T) -> Held<T> {
        let zone = Arc::new(owner);
        Held { part: NonNull::from(&*zone), zone }
    }
}

// A lifetime in `T` or `U` would let a closure return a borrow that ends before the zone does.
impl<T: ?Sized + 'static> Held<T> {
    /// Makes a `Held` for something that is reachable from this one, such as a field.
    ///
    /// ```
    /// use zonal::{Held, Zone};
    ///
    /// let names = Zone::<zonal::Vec<zonal::String>>::new(["ash", "elm"]).hold();
    /// let second: Held<str> = Held::map(names, |names| names[1].as_str());
    /// assert_eq!(&*second, "elm");
    /// ```
    pub fn map<U: ?Sized + 'static>(this: Held<T>, part: impl FnOnce(&T) -> &U) -> Held<U> {
        let Ok(held) = Held::try_map(this, |whole| Ok::<_, Infallible>(part(whole)));
        held
    }

    /// Like [`map`](Self::map), for a part that may be absent.
    ///
    /// ```
    /// use zonal::{Held, Zone};
    ///
    /// let ages = Zone::<zonal::HashMap<zonal::String, u32>>::new([("oak", 300)]).hold();
    /// assert_eq!(Held::filter_map(ages.clone(), |ages| ages.get("oak")).as_deref(), Some(&300));
    /// assert!(Held::filter_map(ages, |ages| ages.get("elm")).is_none());
    /// ```
    pub fn filter_map<U: ?Sized + 'static>(
        this: Held<T>,
        part: impl FnOnce(&T) -> Option<&U>,
    ) -> Option<Held<U>> {
        Held::try_map(this, |whole| part(whole).ok_or(())).ok()
    }

    /// Like [`map`](Self::map), for a search that may fail.
    ///
    /// ```
    /// use zonal::{Held, Zone};
    ///
    /// let bytes = Zone::<zonal::Vec<u8>>::new(*b"text").hold();
    /// assert_eq!(&*Held::try_map(bytes, |bytes| str::from_utf8(bytes))?, "text");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn try_map<U: ?Sized + 'static, E>(
        this: Held<T>,
        part: impl FnOnce(&T) -> Result<&U, E>,
    ) -> Result<Held<U>, E> {
        // The closure accepts any lifetime, so its result lasts as long as `*this` does.
        Ok(Held { part: NonNull::from(part(&this)?), zone: this.zone })
    }

    /// Whether both point at the same object, not merely at equal ones.
    ///
    /// ```
    /// use zonal::{Held, Zone};
    ///
    /// let pair = Zone::<[u8; 2]>::new([7, 7]).hold();
    /// let [first, second] = [0, 1].map(|index| Held::map(pair.clone(), |pair| &pair[index]));
    /// assert!(first == second && !Held::ptr_eq(&first, &second));
    /// ```
    pub fn ptr_eq(a: &Held<T>, b: &Held<T>) -> bool {
        core::ptr::eq(a.part.as_ptr(), b.part.as_ptr())
    }
}

impl<T: ?Sized> Deref for Held<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this handle keeps the zone alive.
        unsafe { self.part.as_ref() }
    }
}

impl<T: ?Sized> Clone for Held<T> {
    fn clone(&self) -> Held<T> {
        Held { part: self.part, zone: Arc::clone(&self.zone) }
    }
}

impl<T: ?Sized> AsRef<T> for Held<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> core::borrow::Borrow<T> for Held<T> {
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Display + ?Sized> fmt::Display for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: PartialEq + ?Sized> PartialEq for Held<T> {
    fn eq(&self, other: &Held<T>) -> bool {
        T::eq(self, other)
    }
}

impl<T: Eq + ?Sized> Eq for Held<T> {}

impl<T: PartialOrd + ?Sized> PartialOrd for Held<T> {
    fn partial_cmp(&self, other: &Held<T>) -> Option<Ordering> {
        T::partial_cmp(self, other)
    }
}

impl<T: Ord + ?Sized> Ord for Held<T> {
    fn cmp(&self, other: &Held<T>) -> Ordering {
        T::cmp(self, other)
    }
}

impl<T: Hash + ?Sized> Hash for Held<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(self, state);
    }
}
