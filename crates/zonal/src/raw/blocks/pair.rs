//! A key and its value, as a map stores them.

use core::mem::offset_of;

use zonal_macros::zoned;

use crate::raw::walks::owned::holds_no_ref;
use crate::raw::{Access, Discipline, Edit, Mut, Own, Zoned, field_reader};

// Its fields are `pub` since it keeps no invariant itself. Its name is not exported.
#[zoned(name = "zonal::Pair")]
pub struct Pair<K, V> {
    pub key: K,
    pub value: V,
}

impl<'z, K: Zoned<D>, V: Zoned<D>, D: Discipline> Own<'z, Pair<K, V>, D> {
    #[inline(always)]
    pub(crate) fn into_halves(self) -> (Own<'z, K, D>, Own<'z, V, D>) {
        let (Pair { key, value }, anchor) = self.into_parts();
        // SAFETY: each half is lowered for where it lay in the pair.
        unsafe {
            (Own::from_parts(key, anchor), Own::from_parts(value, anchor + offset_of!(Pair<K, V>, value)))
        }
    }
}

impl<'z, K: Zoned<D>, V: Zoned<D>, D: Discipline> Mut<'z, Pair<K, V>, D> {
    field_reader!(pub(crate) fn read_value(Pair<K, V>, value) -> V);

    /// Edits the value, given the key.
    #[inline(always)]
    pub(crate) fn edit_with_key(&mut self, edit: impl FnOnce(&K, &mut Edit<'z, V, D>)) {
        let key = &self.as_value().key;
        assert!(
            holds_no_ref::<K, D>(key),
            "a key that holds a `Ref` cannot be read while its value is edited"
        );
        let value = self.raw_part(self.raw_address().addr() + offset_of!(Pair<K, V>, value));
        // SAFETY: the value is part of this pair, which is borrowed exclusively, and the key cannot reach it.
        edit(key, V::Access::edit(unsafe { &mut *value }));
    }
}
