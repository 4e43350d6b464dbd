//! The two types of a value: [`Writ`] is the stored word, and `&Value` refers to any value, with or without a word.
//!
//! A `&Value` covers no bytes. Its address says where the value lies, and the length of its `[()]` is a *code* that
//! says what lies there. In the matrix `[[1, 2], [3, 4]]` of `u8`, only the whole has a word:
//!
//! | Value | Address | Code |
//! |---|---|---|
//! | `doc` | the word | [`WORD`] |
//! | `doc[1]` | the byte 3 | that of `u8`, plus the width 2 shifted by [`WIDTH_SHIFT`] |
//! | `doc[1][1]` | the byte 4 | that of `u8` |
//!
//! Invariant: what the code of a `&'a Value` says lies at its address, valid and unchanged during `'a`. In all of
//! `raw`, that something "lies at" an address also means that the provenance of its memory is exposed, as a zone's
//! always is.

use std::hint::assert_unchecked;
use std::num::NonZero;
use std::ops::Deref;
use std::{ptr, slice};

use zonal::raw::{List, pointer};

use super::word::{ABSENT, bare};
use crate::number::Element;

/// Any value of a document, always behind a reference, which borrows the document.
///
/// Indexing never panics: a missing key or index gives an [absent](Self::is_absent) value, and so does indexing
/// that.
///
/// ```
/// let doc = zonal_writ::writ!({ name: "zonal", sizes: [1, 2, 3] });
/// assert_eq!(doc["sizes"][2].as_i64(), Some(3));
/// assert!(doc["colour"]["red"].is_absent());
/// ```
///
/// A value cannot outlive its document, or be held across an edit:
///
/// ```compile_fail,E0502
/// let mut doc = zonal_writ::writ!({ name: "zonal" });
/// let name = &doc["name"];
/// doc.remove("/name").unwrap();
/// println!("{name}");
/// ```
///
/// Nor can it be [split](zonal::Editor::split) off from an edit. The [`Writ`] that holds it can:
///
/// ```
/// let mut zone = zonal::Zone::<[zonal_writ::Writ; 2]>::new(["read", "edited"]);
/// zone.edit(|z| {
///     let (read, edited) = z.split(|z| &z[0], |z| z.at(1));
///     edited.set(read);
/// });
/// assert_eq!(zone[1], "read");
/// ```
///
/// ```compile_fail,E0277
/// let mut zone = zonal::Zone::<[zonal_writ::Writ; 2]>::new(["read", "edited"]);
/// zone.edit(|z| {
///     let (read, edited) = z.split(|z| &*z[0], |z| z.at(0));
///     edited.set(read);
/// });
/// ```
#[repr(transparent)]
pub struct Value([()]);

/// A value as a zone stores it: one word, for a field of a [`#[zoned]`](zonal::zoned) type. It dereferences to
/// [`Value`](crate::Value), and is changed through [`Edit`](crate::Edit).
///
/// To store one, pass a [`Document`](crate::Document) or a reference to any value, which are copied deeply, or a
/// number, `bool`, `&str` or `()`.
///
/// ```
/// use zonal::{Zone, zoned};
/// use zonal_writ::{Edit, Writ, writ};
///
/// #[zoned]
/// struct Event { id: u64, details: Writ }
///
/// let mut zone = Zone::<Event>::new(NewEvent { id: 7, details: writ!({ tags: ["new"] }) });
/// zone.edit(|event| event.details_mut().push_at("/tags", "urgent"))?;
/// assert_eq!(zone.details["tags"][1], "urgent");
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// See [In a typed zone](crate::manual::writ#in-a-typed-zone) in the manual.
#[repr(transparent)]
pub struct Writ(NonZero<u64>);

/// The code of a word. That of a packed number is its [`Element`] plus one.
pub(super) const WORD: u32 = 0;
/// The code of a slot in a dense block.
pub(super) const SLOT: u32 = Element::ALL.len() as u32 + 1;
/// The code of a matrix's row is that of its numbers, with its width above these bits.
pub(super) const WIDTH_SHIFT: u32 = 4;

/// # Safety
///
/// What `code` says lies at `address` for all of `'a`.
#[inline]
pub(super) unsafe fn value_at<'a>(address: usize, code: u32) -> &'a Value {
    // SAFETY: a `Value` has no bytes, and nothing lies at null.
    unsafe {
        assert_unchecked(address != 0);
        &*(ptr::slice_from_raw_parts(pointer(address).cast::<()>(), code as usize) as *const Value)
    }
}

/// # Safety
///
/// A `T` lies at `address` for all of `'a`.
#[inline]
pub(super) unsafe fn at<'a, T>(address: usize) -> &'a T {
    // SAFETY: the caller knows of a `T` there, and `pointer` picks up its exposed provenance.
    unsafe { &*pointer(address).cast() }
}

/// # Safety
///
/// `len` values of `T` lie at `address` for all of `'a`. Even if there are none, it is aligned and not null.
#[inline]
pub(super) unsafe fn slice_at<'a, T>(address: usize, len: usize) -> &'a [T] {
    // SAFETY: the caller knows of that many there, and `pointer` picks up their exposed provenance.
    unsafe {
        assert_unchecked(address != 0);
        slice::from_raw_parts(pointer(address).cast(), len)
    }
}

/// # Safety
///
/// The block of a list of `T` lies at `address` for all of `'a`.
#[inline]
pub(super) unsafe fn list_at<'a, T>(address: usize) -> &'a [T] {
    // SAFETY: a list's header counts the elements that follow it.
    unsafe {
        let list = List::<T>::in_block(pointer(address));
        slice_at(list.element(0).addr(), list.count())
    }
}

/// Decodes a packed number's element type. `None` for any other code.
#[inline]
pub(super) fn element_in(code: u32) -> Option<Element> {
    // SAFETY: the variants of `Element` are numbered from 0, and `ALL` lists each once.
    (code.wrapping_sub(1) < Element::ALL.len() as u32)
        .then(|| unsafe { std::mem::transmute::<u8, Element>(code as u8 - 1) })
}

impl Deref for Writ {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        // SAFETY: a `Writ` exists only as a valid word of a zone, and it stays borrowed.
        unsafe { value_at(ptr::from_ref(self).addr(), WORD) }
    }
}

impl Value {
    /// The absent value, which indexing gives for a missing key or index.
    ///
    /// ```
    /// assert!(zonal_writ::Value::absent().is_absent());
    /// ```
    #[inline]
    pub fn absent() -> &'static Value {
        static NO_WORD: u64 = bare(ABSENT);
        // SAFETY: the word is static, and does not point.
        unsafe { value_at(ptr::from_ref(&NO_WORD).expose_provenance(), WORD) }
    }

    #[inline]
    pub(super) fn address_and_code(&self) -> (usize, u32) {
        (ptr::from_ref(self).addr(), self.0.len() as u32)
    }
}
