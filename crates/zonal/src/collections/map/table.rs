//! A map's index from hashes to positions, held in plain bytes.
//!
//! After a 16-byte head come groups of 8 slots: 8 control bytes, then 8 positions of 32 bits. A control byte is
//! [`EMPTY`], [`ERASED`], or `0x80` with the low 7 bits of the hash. A search starts at the group that the high
//! half of the hash scales to, and goes on to the next until it passes an empty slot.
//!
//! A transaction keeps a copy of every byte that is opened for writing. So an insertion or removal reads its way to
//! the slot, and then [opens](Writable::open) just that group and the count in the head.

use alloc::vec::Vec;
use core::ops::{Deref, Range};

use crate::collections::collect_scratch;

const HEAD: usize = 16;
/// Where in the head the seed, the room and the reseed floor are.
const SEED: Range<usize> = 0..8;
const ROOM: Range<usize> = 8..12;
const RESEED_FLOOR: Range<usize> = 12..16;
const GROUP: usize = 40;
const SLOTS: usize = 8;
/// The slots of a group that may be in use, on average.
const LOAD: usize = 6;

/// Chance explains a run of this many full groups in an index of any size.
const LONGEST_CHANCE_RUN: usize = 32;

/// The size of the smallest index.
pub(super) const SMALLEST: usize = HEAD + GROUP;

const EMPTY: u8 = 0;
const ERASED: u8 = 1;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = LOW_BITS << 7;

/// The most entries that a map can have.
pub(super) const MOST_ENTRIES: usize = (u32::MAX / 2) as usize;

type Group = [u8; GROUP];

#[inline]
fn controls(group: &Group) -> u64 {
    u64::from_le_bytes(group.as_chunks().0[0])
}

#[inline(always)]
fn position(group: &Group, slot: usize) -> usize {
    u32::from_le_bytes(group.as_chunks().0[2 + slot % SLOTS]) as usize
}

#[inline]
fn set_slot(group: &mut Group, slot: usize, control: u8, position: usize) {
    group[slot % SLOTS] = control;
    group.as_chunks_mut().0[2 + slot % SLOTS] = (position as u32).to_le_bytes();
}

/// The high bit of each control byte that is [`EMPTY`].
#[inline]
fn empty_slots(group: &Group) -> u64 {
    let controls = controls(group);
    !(controls | controls << 7) & HIGH_BITS
}

#[inline]
fn control_for(hash: u64) -> u8 {
    hash as u8 | 0x80
}

/// The high bit of each control byte that may stand for `hash`. A borrow can add a false one, but only that of a slot in use.
#[inline(always)]
fn candidates(group: &Group, hash: u64) -> u64 {
    let difference = controls(group) ^ LOW_BITS.wrapping_mul(control_for(hash).into());
    difference.wrapping_sub(LOW_BITS) & !difference & HIGH_BITS
}

/// The group at which a search for `hash` starts.
#[inline(always)]
fn home_among(groups: usize, hash: u64) -> usize {
    ((hash >> 32).wrapping_mul(groups as u64) >> 32) as usize
}

/// The position that `is_sought` among the `len` entries of a map whose index of `size` bytes is not in memory. `read` fills a
/// buffer from an offset of the index. A map without an index is searched entry by entry.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn find_by_reading<E>(
    size: usize,
    len: usize,
    key: &(impl crate::Key + ?Sized),
    mut read: impl FnMut(usize, &mut [u8]) -> Result<(), E>,
    mut is_sought: impl FnMut(usize) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    if size < SMALLEST {
        return (0..len).find_map(|at| is_sought(at).map(|is| is.then_some(at)).transpose()).transpose();
    }
    let (mut seed, mut group, groups) = ([0; 8], [0; GROUP], (size - HEAD) / GROUP);
    read(SEED.start, &mut seed)?;
    let hash = crate::collections::key::hash(key, u64::from_le_bytes(seed));
    let home = home_among(groups, hash).min(groups);
    for index in (home..groups).chain(0..home) {
        read(HEAD + index * GROUP, &mut group)?;
        let mut slots = candidates(&group, hash);
        while slots != 0 {
            let position = position(&group, slots.trailing_zeros() as usize / 8);
            if position < len && is_sought(position)? {
                return Ok(Some(position));
            }
            slots &= slots - 1;
        }
        if empty_slots(&group) != 0 {
            break;
        }
    }
    Ok(None)
}

/// Where a position is stored.
#[derive(Clone, Copy)]
pub(super) struct UsedSlot {
    group: usize,
    slot: usize,
    pub(super) position: usize,
}

/// The bytes of an index that is not empty.
pub(super) struct Table<B>(pub(super) B);

/// The size of an index with room for `entries`, and a little more so that most searches end in their first group.
pub(super) fn size_for(entries: usize) -> usize {
    entries.div_ceil(LOAD - 1).max(1).saturating_mul(GROUP).saturating_add(HEAD)
}

/// The largest index that fits in `bytes`, as its size and its capacity.
pub(super) fn largest_within(bytes: usize) -> (usize, usize) {
    let groups = bytes.saturating_sub(HEAD) / GROUP;
    (HEAD + groups * GROUP, groups * LOAD)
}

/// Bytes that can all be read, and of which a part can be opened for writing.
pub(super) trait Writable: Deref<Target = [u8]> {
    fn open(&mut self, range: Range<usize>) -> &mut [u8];
}

/// An index that is open as a whole, for changes to all of it.
impl Writable for &mut [u8] {
    #[inline]
    fn open(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self[range]
    }
}

/// The new position of each entry once some are removed, or [`GONE`].
pub(super) struct Renumbering {
    positions: Vec<u32>,
    len: usize,
}

const GONE: u32 = u32::MAX;

impl Renumbering {
    pub(super) fn keeping(marks: &[bool]) -> Renumbering {
        let mut len = 0;
        let positions = collect_scratch(marks.iter().map(|&is_kept| {
            len += u32::from(is_kept);
            if is_kept { len - 1 } else { GONE }
        }));
        Renumbering { positions, len: len as usize }
    }
}

impl<B: Deref<Target = [u8]>> Table<B> {
    #[inline(always)]
    fn in_head<const N: usize>(&self, field: Range<usize>) -> [u8; N] {
        self.0[field].as_chunks().0[0]
    }

    /// 0 until collisions make the map change to the strong hash.
    #[inline(always)]
    pub(super) fn seed(&self) -> u64 {
        u64::from_le_bytes(self.in_head(SEED))
    }

    /// How many more empty slots may be filled.
    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        u32::from_le_bytes(self.in_head(ROOM)) as usize
    }

    /// Below this many entries the map does not reseed, since the last time did not help.
    pub(super) fn reseed_floor(&self) -> usize {
        u32::from_le_bytes(self.in_head(RESEED_FLOOR)) as usize
    }

    #[inline(always)]
    fn groups(&self) -> &[Group] {
        self.0[HEAD..].as_chunks().0
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.groups().len() * LOAD
    }

    /// The group at which a search for `hash` starts.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        home_among(self.groups().len(), hash)
    }

    #[inline]
    fn after(&self, group: usize) -> usize {
        if group + 1 == self.groups().len() { 0 } else { group + 1 }
    }

    /// The first position under `hash` that `accept` gives a value for. It ends even in an index that is not
    /// [sound](Self::is_sound), which another type's `validate` hook may search before this one's has run.
    #[inline(always)]
    pub(super) fn find<T>(
        &self,
        hash: u64,
        mut accept: impl FnMut(usize) -> Option<T>,
    ) -> Option<(UsedSlot, T)> {
        let home = self.home(hash);
        let mut index = home;
        loop {
            let group = self.groups().get(index)?;
            let mut candidates = candidates(group, hash);
            while candidates != 0 {
                let slot = candidates.trailing_zeros() as usize / 8;
                let position = position(group, slot);
                if let Some(value) = accept(position) {
                    return Some((UsedSlot { group: index, slot, position }, value));
                }
                candidates &= candidates - 1;
            }
            if empty_slots(group) != 0 {
                return None;
            }
            index = Some(self.after(index)).filter(|&next| next != home)?;
        }
    }

    /// Where `position` is stored. It is sought everywhere if a key's hash has not stayed the same.
    #[inline]
    pub(super) fn locate(&self, hash: u64, wanted: usize) -> Option<UsedSlot> {
        let anywhere = || {
            let slots = (0..self.groups().len()).flat_map(|group| (0..SLOTS).map(move |slot| (group, slot)));
            slots
                .map(|(group, slot)| UsedSlot {
                    group,
                    slot,
                    position: position(&self.groups()[group], slot),
                })
                .find(|found| found.position == wanted && self.groups()[found.group][found.slot] >= 0x80)
        };
        self.find(hash, |position| (position == wanted).then_some(()))
            .map(|(found, ())| found)
            .or_else(anywhere)
    }

    /// Whether `full` lies in a longer run of full groups than chance explains. The bound grows with the root of
    /// the size, which balances the cost of reseeding against that of the run for keys chosen to collide.
    #[inline(never)]
    fn is_crowded_at(&self, full: usize) -> bool {
        let groups = self.groups();
        let (before, after) = groups.split_at(full);
        let is_full = |group: &&Group| empty_slots(group) == 0;
        let run = after.iter().chain(before).take_while(is_full).count()
            + before.iter().rev().chain(after.iter().rev()).take_while(is_full).count();
        run > LONGEST_CHANCE_RUN && run > LONGEST_CHANCE_RUN + groups.len().isqrt()
    }

    /// Whether the index has the form above, with one slot in use for each of `len` entries, and positions that add
    /// up as theirs would. A forged index can pass and then miss keys; but every edit keeps all this true, so a zone
    /// that opened can always be saved and opened again.
    pub(super) fn is_sound(&self, len: usize) -> bool {
        if !(self.0.len() - HEAD).is_multiple_of(GROUP) || len > MOST_ENTRIES {
            return false;
        }
        let count = |bits: u64| ((bits >> 7).wrapping_mul(LOW_BITS) >> 56) as usize;
        let (mut used, mut empty, mut sum) = (0, 0, 0u32);
        for group in self.groups() {
            used += count(controls(group) & HIGH_BITS);
            empty += count(empty_slots(group));
            for slot in 0..SLOTS {
                let is_used = i32::from(group[slot] as i8 >> 7) as u32;
                sum = sum.wrapping_add(position(group, slot) as u32 & is_used);
            }
        }
        used == len
            && sum == (len as u64 * len.saturating_sub(1) as u64 / 2) as u32
            && self.room() + self.groups().len() * SLOTS - empty == self.capacity()
    }
}

impl<B: Writable> Table<B> {
    #[inline(always)]
    fn set_room(&mut self, room: usize) {
        self.0.open(ROOM).copy_from_slice(&(room as u32).to_le_bytes());
    }

    pub(super) fn set_reseed_floor(&mut self, entries: usize) {
        self.0.open(RESEED_FLOOR).copy_from_slice(&(entries as u32).to_le_bytes());
    }

    #[inline(always)]
    fn group_mut(&mut self, index: usize) -> &mut Group {
        let start = HEAD + index * GROUP;
        &mut self.0.open(start..start + GROUP).as_chunks_mut().0[0]
    }

    /// Stores a position, given that there is [room](Self::room). Tells whether that made the index crowded.
    #[inline(always)]
    pub(super) fn insert(&mut self, hash: u64, position: usize) -> bool {
        let (mut index, room) = (self.home(hash), self.room());
        loop {
            let group = &self.groups()[index];
            let unused = !controls(group) & HIGH_BITS;
            if unused != 0 {
                let (slot, empty) = (unused.trailing_zeros() as usize / 8, empty_slots(group));
                set_slot(self.group_mut(index), slot, control_for(hash), position);
                let fills_empty = unused & unused.wrapping_neg() & empty != 0;
                self.set_room(room - usize::from(fills_empty));
                return empty.is_power_of_two() && fills_empty && self.is_crowded_at(index);
            }
            index = self.after(index);
        }
    }

    #[inline]
    pub(super) fn erase(&mut self, found: UsedSlot) {
        let group = self.group_mut(found.group);
        // No search passes a group with an empty slot, so there none relies on this one.
        let frees = empty_slots(group) != 0;
        set_slot(group, found.slot, if frees { EMPTY } else { ERASED }, 0);
        self.set_room(self.room() + usize::from(frees));
    }

    #[inline]
    pub(super) fn repoint(&mut self, found: UsedSlot, position: usize) {
        let group = self.group_mut(found.group);
        set_slot(group, found.slot, group[found.slot], position);
    }
}

impl Table<&mut [u8]> {
    /// Makes the bytes an index of no entries.
    pub(super) fn reset(&mut self, seed: u64, reseed_floor: usize) {
        self.0.fill(EMPTY);
        self.0[SEED].copy_from_slice(&seed.to_le_bytes());
        self.set_room(self.capacity());
        self.set_reseed_floor(reseed_floor);
    }

    /// Makes zeros an index of these hashes, under the seed 0, given that it is [large enough](size_for). It gives up
    /// with `false` if the keys at two positions `are_equal`, or if the index may be crowded.
    #[inline]
    pub(super) fn fill_distinct(&mut self, hashes: &[u64], are_equal: impl Fn(usize, usize) -> bool) -> bool {
        self.set_room(self.capacity() - hashes.len());
        let groups: &mut [Group] = self.0[HEAD..].as_chunks_mut().0;
        for (new, &hash) in hashes.iter().enumerate() {
            let (mut index, mut probes) = (home_among(groups.len(), hash), 0);
            loop {
                let group = &mut groups[index];
                let mut candidates = candidates(group, hash);
                while candidates != 0 {
                    let old = position(group, candidates.trailing_zeros() as usize / 8);
                    if hashes[old] == hash && are_equal(old, new) {
                        return false;
                    }
                    candidates &= candidates - 1;
                }
                let empty = !controls(group) & HIGH_BITS;
                if empty != 0 {
                    // The control bytes are written as they are read, all at once, so that the next read need not wait.
                    let slot = empty.trailing_zeros() as usize / 8;
                    let controls = controls(group) | u64::from(control_for(hash)) << (8 * slot);
                    group.as_chunks_mut().0[0] = controls.to_le_bytes();
                    group.as_chunks_mut().0[2 + slot] = (new as u32).to_le_bytes();
                    break;
                } else if probes == LONGEST_CHANCE_RUN {
                    return false;
                }
                (index, probes) = (if index + 1 == groups.len() { 0 } else { index + 1 }, probes + 1);
            }
        }
        let grown = |run: usize, group: &Group| (run + 1) * usize::from(empty_slots(group) == 0);
        groups
            .iter()
            .try_fold(0, |run, group| (run <= LONGEST_CHANCE_RUN).then(|| grown(run, group)))
            .is_some()
    }

    /// Erases the positions that are gone, and closes the gaps between the others, with no key hashed. Tells whether
    /// the index is then [sound](Self::is_sound).
    pub(super) fn renumber(&mut self, Renumbering { positions, len }: &Renumbering) -> bool {
        let mut room = self.room();
        for group in self.0[HEAD..].as_chunks_mut().0 {
            let (frees, mut gone) = (empty_slots(group) != 0, 0);
            let controls = controls(group);
            for slot in 0..SLOTS {
                let new = positions.get(position(group, slot)).copied().unwrap_or(GONE);
                let is_used = controls >> (8 * slot + 7) & 1 != 0;
                group.as_chunks_mut().0[2 + slot] =
                    (if is_used & (new != GONE) { new } else { 0 }).to_le_bytes();
                gone |= u64::from(is_used & (new == GONE)) << (8 * slot);
            }
            let vacated = gone * u64::from(if frees { EMPTY } else { ERASED });
            group.as_chunks_mut().0[0] = (controls & !(gone * 0xff) | vacated).to_le_bytes();
            room += if frees { gone.count_ones() as usize } else { 0 };
        }
        self.set_room(room);
        self.is_sound(*len)
    }
}
