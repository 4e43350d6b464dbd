//! How a runtime shows the collector the values that it holds outside the heap.

use super::{Geometry, Value};

/// The values that a runtime holds outside the heap. A collection keeps what they reach.
///
/// Slices, arrays and vectors of values are roots, and so are `()`, a pair of roots and a [`RootsFn`].
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// let stack = vec![heap.string(b"on the stack", ())?];
/// let register = heap.string(b"in a register", &stack)?;
/// heap.collect((&stack, [register]));
/// assert!(heap.is_valid(stack[0]) && heap.is_valid(register));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Roots<G: Geometry> {
    /// Calls `visit` with every value. It is fine to include those that are not addresses.
    fn each(&self, visit: &mut dyn FnMut(Value<G>));

    /// How much of the stack's share the runtime needs now, if it has one ([`Heap::set_stack`]). A collection
    /// takes back the pages beyond that.
    ///
    /// [`Heap::set_stack`]: super::Heap::set_stack
    fn stack_bytes(&self) -> Option<usize> {
        None
    }

    /// False only for [`NoCollect`].
    fn are_known(&self) -> bool {
        true
    }
}

/// Pass this in place of roots to make an allocation fail when a collection is due. The runtime then calls
/// [`Heap::collect`] and tries once more; only that second failure means that there is no room.
///
/// [`Heap::collect`]: super::Heap::collect
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow, NoCollect};
///
/// let mut heap = Heap::<Narrow>::new(Config { size: Some(1024), ..Config::default() })?;
/// while heap.string(b"garbage", NoCollect).is_ok() {}
/// heap.collect(());
/// assert!(heap.string(b"room again", NoCollect).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NoCollect;

impl<G: Geometry> Roots<G> for NoCollect {
    fn each(&self, _: &mut dyn FnMut(Value<G>)) {}

    fn are_known(&self) -> bool {
        false
    }
}

/// Roots that a closure lists: `RootsFn(|visit: &mut dyn FnMut(Value<Wide>)| visit(value))`.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow, RootsFn, Value};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// let globals = [("name", heap.string(b"kept", ())?)];
/// heap.collect(RootsFn(|visit: &mut dyn FnMut(Value<Narrow>)| globals.iter().for_each(|global| visit(global.1))));
/// assert!(heap.is_valid(globals[0].1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RootsFn<F>(pub F);

impl<G: Geometry, F: Fn(&mut dyn FnMut(Value<G>))> Roots<G> for RootsFn<F> {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        self.0(visit);
    }
}

impl<G: Geometry> Roots<G> for () {
    fn each(&self, _: &mut dyn FnMut(Value<G>)) {}
}

impl<G: Geometry> Roots<G> for [Value<G>] {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        self.iter().copied().for_each(visit);
    }
}

impl<G: Geometry, const N: usize> Roots<G> for [Value<G>; N] {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        self.as_slice().each(visit);
    }
}

impl<G: Geometry> Roots<G> for Vec<Value<G>> {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        self.as_slice().each(visit);
    }
}

impl<G: Geometry, R: Roots<G> + ?Sized> Roots<G> for &R {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        (**self).each(visit);
    }

    fn stack_bytes(&self) -> Option<usize> {
        (**self).stack_bytes()
    }

    fn are_known(&self) -> bool {
        (**self).are_known()
    }
}

impl<G: Geometry, A: Roots<G>, B: Roots<G>> Roots<G> for (A, B) {
    fn each(&self, visit: &mut dyn FnMut(Value<G>)) {
        self.0.each(visit);
        self.1.each(visit);
    }

    fn stack_bytes(&self) -> Option<usize> {
        self.0.stack_bytes().max(self.1.stack_bytes())
    }

    fn are_known(&self) -> bool {
        self.0.are_known() && self.1.are_known()
    }
}
