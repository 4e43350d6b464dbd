//! Aligned memory that holds an image.

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc, realloc};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::{fmt, slice};

use crate::PlaceError;
use crate::error::or_panic;
use crate::format::checksums::table_len;
use crate::format::{Counts, Header};
use crate::raw::Export;

/// Asks Linux to back a large buffer with huge pages. Filling it then takes a five-hundredth of the page faults, and
/// following pointers in it misses the processor's cache of pages far less.
#[cfg_attr(not(all(feature = "std", target_os = "linux")), expect(unused_variables))]
fn prefer_huge_pages(start: *const u8, size: usize) {
    #[cfg(all(feature = "std", target_os = "linux"))]
    if size >= 8 << 20 {
        // SAFETY: this advice changes no byte and no access, whichever pages it covers. If it is refused, nothing is lost.
        unsafe {
            let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(start.wrapping_sub(before).cast_mut().cast(), before + size, libc::MADV_HUGEPAGE);
        }
    }
}

/// An 8-aligned allocation with exposed provenance and any content.
pub(crate) struct Allocation {
    start: NonNull<u8>,
    /// A multiple of 8. Nothing is allocated if it is 0.
    size: usize,
}

// SAFETY: it owns its memory, like a `Box<[u8]>`.
unsafe impl Send for Allocation {}
// SAFETY: a shared reference gives only the address and the size.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(crate) const NONE: Allocation = Allocation { start: NonNull::<u64>::dangling().cast(), size: 0 };

    fn with(size: usize, allocate: impl FnOnce(Layout) -> *mut u8) -> Result<Allocation, PlaceError> {
        let layout =
            Layout::from_size_align(size.max(8), 8).map_err(|_| PlaceError::OutOfMemory)?.pad_to_align();
        let start = NonNull::new(allocate(layout)).ok_or(PlaceError::OutOfMemory)?;
        start.expose_provenance();
        Ok(Allocation { start, size: layout.size() })
    }

    pub(crate) fn new(size: usize) -> Result<Allocation, PlaceError> {
        // SAFETY: the layout's size is not zero.
        Allocation::with(size, |layout| unsafe { alloc(layout) })
    }

    /// For memory that is about to be written throughout, such as by reading a file.
    pub(crate) fn zeroed(size: usize) -> Result<Allocation, PlaceError> {
        // SAFETY: the layout's size is not zero.
        let allocation = Allocation::with(size, |layout| unsafe { alloc_zeroed(layout) })?;
        prefer_huge_pages(allocation.start(), allocation.size);
        Ok(allocation)
    }

    fn layout(&self) -> Layout {
        // SAFETY: `with` made this layout.
        unsafe { Layout::from_size_align_unchecked(self.size, 8) }
    }

    /// Changes the size, keeping the content that fits. After an error it is as it was.
    pub(super) fn resize(&mut self, size: usize) -> Result<(), PlaceError> {
        assert!(self.size != 0);
        // SAFETY: the memory was allocated with this layout, and the new size is that of a valid one and not zero.
        let resized =
            Allocation::with(size, |new| unsafe { realloc(self.start(), self.layout(), new.size()) })?;
        core::mem::forget(core::mem::replace(self, resized));
        Ok(())
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.size != 0 {
            // SAFETY: the memory was allocated with this layout.
            unsafe { dealloc(self.start.as_ptr(), self.layout()) }
        }
    }
}

/// The bytes of an image, aligned so that [`Zone::view`](crate::Zone::view) can read them in place.
///
/// It dereferences to `[u8]`, and is only a buffer: its content has not been validated.
///
/// ```
/// use zonal::{Image, Zone};
///
/// let bytes: Vec<u8> = Zone::<u32>::new(7).to_bytes().to_vec(); // a `Vec<u8>` promises no alignment
/// let image = Image::copy_of(&bytes)?;
/// assert_eq!(Zone::<u32>::view(&image)?, &7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Image {
    allocation: Allocation,
    /// This many bytes are initialized.
    len: usize,
}

impl Image {
    /// An empty buffer, for [`Zone::write_into`](crate::Zone::write_into).
    pub const fn new() -> Image {
        Image { allocation: Allocation::NONE, len: 0 }
    }

    /// An aligned copy of `bytes`.
    ///
    /// [`Image`] has an example.
    ///
    /// # Errors
    ///
    /// If there is no memory for it.
    pub fn copy_of(bytes: &[u8]) -> Result<Image, PlaceError> {
        let allocation = Allocation::new(bytes.len())?;
        // SAFETY: the allocation is new and large enough.
        unsafe { allocation.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(Image { allocation, len: bytes.len() })
    }

    /// A buffer of `len` zero bytes, to read an image into.
    ///
    /// ```
    /// use std::io::Read;
    /// use zonal::{Image, Zone};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    ///
    /// Zone::<u32>::new(7).save(&path)?;
    /// let mut file = std::fs::File::open(&path)?;
    /// let mut image = Image::zeroed(file.metadata()?.len() as usize)?;
    /// file.read_exact(&mut image)?;
    /// assert_eq!(*Zone::<u32>::from_image(image)?, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no memory for them.
    pub fn zeroed(len: usize) -> Result<Image, PlaceError> {
        Ok(Image { allocation: Allocation::zeroed(len)?, len })
    }

    /// Empties the image and makes room for at least `capacity` bytes; returns all the room that there is.
    pub(super) fn clear_for(&mut self, capacity: usize) -> Result<Range<*mut u8>, PlaceError> {
        self.len = 0;
        if self.allocation.size < capacity {
            self.allocation = Allocation::NONE;
            self.allocation = Allocation::new(capacity)?;
        }
        Ok(self.allocation.start()..self.allocation.start().wrapping_add(self.allocation.size))
    }

    /// # Safety
    ///
    /// The first `len` bytes of the allocation are initialized.
    pub(super) unsafe fn in_allocation(allocation: Allocation, len: usize) -> Image {
        Image { allocation, len }
    }

    pub(super) fn into_allocation(self) -> Allocation {
        self.allocation
    }

    /// Replaces the content with `head` followed by `body`, and leaves room for a table of checksums.
    pub(crate) fn set_to(&mut self, head: &[u8], body: &[u8]) -> Result<(), PlaceError> {
        let start = self.clear_for(head.len() + body.len() + table_len(body.len() as u64) as usize)?.start;
        // SAFETY: there is room for both, in memory that is the image's alone.
        unsafe {
            start.copy_from_nonoverlapping(head.as_ptr(), head.len());
            start.add(head.len()).copy_from_nonoverlapping(body.as_ptr(), body.len());
        }
        self.len = head.len() + body.len();
        Ok(())
    }

    /// # Safety
    ///
    /// The first `len` bytes of the room are initialized.
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// Makes room to [append](Self::append) `more` bytes. The room at least doubles when it grows.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) -> Result<(), PlaceError> {
        if more <= self.allocation.size - self.len { Ok(()) } else { self.grow_by(more) }
    }

    #[cfg(feature = "std")]
    #[cold]
    fn grow_by(&mut self, more: usize) -> Result<(), PlaceError> {
        let size = self.len.saturating_add(more).max(self.allocation.size.saturating_mul(2));
        if self.allocation.size == 0 {
            self.allocation = Allocation::new(size)?;
        } else {
            self.allocation.resize(size)?;
        }
        prefer_huge_pages(self.allocation.start(), self.allocation.size);
        Ok(())
    }

    /// Appends bytes for which there is room.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub(crate) fn append(&mut self, bytes: &[u8]) {
        assert!(bytes.len() <= self.allocation.size - self.len);
        // SAFETY: there is room for them after the initialized bytes, in memory that is the image's alone.
        unsafe {
            self.allocation.start().add(self.len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.len += bytes.len();
    }

    /// Completes an image that ends with its body, as `header` says: writes the header in today's version, and appends a
    /// table of checksums. That is all zeros until the image is sealed.
    pub(crate) fn complete(&mut self, header: Header) -> Result<(), PlaceError> {
        let header = header.with_table();
        let table = header.table_len() as usize;
        if self.allocation.size - self.len < table {
            self.allocation.resize(self.len + table)?;
        }
        // SAFETY: the allocation has room for this many bytes after the initialized ones.
        unsafe { self.allocation.start().add(self.len).write_bytes(0, table) };
        self.len += table;
        header.write(self);
        Ok(())
    }

    /// Keeps the first `len` bytes.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The memory of an image that is only a body.
    pub(super) fn into_body(mut self, counts: Counts) -> Memory {
        self.trim();
        let all = 0..self.len;
        Memory::from(self).into_body(all, counts)
    }

    /// Gives back the spare room, when there is enough of it to matter.
    pub(crate) fn trim(&mut self) {
        if self.allocation.size / 2 > self.len {
            // If the allocator will not, the image is only larger.
            let _ = self.allocation.resize(self.len);
        }
    }
}

impl Deref for Image {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `len` bytes are initialized.
        unsafe { slice::from_raw_parts(self.allocation.start(), self.len) }
    }
}

impl DerefMut for Image {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: `len` bytes are initialized.
        unsafe { slice::from_raw_parts_mut(self.allocation.start(), self.len) }
    }
}

impl AsRef<[u8]> for Image {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Default for Image {
    fn default() -> Image {
        Image::new()
    }
}

impl Clone for Image {
    fn clone(&self) -> Image {
        or_panic(Image::copy_of(self))
    }
}

impl<B: AsRef<[u8]> + ?Sized> PartialEq<B> for Image {
    fn eq(&self, other: &B) -> bool {
        **self == *other.as_ref()
    }
}

impl Eq for Image {}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} bytes, CRC-32 {:08x})", self.len, crc32fast::hash(self))
    }
}

impl From<Image> for Vec<u8> {
    fn from(image: Image) -> Vec<u8> {
        image.to_vec()
    }
}

/// Writable, 8-aligned bytes with exposed provenance, and whatever keeps them alive: what a region
/// [adopts](crate::Region::adopt).
pub struct Memory {
    bytes: NonNull<[u8]>,
    /// How many of them, at the end, are the table of exports.
    exports: usize,
    _owner: Owner,
}

#[expect(dead_code, reason = "held to be dropped")]
enum Owner {
    Image(Allocation),
    Other(Box<dyn Send + Sync>),
}

// SAFETY: the bytes belong to the owner, which is `Send` and `Sync`.
unsafe impl Send for Memory {}
// SAFETY: a shared reference gives only the address and the size, and the owner is `Sync`.
unsafe impl Sync for Memory {}

impl Memory {
    /// # Safety
    ///
    /// `bytes` is 8-aligned, initialized and writable, and nothing else uses it until `owner` is dropped.
    #[cfg(feature = "std")]
    pub(super) unsafe fn owned_by(bytes: NonNull<[u8]>, owner: impl Send + Sync + 'static) -> Memory {
        bytes.cast::<u8>().expose_provenance();
        Memory { bytes, exports: 0, _owner: Owner::Other(Box::new(owner)) }
    }

    /// The bytes.
    pub fn bytes(&self) -> NonNull<[u8]> {
        self.bytes
    }

    /// How many of the bytes count as [used](crate::Region::used): all but the table of exports.
    pub fn used(&self) -> usize {
        self.bytes.len() - self.exports
    }

    /// Narrows the memory to the body in `range`, which starts at a multiple of 8.
    pub(super) fn into_body(mut self, range: Range<usize>, counts: Counts) -> Memory {
        self.exports = counts.exports * size_of::<Export>();
        assert!(range.start.is_multiple_of(8) && range.start <= range.end && range.end <= self.bytes.len());
        // SAFETY: the range lies within the bytes.
        self.bytes =
            NonNull::slice_from_raw_parts(unsafe { self.bytes.cast().add(range.start) }, range.len());
        self
    }
}

impl From<Image> for Memory {
    fn from(image: Image) -> Memory {
        let bytes = NonNull::slice_from_raw_parts(image.allocation.start, image.len);
        Memory { bytes, exports: 0, _owner: Owner::Image(image.allocation) }
    }
}
