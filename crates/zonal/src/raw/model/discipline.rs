//! The traits that define a type of zone.

use alloc::vec::Vec;
use core::fmt::Debug;
use core::hash::Hash;
use core::ops::Range;
use core::ptr::NonNull;

use crate::PlaceError;
use crate::raw::{Compactor, Hold, Memory, Spot, Word, Zoned};

/// A kind of zone: how it allocates, and how it stores a pointer.
///
/// Most programs use the default, [`Relocatable`](crate::Relocatable), and never name this trait.
/// [Your own zone type](crate::manual::custom_zones) shows how to implement it.
///
/// The supertraits let `#[derive]` work on types that are generic over the discipline.
///
/// ```
/// use zonal::{Discipline, Heap, Relocatable, Zone, zoned};
///
/// // One definition serves the heap and every type of zone.
/// #[zoned]
/// struct Name<D: Discipline>(zonal::String<D>);
///
/// let on_heap: Name<Heap> = Heap::build(NewName("ash"));
/// let in_zone = Zone::<Name<Relocatable>>::new(&on_heap);
/// assert_eq!(in_zone.0, "ash");
/// ```
///
/// # Safety
///
/// - A *block* from [`alloc`](Self::alloc) is 8-aligned, has exposed provenance, overlaps no other, and stays
///   in place, also when the context moves, for as long as the zone can reach it.
/// - [`lower`](Self::lower) and [`materialize`](Self::materialize) depend on their arguments alone and never
///   panic. For a slot and a different, 8-aligned target that lie within [`REACH`](Self::REACH) bytes of each
///   other, `lower` gives a non-zero even word that `materialize` turns back into the target.
/// - All blocks of one context lie within `REACH` bytes of each other.
pub unsafe trait Discipline: Copy + Debug + Default + Ord + Hash + Send + Sync + 'static {
    /// A stored pointer: `u32` or `u64`.
    type Word: Word;

    /// The allocator of one zone, which we call its *context*.
    type Context: Send + Sync + 'static;

    /// How many bytes a stored pointer can span, which is also the largest image. `u64::MAX` means anywhere.
    const REACH: u64;

    /// Whether its collector is incremental, so that marking may be in progress while an edit runs. If so, and if
    /// [`is_marking`](Self::is_marking) says so as the edit begins, the edit calls
    /// [`before_write`](Self::before_write), [`moved`](Self::moved) and [`found`](Self::found). `zonal_slab::Slab`
    /// shows how they are used.
    const MARKS_IN_STEPS: bool = false;

    /// The allocator of a new zone, with default settings.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    fn context() -> Result<Self::Context, PlaceError>;

    /// Allocates a block of `size` bytes. It need not be initialized.
    ///
    /// # Errors
    ///
    /// If memory runs out or the zone is full.
    ///
    /// # Safety
    ///
    /// `size` is a non-zero multiple of 8.
    unsafe fn alloc(context: &mut Self::Context, size: usize) -> Result<NonNull<u8>, PlaceError>;

    /// The word to store at address `slot` so that it points at address `target`.
    fn lower(target: usize, slot: usize) -> Self::Word;

    /// The address that `word`, stored at address `slot`, points at.
    fn materialize(word: Self::Word, slot: usize) -> usize;

    /// Grows a block to `new` bytes, keeping its first `old`. On an error the block is untouched.
    ///
    /// # Errors
    ///
    /// If memory runs out or the zone is full.
    ///
    /// # Safety
    ///
    /// `block` is a live block of this context with at least `old` bytes, `old <= new`, and both are multiples
    /// of 8. The caller afterwards uses only the block that is returned.
    #[inline]
    unsafe fn resize(
        context: &mut Self::Context,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        // SAFETY: `new` is a block's size, both blocks have `old` bytes, and blocks do not overlap.
        unsafe { Self::alloc(context, new).inspect(|grown| grown.copy_from_nonoverlapping(block, old)) }
    }

    /// Frees a block at once. Only [`Heap`](crate::Heap) does anything here.
    ///
    /// # Safety
    ///
    /// `block` is a live block of this discipline and is never used again.
    #[inline(always)]
    unsafe fn free(_block: NonNull<u8>) {}

    /// Runs when [`set`](crate::Mut::set) has replaced a value. The blocks that it owned may be used again.
    ///
    /// # Safety
    ///
    /// `old` holds the bytes of a valid `T` of this context that lay at its anchor. Unless the discipline is the
    /// heap, neither it nor what it owns is used again.
    #[inline(always)]
    unsafe fn overwritten<T: Zoned<Self>>(_context: &mut Self::Context, _old: Spot) {}

    /// Runs as an edit begins, when no [`Handle`](crate::Handle) or reference into the zone exists: the moment
    /// at which a collector may reclaim what `root` does not reach.
    ///
    /// # Safety
    ///
    /// `root` is a block of this context that holds a valid `T`.
    #[inline(always)]
    unsafe fn before_edit<T: Zoned<Self>>(_context: &mut Self::Context, _root: NonNull<u8>) {}

    /// Runs now and then while a long list is built in the order of the image, so that checksums can be computed while
    /// the bytes are still in the cache.
    ///
    /// # Safety
    ///
    /// The addresses `elements` lie in a block of this context that ends at `block_end`. If the zone's types can be
    /// placed in order, then those bytes and all later blocks are initialized, and are as its image will have them.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn finished(_context: &mut Self::Context, _elements: Range<usize>, _block_end: usize) {}

    /// Whether the collector is marking. It is asked once for each edit, after [`before_edit`](Self::before_edit).
    #[inline(always)]
    fn is_marking(_context: &Self::Context) -> bool {
        false
    }

    /// Runs before any pointer in the inline bytes of `count` consecutive values is overwritten, moved or removed. They
    /// are one whole object, or elements of a list. It does not run for the root, which every edit has open.
    ///
    /// # Safety
    ///
    /// `first` holds that many valid `T`s of this context.
    #[inline(always)]
    unsafe fn before_write<T: Zoned<Self> + ?Sized>(
        _context: &mut Self::Context,
        _first: *mut u8,
        _count: usize,
    ) {
    }

    /// Runs just before or just after `count` consecutive values change their address, so that a collector which has
    /// noted where [weak references](crate::raw::Visitor::weak) lie does not lose track of one.
    ///
    /// # Safety
    ///
    /// `values` holds the bytes of that many valid `T`s of this context, lowered for its anchor.
    #[inline(always)]
    unsafe fn moved<T: Zoned<Self>>(_context: &mut Self::Context, _values: Spot, _count: usize) {}

    /// Runs when an edit takes a handle to a shared object, or copies a pointer to one, that it has found by reading.
    /// It may have come there through a weak reference, or through an export that it goes on to withdraw.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of this context.
    #[inline(always)]
    unsafe fn found<T: Zoned<Self> + ?Sized>(_context: &mut Self::Context, _object: NonNull<u8>) {}

    /// How a commit copies a changed `T`. Only the discipline whose zones can live in a file gives one.
    #[doc(hidden)]
    #[inline(always)]
    fn repack<T: Zoned<Self> + ?Sized>() -> Option<Repack> {
        None
    }
}

/// Has a commit's packer copy the value at an address to an offset in the file, given the value's size.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "std"), expect(dead_code))]
pub struct Repack(pub(in crate::raw) unsafe fn(*mut (), *mut u8, usize, usize) -> Result<(), PlaceError>);

/// A discipline whose zones are self-contained, and so can have shared objects, be compacted and be saved.
///
/// ```
/// use zonal::{Empty, Ref, Relocatable, Zone, zoned};
///
/// // A type with a `Ref` needs a region.
/// #[zoned]
/// struct Chain<D: zonal::Region> { next: Option<Ref<Chain<D>, D>> }
///
/// let zone = Zone::<Chain<Relocatable>>::new(NewChain { next: Empty });
/// assert!(zone.next.is_none());
/// ```
///
/// # Safety
///
/// - [`lower`](Discipline::lower) gives the same word when slot and target move by the same multiple of 8.
/// - If [`NUMBERS_OBJECTS`](Self::NUMBERS_OBJECTS) is set: `lower` also works for a target equal to its slot,
///   [`number`](Self::number) is as it describes, and the discipline neither adopts nor is [`Viewable`].
/// - It does not override [`free`](Discipline::free): a transaction may go back to any block.
/// - Each other method that it overrides is as it describes.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` zone has no shared objects and no images",
    note = "`Ref`, `add`, saving and compacting need `Relocatable` or `Slab`; in generic code, write `D: Region`"
)]
pub unsafe trait Region: Discipline {
    /// The name that images record.
    const NAME: &'static str;

    /// Whether [`number`](Self::number) identifies shared objects. Otherwise each gets an 8-byte header.
    const NUMBERS_OBJECTS: bool = false;

    /// Whether it can [`adopt`](Self::adopt) an image. Otherwise objects are copied out of one, one by one.
    const ADOPTS: bool = false;

    /// The bytes handed out so far and not reclaimed.
    fn used(context: &Self::Context) -> usize;

    /// A unique number for the live block at `address`, or `None` if the address is outside this zone. Copying a
    /// zone makes a table as long as [`numbers`](Self::numbers).
    fn number(_context: &Self::Context, _address: usize) -> Option<usize> {
        None
    }

    /// An exclusive upper bound on every [`number`](Self::number).
    fn numbers(_context: &Self::Context) -> usize {
        0
    }

    /// A bitmap of the blocks that would survive a collection. Bit `n % 64` of word `n / 64` is clear if a
    /// collection would free the block with the [number](Self::number) `n`. A copy of the zone leaves such an
    /// object out, if only [weak](crate::raw::Visitor::weak) references reach it.
    ///
    /// # Errors
    ///
    /// If there is no memory for the bitmap.
    ///
    /// # Safety
    ///
    /// `root` is a block of this context that holds a valid `T`, and no edit is open.
    unsafe fn survivors<T: Zoned<Self>>(
        _context: &Self::Context,
        _root: *mut u8,
    ) -> Result<Vec<u64>, PlaceError> {
        Ok(Vec::new())
    }

    /// Runs while a zone that numbers its objects is compacted, to take along the roots that `old` holds itself.
    ///
    /// # Errors
    ///
    /// If the copy has no room for them.
    ///
    /// # Safety
    ///
    /// The compactor copies out of `old`, and just one of the two contexts is kept.
    unsafe fn carry_over(
        _old: &Self::Context,
        _compactor: &mut Compactor<'_, '_, Self>,
    ) -> Result<(), PlaceError> {
        Ok(())
    }

    /// Runs when a zone that numbers its objects has been cloned or compacted, to give the copy its share of the
    /// [host values](crate::raw::Visitor::host) that `old` holds.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// The compactor has finished copying out of `old`.
    unsafe fn share_host_values(
        _old: &Self::Context,
        _compactor: &mut Compactor<'_, '_, Self>,
    ) -> Result<(), PlaceError> {
        Ok(())
    }

    /// Keeps a shared object from being collected until the result is dropped. A region with a collector must
    /// implement this, or a zone's exports would dangle.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of this context.
    unsafe fn hold<T: Zoned<Self> + ?Sized>(
        _context: &mut Self::Context,
        _object: NonNull<u8>,
    ) -> Result<Option<Hold>, PlaceError> {
        Ok(None)
    }

    /// Runs as a [transaction](crate::Zone::transact) begins, after [`before_edit`](Discipline::before_edit). Until it
    /// ends, the zone only calls [`alloc`](Discipline::alloc) for memory.
    fn begin_transaction(_context: &mut Self::Context) {}

    /// Whether the block at `address` is known to have been allocated in the open transaction. Its old bytes are then
    /// not saved.
    fn is_new(_context: &Self::Context, _address: usize) -> bool {
        false
    }

    /// Runs as a transaction ends. Unless it is `kept`, its blocks are garbage that may point at live ones: a region
    /// that has roots of its own must drop those that were made meanwhile.
    ///
    /// # Safety
    ///
    /// Unless it is `kept`, the zone reaches no block that was allocated since the transaction began.
    unsafe fn end_transaction(_context: &mut Self::Context, _kept: bool) {}

    /// Where the blocks start, if they follow each other with no gap in the order of allocation and so make up the
    /// [used](Self::used) bytes. A freshly built zone is then saved by copying them.
    fn sole_segment(_context: &Self::Context) -> Option<NonNull<u8>> {
        None
    }

    /// An empty allocator with the settings of this one, for a copy of its zone.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    fn context_like(_context: &Self::Context) -> Result<Self::Context, PlaceError> {
        Self::context()
    }

    /// Drops every block of the context and takes the bytes of `memory` as one block in their place, returning
    /// its address. After an error nothing has changed. It is called only if [`ADOPTS`](Self::ADOPTS) is set.
    ///
    /// # Errors
    ///
    /// If memory runs out, or the bytes exceed the zone's limit.
    ///
    /// # Safety
    ///
    /// The memory's length is a non-zero multiple of 8. If it is taken, no earlier block is used again.
    unsafe fn adopt(_context: &mut Self::Context, _memory: Memory) -> Result<NonNull<u8>, PlaceError> {
        Err(PlaceError::Full)
    }
}

/// A region whose images can be read in place, with [`Zone::view`](crate::Zone::view).
///
/// ```
/// use zonal::{Discipline, Zone};
///
/// fn holds_a<T: zonal::Root<Discipline: zonal::Viewable>>(bytes: &[u8]) -> bool {
///     Zone::<T>::view(bytes).is_ok()
/// }
///
/// let image = Zone::<u8>::new(1).to_bytes();
/// assert!(holds_a::<u8>(&image) && !holds_a::<u16>(&image));
/// ```
///
/// # Safety
///
/// [`Region::NUMBERS_OBJECTS`] is not set: an image held in one of a zone's own byte vectors would pass for
/// part of that zone.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` zone cannot be read in place",
    note = "open it with `from_bytes` or `open`, or a nested one with `to_zone`"
)]
pub unsafe trait Viewable: Region {}
