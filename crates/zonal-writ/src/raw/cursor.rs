//! Reaches the words inside a value, to change them.
//!
//! A [`Cursor`] moves down by reading alone, and opens only the word at which it stops. Opening tells the zone what
//! is about to change, so a transaction records that word and none of those above it.
//!
//! Shared nodes need care, because a cycle can lead back to the value that is being edited. In `&r [0, {up: *r}]`,
//! someone who holds element 1 could follow `up` and remove element 0, which moves the word that they hold. So a
//! word that lies within a node is opened as *detached*, and a cursor that starts from a detached word enters no node.

use zonal::Mut;
use zonal::raw::{LIST_HEADER, List, SHARED_HEADER, pointer};

use super::item::SharedNode;
use super::nodes::{Dictionary, Node, Record};
use super::stored::Stored;
use super::value::{Writ, at};
use super::word::{DICTIONARY, LAST_RECORD, RECORD, SHARED};
use crate::error::{Error, ErrorKind};

pub(crate) struct Cursor<'a, 'z> {
    /// Borrowing it keeps all that it reaches from changing, other than through this cursor.
    start: &'a mut Mut<'z, Writ>,
    /// Invariant: a valid word lies here, in the block that `holder` says. It is `start`, or is owned by `start`
    /// or by a shared node. Nothing that can be done through the opened word moves that word itself.
    address: usize,
    holder: Holder,
    is_in_node: bool,
}

/// The block that holds a word.
#[derive(Clone, Copy)]
enum Holder {
    /// Whatever holds the cursor's start, which is open already.
    Start,
    Node,
    Record {
        block: usize,
        len: u8,
    },
    List {
        block: usize,
        index: usize,
    },
}

impl<'a, 'z> Cursor<'a, 'z> {
    pub(crate) fn new(start: &'a mut Mut<'z, Writ>) -> Cursor<'a, 'z> {
        Cursor { address: start.raw_address().addr(), start, holder: Holder::Start, is_in_node: false }
    }

    pub(crate) fn value(&self) -> &Writ {
        // SAFETY: a valid word lies there, and changing it needs this cursor.
        unsafe { at(self.address) }
    }

    /// Moves to the value in a node of the same zone.
    pub(crate) fn jump_to(&mut self, node: SharedNode<'z>) -> Result<(), Error> {
        // SAFETY: the brand shows that the node is in this zone.
        unsafe { self.move_into_node(node.block()) }
    }

    /// If the value is a shared node, moves to the value in it.
    pub(crate) fn enter_node(&mut self) -> Result<(), Error> {
        let stored = Stored::of(self.value());
        // SAFETY: that form points at a shared node, in the zone of its word.
        if stored.form() == SHARED { unsafe { self.move_into_node(stored.target()) } } else { Ok(()) }
    }

    /// # Safety
    ///
    /// `block` is that of a shared node in this zone.
    unsafe fn move_into_node(&mut self, block: usize) -> Result<(), Error> {
        if self.start.is_detached() {
            let message = "a shared node cannot be changed through a value that was taken out, or opened within a \
                           shared node: start from the root";
            return Err(Error::new(ErrorKind::Mismatch, message));
        }
        (self.address, self.holder, self.is_in_node) = (block + SHARED_HEADER, Holder::Node, true);
        Ok(())
    }

    /// Moves to the word at `index` of an array, of a map, or of the list of a paged one. If there is no such word,
    /// as in a packed array, it stays and returns `false`.
    pub(crate) fn enter(&mut self, index: usize) -> bool {
        let stored = Stored::of(self.value());
        let words = stored.words();
        let Some(word) = words.get(index) else { return false };
        let holder = match stored.form() {
            SHARED => return false,
            RECORD..=LAST_RECORD => Holder::Record { block: stored.target(), len: words.len() as u8 },
            _ => Holder::List { block: words.as_ptr().addr() - LIST_HEADER, index },
        };
        (self.address, self.holder) = (Stored::of(word).address(), holder);
        true
    }

    /// Opens the value for as long as the cursor is borrowed.
    pub(crate) fn open(&mut self) -> &mut Mut<'z, Writ> {
        Cursor { start: &mut *self.start, ..*self }.into_open()
    }

    pub(crate) fn into_open(self) -> &'a mut Mut<'z, Writ> {
        let Cursor { start, address, holder, is_in_node } = self;
        // SAFETY: `holder` says which block of this zone holds the word, and each is announced as the type that the
        // walk reports. `start` stays borrowed, so this is the only open word. If it lies in a node, then `start` is
        // not detached, so nothing else in the zone is being read.
        let word = unsafe {
            macro_rules! open_record {
                ($block:ident, $len:ident: $($n:literal)*) => {
                    match $len {
                        $($n => _ = start.open_object::<Record<$n>>(pointer($block)),)*
                        _ => unreachable!("no record has {} values", $len),
                    }
                };
            }
            match holder {
                Holder::Start => {}
                Holder::Node => _ = start.open_object::<Node>(pointer(address)),
                Holder::Record { block, len } => open_record!(block, len: 1 2 3 4 5 6 7 8),
                Holder::List { block, index } => {
                    start.open_elements::<Writ>(&List::in_block(pointer(block)), index..index + 1);
                }
            }
            &mut *start.raw_part::<Writ>(address)
        };
        if is_in_node { word.detached() } else { word }
    }
}

/// Opens the block of a map that owns its keys.
pub(crate) fn dictionary<'a, 'z>(value: &'a mut Mut<'z, Writ>) -> Option<&'a mut Mut<'z, Dictionary>> {
    let stored = Stored::of(value.as_value());
    let block = (stored.form() == DICTIONARY).then(|| pointer(stored.target()))?;
    // SAFETY: that form points at a `Dictionary`, whose only owner is `value`, which stays borrowed.
    Some(unsafe { value.open_object::<Dictionary>(block) })
}
