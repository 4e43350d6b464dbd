//! Garbage-collected heaps built out of slabs: aligned pages, each holding slots of one size.
//!
//! Under the [`Slab`] discipline (a kind of zone), a zone's garbage is collected, cycles included. The types,
//! containers and edits are those of [`zonal`], and you write no tracing code.
//!
//! ```
//! use zonal::{Empty, zoned};
//! use zonal_slab::{Collected, Ref, Slab, String, Vec, Zone};
//!
//! #[zoned(in Slab)]
//! struct Person { name: String, friends: Vec<Ref<Person>> }
//!
//! let mut zone = Zone::<Vec<Ref<Person>>>::new(Empty);
//! zone.edit(|z| {
//!     let ada = z.add(NewPerson { name: "Ada", friends: Empty });
//!     let alan = z.add(NewPerson { name: "Alan", friends: [ada] });
//!     z[ada].friends_mut().push(alan); // a cycle
//!     z.push(ada);
//! });
//! assert_eq!(zone[0].friends[0].name, "Alan");
//!
//! zone.edit(|z| z.clear());
//! zone.collect(); // edits also collect by themselves, in short steps
//! assert!(zone.used_bytes() < 64);
//! ```
//!
//! - [`Rooted`] keeps an object between edits, and [`Weak`] points at one without keeping it.
//! - [`Host`] lets an object own an ordinary Rust value, such as a file.
//! - [`Collected`] has the calls that only such a zone has.
//! - [`packed`] is a heap of tagged values for a language runtime, from a Z80's 64K up.
//! - A [`Census`] says where the space of either kind of heap goes.
//!
//! The manual has a page on [the slab zone](manual::slab), and one on [the packed heap](manual::packed_heap).

#![deny(unsafe_code)]

mod census;
mod error;
mod pacing;
pub mod packed;
mod pauses;
mod pool_checks;
#[allow(unsafe_code)]
mod raw;
mod zone;

pub use census::{Census, ClassCensus, PageCensus, PageUse, Usage};
pub use error::{AllocError, Corruption};
pub use pauses::Collections;
pub use raw::{Host, Hosted, Rooted, Slab, SlabHeap, Weak};
pub use zonal::Zone;
pub use zone::Collected;

/// [`zonal::Box`] in a slab zone.
///
/// ```
/// let zone = zonal_slab::Zone::<zonal_slab::Box<u32>>::new(zonal::Boxed(7));
/// assert_eq!(**zone, 7);
/// ```
pub type Box<T> = zonal::Box<T, Slab>;
/// [`zonal::Handle`] in a slab zone.
///
/// ```
/// use zonal_slab::{Handle, Ref, Vec, Zone};
///
/// let mut zone = Zone::<Vec<Ref<u32>>>::new(zonal::Empty);
/// zone.edit(|z| {
///     let seven: Handle<'_, u32> = z.add(7);
///     z.extend([seven, seven]);
/// });
/// assert_eq!(*zone[1], 7);
/// ```
pub type Handle<'z, T> = zonal::Handle<'z, T, Slab>;
/// [`zonal::HashMap`] in a slab zone.
///
/// ```
/// use zonal_slab::{HashMap, String, Zone};
///
/// let mut zone = Zone::<HashMap<String, u32>>::new(zonal::Empty);
/// zone.edit(|z| _ = z.insert("seven", 7));
/// assert_eq!(zone.get("seven"), Some(&7));
/// ```
pub type HashMap<K, V> = zonal::HashMap<K, V, Slab>;
/// [`zonal::HashSet`] in a slab zone.
///
/// ```
/// use zonal_slab::{HashSet, Zone};
///
/// let mut zone = Zone::<HashSet<u32>>::new(zonal::Empty);
/// zone.edit(|z| _ = z.insert(7));
/// assert!(zone.contains(&7));
/// ```
pub type HashSet<K> = zonal::HashSet<K, Slab>;
/// [`zonal::Ref`] in a slab zone.
///
/// ```
/// use zonal_slab::{Ref, Zone};
///
/// let zone = Zone::<[Ref<u32>; 2]>::build(|root| {
///     let seven = root.scope().add(7);
///     root.put([seven, seven])
/// });
/// assert!(std::ptr::eq(&*zone[0], &*zone[1]));
/// ```
pub type Ref<T> = zonal::Ref<T, Slab>;
/// [`zonal::String`] in a slab zone.
///
/// ```
/// let mut zone = zonal_slab::Zone::<zonal_slab::String>::new("slab");
/// zone.edit(|z| z.push_str(" zone"));
/// assert_eq!(*zone, "slab zone");
/// ```
pub type String = zonal::String<Slab>;
/// [`zonal::Vec`] in a slab zone.
///
/// ```
/// let mut zone = zonal_slab::Zone::<zonal_slab::Vec<u32>>::new([1, 2]);
/// zone.edit(|z| z.push(3));
/// assert_eq!(*zone, [1, 2, 3]);
/// ```
pub type Vec<T> = zonal::Vec<T, Slab>;

/// The manual of the [slab zone](manual::slab) and of the [packed heap](manual::packed_heap).
// The crate zonal-manual runs the pages' examples.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    zonal::__shared::manual! {
        "docs/reference/slab.md",
        "docs/internals/packed-heap.md",
    }
}
