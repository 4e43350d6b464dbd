//! Describes each root type once, so that a small image costs a comparison and no more.

use alloc::boxed::Box;
use alloc::vec;
use core::any::TypeId;

use once_cell::race::OnceBox;

use super::describer::SharedTypes;
use crate::format::Header;
use crate::format::schema::Schema;
use crate::raw::{HookFacts, is_placed_in_order};
use crate::{Region, Root};

/// What is known of one root type.
pub(crate) struct Described {
    root: TypeId,
    /// What every image of it starts with: room for the header, then the schema.
    pub(crate) head: Box<[u8]>,
    pub(crate) shared_types: SharedTypes,
    pub(crate) is_placed_in_order: bool,
    pub(crate) hooks: HookFacts,
    next: OnceBox<Described>,
}

/// Lists that only grow, chosen by the length of the type's name, which is known at compile time.
static LISTS: [OnceBox<Described>; 64] = [const { OnceBox::new() }; 64];

#[inline]
pub(crate) fn described<T: Root<Discipline: Region>>() -> &'static Described {
    let (list, root) = (&LISTS[core::any::type_name::<T>().len() % LISTS.len()], TypeId::of::<T>());
    list.get().filter(|first| first.root == root).unwrap_or_else(|| find(list, root, Schema::with_facts::<T>))
}

fn find(
    mut list: &'static OnceBox<Described>,
    root: TypeId,
    describe: fn() -> (Schema, SharedTypes, HookFacts),
) -> &'static Described {
    loop {
        let entry = list.get_or_init(|| {
            let ((schema, shared_types, hooks), mut head) = (describe(), vec![0; Header::SIZE]);
            schema.encode(&mut head);
            let is_placed_in_order = is_placed_in_order(&schema);
            Box::new(Described {
                root,
                head: head.into(),
                shared_types,
                is_placed_in_order,
                hooks,
                next: OnceBox::new(),
            })
        });
        if entry.root == root {
            return entry;
        }
        list = &entry.next;
    }
}
