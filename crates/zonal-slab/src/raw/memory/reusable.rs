//! Keeps a few small ranges for the next heap. Mapping one, and faulting in its first pages, costs far more than
//! building a small zone.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{GRAIN, Reservation};

/// A range with more than this committed goes back to the system.
const MOST_COMMITTED: usize = 1 << 20;

type Spares = [Option<Reservation>; 4];

static SPARES: Mutex<Spares> = Mutex::new([const { None }; _]);

fn spares() -> MutexGuard<'static, Spares> {
    SPARES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A reservation whose bytes may be left over from an earlier one.
#[derive(Debug)]
pub(in crate::raw) struct Reusable(ManuallyDrop<Reservation>);

impl Reusable {
    pub(in crate::raw) fn new(bytes: usize) -> Option<Self> {
        let fits = |spare: &mut Reservation| Some(spare.reserved) == bytes.checked_next_multiple_of(GRAIN);
        let spare = spares().iter_mut().find_map(|spare| spare.take_if(fits));
        let fresh = || {
            Reservation::new(bytes).or_else(|| {
                *spares() = Spares::default();
                Reservation::new(bytes)
            })
        };
        spare.or_else(fresh).map(|memory| Self(ManuallyDrop::new(memory)))
    }
}

impl Drop for Reusable {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut memory = Some(unsafe { ManuallyDrop::take(&mut self.0) });
        if memory.as_ref().is_some_and(|memory| memory.committed <= MOST_COMMITTED) {
            let mut spares = spares();
            // An empty place is taken first, and otherwise the oldest spare's, which is released after the lock.
            let place = spares.iter().position(Option::is_none).unwrap_or(spares.len() - 1);
            spares[..=place].rotate_right(1);
            std::mem::swap(&mut spares[0], &mut memory);
        }
    }
}

impl Deref for Reusable {
    type Target = Reservation;

    #[inline(always)]
    fn deref(&self) -> &Reservation {
        &self.0
    }
}

impl DerefMut for Reusable {
    fn deref_mut(&mut self) -> &mut Reservation {
        &mut self.0
    }
}
