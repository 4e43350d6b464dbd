//! Runs the user's conversions, each on all its values at once.
//!
//! An image is written in order, and a converted value's size is not known until its conversion has run. So a zone that
//! needs conversions is converted twice: first to learn which values they must run on, and again with their results.
//!
//! The input of a conversion may itself need conversions, as in a chain of them, or when an old node of a tree holds new
//! ones. So the values are found level by level, and the deepest level runs first.

use alloc::vec::Vec;
use core::cell::OnceCell;

use super::convert::{self, Context};
use super::nested::Children;
use super::old::Old;
use super::operations::{Plan, Storage, Worksheet};
use super::{Defaults, refusal};
use crate::raw::describe::Stopped;
use crate::reflect::{Reflection, checked};
use crate::{Error, ErrorKind, Image};

/// Each level may copy all that lies below it.
const DEEPEST: usize = 128;

/// A missing result would leave zeros in its place.
const ALL_FOUND: &str = "the first pass finds every value that needs a conversion";

/// A shared object: the address of the image that it first lay in, and its number there.
pub(super) type Identity = (usize, usize);

/// A stored value that a call must run on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wanted {
    /// The number of the conversion's hint. It comes first, so that sorting groups by it.
    pub(super) conversion: usize,
    pub(super) call: usize,
    pub(super) at: usize,
    pub(super) tail: usize,
}

/// What the conversions have made so far.
#[derive(Default)]
pub(super) struct Results<'r> {
    worksheets: Vec<Reflection<'r>>,
    /// By call and stored offset: the index of a worksheet, and where in it the value and its tail's length are.
    values: hashbrown::HashMap<(usize, usize), (usize, usize, usize)>,
    /// The objects of worksheets that are only copies, with what they were copied from.
    originals: hashbrown::HashMap<Identity, Identity>,
    /// The objects that those were copied from.
    lent: hashbrown::HashSet<Identity>,
}

impl<'r> Results<'r> {
    pub(super) fn get(&self, call: usize, at: usize) -> Option<Old<'_>> {
        let &(worksheet, at, tail) = self.values.get(&(call, at))?;
        Some(Old { image: &self.worksheets[worksheet], at, tail, tag: 0 })
    }

    pub(super) fn original_of(&self, object: Identity) -> Option<Identity> {
        self.originals.get(&object).copied()
    }

    /// Whether a conversion could reach this object.
    pub(super) fn was_lent(&self, object: Identity) -> bool {
        self.lent.contains(&object)
    }
}

/// The conversion of one stored zone, or of some of its values.
pub(super) struct Run<'a, 'c> {
    pub(super) plan: &'a Plan,
    pub(super) defaults: &'a Defaults<'a>,
    /// The outermost zone, from which paths start.
    pub(super) top: &'a Reflection<'a>,
    pub(super) stored: &'a Reflection<'a>,
    pub(super) children: &'c mut Children,
}

impl<'a> Run<'a, '_> {
    /// The image that `write` makes, given all the results that it asks for. If the zone's children are not yet converted,
    /// it only asks for them, and the image is of no use.
    pub(super) fn write(
        mut self,
        write: impl Fn(Context<'_, '_>) -> Result<Image, Error>,
    ) -> Result<Image, Error> {
        let (mut wanted, waiting) = (Vec::new(), self.children.waiting());
        let image = write(self.context(&Results::default(), &mut wanted))?;
        if wanted.is_empty() {
            return Ok(image);
        }
        drop(image);
        let levels = self.levels(wanted)?;
        if self.children.waiting() != waiting {
            return Ok(Image::new());
        }
        let batches: Vec<&[Wanted]> = levels.iter().rev().flat_map(|level| batches(level)).collect();
        let images: Vec<OnceCell<Image>> = batches.iter().map(|_| OnceCell::new()).collect();
        let mut results = Results::default();
        for (batch, image) in batches.into_iter().zip(&images) {
            self.call(batch, image, &mut results)?;
        }
        let mut missing = Vec::new();
        let image = write(self.context(&results, &mut missing))?;
        assert!(missing.is_empty(), "{ALL_FOUND}");
        Ok(image)
    }

    fn context<'r, 'c>(&'c mut self, results: &'r Results<'r>, wanted: &'c mut Vec<Wanted>) -> Context<'r, 'c>
    where
        'a: 'r,
    {
        let Run { plan, defaults, top, stored, .. } = *self;
        Context { plan, defaults, top, stored, results, wanted, children: self.children }
    }

    /// The values that are `wanted`, then those that their inputs need, and so on.
    fn levels(&mut self, mut wanted: Vec<Wanted>) -> Result<Vec<Vec<Wanted>>, Error> {
        let mut levels: Vec<Vec<Wanted>> = Vec::new();
        while !wanted.is_empty() {
            wanted.sort_unstable();
            wanted.dedup();
            if levels.last() == Some(&wanted) || levels.len() == DEEPEST {
                return Err(self.refuse(
                    wanted[0],
                    format_args!(
                        "the conversion's input holds values that need it too, in a cycle of `Ref`s or more than \
                         {DEEPEST} deep: convert single fields, or give the old type only old types as its parts"
                    ),
                ));
            }
            let level = core::mem::take(&mut wanted);
            for batch in batches(&level) {
                self.inputs(batch, &Results::default(), &mut wanted)?;
            }
            levels.push(level);
        }
        Ok(levels)
    }

    /// The worksheet for some values of one conversion, and the identity of each of its shared objects that has one.
    fn inputs(
        &mut self,
        batch: &[Wanted],
        results: &Results<'_>,
        wanted: &mut Vec<Wanted>,
    ) -> Result<(Image, Vec<Option<Identity>>), Error> {
        let (plan, image) = (self.plan, self.stored);
        let Worksheet { conversion, form, .. } = &plan.worksheets[&batch[0].conversion];
        let rows = batch
            .iter()
            .map(|&Wanted { call, at, tail, .. }| (plan.calls[call].row, Old { image, at, tail, tag: 0 }));
        convert::boxes(self.context(results, wanted), rows, (conversion.worksheet.head)(), *form)
    }

    fn call<'r>(
        &mut self,
        batch: &[Wanted],
        room: &'r OnceCell<Image>,
        results: &mut Results<'r>,
    ) -> Result<(), Error> {
        // A value that several paths lead to is on the level of each.
        let batch: Vec<Wanted> =
            batch.iter().copied().filter(|value| results.get(value.call, value.at).is_none()).collect();
        let Some(first) = batch.first() else { return Ok(()) };
        let Worksheet { conversion, form, retrace, output } = &self.plan.worksheets[&first.conversion];
        let mut missing = Vec::new();
        let (inputs, originals) = self.inputs(&batch, results, &mut missing)?;
        assert!(missing.is_empty(), "{ALL_FOUND}");
        let filled = (conversion.run)(inputs).map_err(|stopped| match stopped {
            Stopped::AtRow(row, why) => self.refuse(batch[row], why),
            Stopped::Other(error) if error.kind() == ErrorKind::Malformed => {
                refusal(format_args!(" as the input of a conversion, {error}"))
            }
            Stopped::Other(error) => error,
        })?;
        let worksheet = Reflection::new(room.get_or_init(|| filled))?;
        let (boxes, count) = Old::from(worksheet.root()).elements(Storage::Block);
        let rows = (0..count).map(|row| boxes.offset(row * form.bytes as usize).unboxed(retrace.ty));
        if !originals.is_empty() {
            // The outputs have changed the numbers of the inputs' objects. The same walk meets them in the same order.
            let rows = rows.clone().map(|row| (*retrace, row));
            let head = (conversion.worksheet.head)();
            let (_, copies) = convert::boxes(self.context(results, &mut Vec::new()), rows, head, *form)?;
            results.lent.extend(originals.iter().flatten());
            let pairs = copies.into_iter().zip(originals);
            results.originals.extend(pairs.filter_map(|(copy, original)| Some((checked(copy), original?))));
        }
        results.values.try_reserve(count).map_err(|_| crate::PlaceError::OutOfMemory)?;
        for (value, row) in batch.iter().zip(rows) {
            let made = row.offset(output.0).unboxed(output.1);
            results.values.insert((value.call, value.at), (results.worksheets.len(), made.at, made.tail));
        }
        results.worksheets.push(worksheet);
        Ok(())
    }

    #[cold]
    fn refuse(&self, value: Wanted, why: impl core::fmt::Display) -> Error {
        let (ty, offset) = self.plan.calls[value.call].subject;
        refusal(format_args!(" at {}, {why}", self.top.path_to(self.stored, ty, value.at + offset)))
    }
}

/// The values of a sorted level, by conversion.
fn batches(level: &[Wanted]) -> impl Iterator<Item = &[Wanted]> {
    level.chunk_by(|a, b| a.conversion == b.conversion)
}
