//! Disjoint sets, with which a comparison of two graphs remembers the nodes that it assumes equal.

use core::hash::Hash;

/// Disjoint sets of keys. Each key starts in a set of its own, which takes no memory, so keys may be addresses.
///
/// ```
/// let mut sets = zonal::__shared::UnionFind::default();
/// assert!(sets.join('a', 'b') && sets.join('b', 'c'));
/// assert!(!sets.join('c', 'a'));
/// ```
pub struct UnionFind<K> {
    /// Leads from each key towards the one that stands for its set, which has no entry.
    parents: hashbrown::HashMap<K, K>,
}

impl<K> Default for UnionFind<K> {
    fn default() -> Self {
        UnionFind { parents: hashbrown::HashMap::new() }
    }
}

impl<K: Copy + Eq + Hash> UnionFind<K> {
    /// Merges the sets of two keys, and returns whether they were apart. It takes amortized O(log n) time.
    pub fn join(&mut self, a: K, b: K) -> bool {
        let (a, b) = (self.representative(a), self.representative(b));
        if a != b {
            self.parents.insert(a, b);
        }
        a != b
    }

    /// Halves the path on its way, which is what bounds the time.
    fn representative(&mut self, mut key: K) -> K {
        while let Some(&parent) = self.parents.get(&key) {
            let grandparent = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(key, grandparent);
            key = grandparent;
        }
        key
    }
}
