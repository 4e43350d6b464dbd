//! Encodes each root type's schema once, so that a small image costs a comparison and no more.

use alloc::boxed::Box;
use alloc::vec;
use core::any::TypeId;

use once_cell::race::OnceBox;

use super::Schema;
use crate::image::Header;
use crate::{Region, Root};

struct Entry {
    root: TypeId,
    head: Box<[u8]>,
    next: OnceBox<Entry>,
}

/// Lists that only grow, chosen by the length of the type's name, which is known at compile time.
static LISTS: [OnceBox<Entry>; 64] = [const { OnceBox::new() }; 64];

/// What every image of `T` starts with: room for the header, then the schema.
#[inline]
pub(crate) fn head_of<T: Root<Discipline: Region>>() -> &'static [u8] {
    find(&LISTS[core::any::type_name::<T>().len() % LISTS.len()], TypeId::of::<T>(), Schema::of::<T>)
}

fn find(mut list: &'static OnceBox<Entry>, root: TypeId, schema: fn() -> Schema) -> &'static [u8] {
    loop {
        let entry = list.get_or_init(|| {
            let mut head = vec![0; Header::SIZE];
            schema().encode(&mut head);
            Box::new(Entry { root, head: head.into(), next: OnceBox::new() })
        });
        if entry.root == root {
            return &entry.head;
        }
        list = &entry.next;
    }
}
