//! The ways that `with` and `as_str` name, for types that have no mirror of their own.

use alloc::boxed::Box;
use core::cell::{Cell, OnceCell, RefCell};
use core::error::Error;
use core::fmt::Display;
use core::str::FromStr;
use core::sync::atomic::{self, Ordering};
#[cfg(feature = "std")]
use std::sync::{Mutex, OnceLock, RwLock};

use super::restorer::{Restorer, ToRestore};
use super::via::{By, RestoreVia, Via};
use super::walk::Restored;
use super::writer::Writer;
use super::{Mirror, Mirrored, Restore};
use crate::{Placed, Slot};

/// Stores a `T` by converting it to another type, which implements [the `Mirror` trait](trait@crate::Mirror). A field names
/// it with `#[mirror(with = TheAdapter)]`, and for what a container holds, with `Vec<TheAdapter>`,
/// `HashMap<_, TheAdapter>` and so on.
///
/// ```
/// use std::error::Error;
/// use std::fmt::Alignment;
///
/// struct AsSign;
///
/// impl zonal::mirror::Adapter<Alignment> for AsSign {
///     type Stored = char;
///
///     fn store(alignment: &Alignment) -> Result<char, Box<dyn Error>> {
///         Ok(match alignment { Alignment::Left => '<', Alignment::Center => '^', Alignment::Right => '>' })
///     }
///
///     fn restore(sign: char) -> Result<Alignment, Box<dyn Error>> {
///         Ok(match sign { '<' => Alignment::Left, '^' => Alignment::Center, '>' => Alignment::Right, _ => Err("unknown sign")? })
///     }
/// }
///
/// #[derive(zonal::Mirror)]
/// struct Table { #[mirror(with = Vec<AsSign>)] columns: Vec<Alignment> }
///
/// let zone = zonal::to_zone(&Table { columns: vec![Alignment::Left, Alignment::Right] })?;
/// assert_eq!(zone.columns, ['<', '>']);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// See [Other fields](crate::manual::mirror#other-fields) in the manual.
pub trait Adapter<T>: 'static {
    /// What is stored in its place.
    type Stored: Mirror;

    /// Converts a value that is being written.
    ///
    /// # Errors
    ///
    /// An error fails the conversion, and is reported with the value's path.
    fn store(value: &T) -> Result<Self::Stored, Box<dyn Error>>;

    /// Converts a value that is being read.
    ///
    /// # Errors
    ///
    /// As for [`store`](Self::store).
    fn restore(stored: Self::Stored) -> Result<T, Box<dyn Error>>;
}

#[diagnostic::do_not_recommend]
impl<A: Adapter<T>, T> Via<T> for By<A> {
    type Zoned = Mirrored<A::Stored>;
    type Optional = <A::Stored as Mirror>::Optional;
    const RECURSES: bool = A::Stored::RECURSES;

    #[inline]
    fn write<'s, 'z>(value: &T, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
        A::store(value).map_err(|why| writer.refuse(why))?.write(slot, writer)
    }
}

impl<'a, A: Adapter<T, Stored: Restore<'a>>, T> RestoreVia<'a, T> for By<A> {
    #[inline]
    fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<T> {
        A::restore(A::Stored::restore(zoned, restorer)?).map_err(|why| restorer.refuse(why))
    }

    fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
        A::Stored::list_to_restore(zoned, blocks);
    }
}

/// Stores a value as text, through `Display` and `FromStr`. `#[mirror(as_str)]` is short for it, and also applies
/// it to the contents of any container but a map.
///
/// ```
/// #[derive(zonal::Mirror)]
/// struct Server { #[mirror(with = zonal::mirror::AsStr)] address: std::net::Ipv4Addr }
///
/// assert_eq!(zonal::to_zone(&Server { address: [192, 0, 2, 1].into() })?.address, "192.0.2.1");
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Debug)]
pub struct AsStr;

impl<T: Display + FromStr<Err: Display>> Adapter<T> for AsStr {
    type Stored = alloc::string::String;

    fn store(value: &T) -> Result<Self::Stored, Box<dyn Error>> {
        let mut text = Self::Stored::new();
        core::fmt::write(&mut text, format_args!("{value}"))?;
        Ok(text)
    }

    fn restore(text: Self::Stored) -> Result<T, Box<dyn Error>> {
        text.parse().map_err(|why| alloc::format!("{why}").into())
    }
}

/// Stores what a cell, lock or atomic holds at that moment. It waits for a lock, and refuses one that is poisoned or a
/// `RefCell` that is borrowed mutably.
///
/// ```
/// use std::sync::{Arc, Mutex};
/// use zonal::mirror::Content;
///
/// #[derive(zonal::Mirror)]
/// struct Counter { #[mirror(with = Arc<Content>)] hits: Arc<Mutex<u32>> }
///
/// assert_eq!(*zonal::to_zone(&Counter { hits: Arc::new(Mutex::new(7)) })?.hits, 7);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Debug)]
pub struct Content;

/// Each cell, with the type of its content, a guard or copy of that, and how to make the cell again.
macro_rules! cells {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $cell:ty => $content:ty, |$value:ident, $writer:pat_param| $open:expr, $make:expr;)*) => {$(
        $(#[$cfg])?
        impl<$($generics)*> Via<$cell> for By<Content> {
            type Zoned = Mirrored<$content>;
            type Optional = <$content as Mirror>::Optional;
            const RECURSES: bool = <$content>::RECURSES;

            #[inline]
            fn write<'s, 'z>($value: &$cell, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                let $writer = writer;
                Mirror::write($open, slot, writer)
            }
        }

        $(#[$cfg])?
        impl<'a, $($generics)*> RestoreVia<'a, $cell> for By<Content> where T: Restore<'a> {
            #[inline]
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$cell> {
                <$content>::restore(zoned, restorer).map($make)
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                <$content>::list_to_restore(zoned, blocks);
            }
        }
    )*};
}

cells! {
    [T: Mirror + Copy] Cell<T> => T, |cell, _| &cell.get(), Cell::new;
    [T: Mirror] RefCell<T> => T, |cell, writer| &*cell.try_borrow().map_err(|why| writer.refuse(why))?, RefCell::new;
    [T: Mirror] OnceCell<T> => Option<T>, |cell, _| &cell.get(), |value| value.map_or_else(OnceCell::new, OnceCell::from);
    #[cfg(feature = "std")]
    [T: Mirror] Mutex<T> => T, |lock, writer| &*lock.lock().map_err(|why| writer.refuse(why))?, Mutex::new;
    #[cfg(feature = "std")]
    [T: Mirror] RwLock<T> => T, |lock, writer| &*lock.read().map_err(|why| writer.refuse(why))?, RwLock::new;
    #[cfg(feature = "std")]
    [T: Mirror] OnceLock<T> => Option<T>, |cell, _| &cell.get(), |value| value.map_or_else(OnceLock::new, OnceLock::from);
}

macro_rules! atomics {
    ($($width:literal: $($atomic:ident $content:ty),*;)*) => {$($(
        #[cfg(target_has_atomic = $width)]
        impl Adapter<atomic::$atomic> for Content {
            type Stored = $content;

            fn store(atomic: &atomic::$atomic) -> Result<$content, Box<dyn Error>> {
                Ok(atomic.load(Ordering::SeqCst))
            }

            fn restore(content: $content) -> Result<atomic::$atomic, Box<dyn Error>> {
                Ok(content.into())
            }
        }
    )*)*};
}

atomics! {
    "8": AtomicBool bool, AtomicU8 u8, AtomicI8 i8;
    "16": AtomicU16 u16, AtomicI16 i16;
    "32": AtomicU32 u32, AtomicI32 i32;
    "64": AtomicU64 u64, AtomicI64 i64;
    "ptr": AtomicUsize usize, AtomicIsize isize;
}
