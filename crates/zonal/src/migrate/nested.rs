//! Migrates nested zones without recursion, and with one plan for all that have the same types.
//!
//! A parent needs the size of each converted child. So a zone with children to convert is converted twice: first
//! to learn which they are, and again once they are done.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::calls::Run;
use super::{Mode, Target, convert, refusal};
use crate::reflect::{Reflection, checked};
use crate::{Error, Image};

/// Each level copies all that lies below it.
const DEEPEST: usize = 1000;

/// The nested zones of the zone being converted.
pub(super) struct Children {
    mode: Mode,
    /// What a partial read has left out of them.
    skipped: BTreeSet<String>,
    /// Converted images, by the address of the old one. Two conversions may take one child for different types.
    done: hashbrown::HashMap<usize, Vec<(Target, Image)>>,
    /// The slot of each child that was asked for and is not done, and its new types.
    wanted: Vec<(usize, Target)>,
}

fn address(zone: &Reflection<'_>) -> usize {
    zone.image.as_ptr().addr()
}

#[derive(Clone, Copy)]
struct Job<'a> {
    zone: &'a Reflection<'a>,
    target: Target,
}

impl Job<'_> {
    fn types(&self) -> (usize, usize) {
        (core::ptr::from_ref(self.zone.schema()).addr(), (self.target.head)().as_ptr().addr())
    }
}

impl Children {
    /// The converted image of `child`, which lies at `slot`, or `None` if that has yet to be made.
    pub(super) fn get(&mut self, child: &Reflection<'_>, slot: usize, target: Target) -> Option<&Image> {
        if self.converted(child, target).is_none() {
            self.wanted.push((slot, target));
        }
        self.converted(child, target)
    }

    fn converted(&self, child: &Reflection<'_>, target: Target) -> Option<&Image> {
        let mut images = self.done.get(&address(child))?.iter();
        images.find(|done| core::ptr::eq((done.0.head)(), (target.head)())).map(|done| &done.1)
    }

    /// How many have been asked for and are not done.
    pub(super) fn waiting(&self) -> usize {
        self.wanted.len()
    }

    fn jobs<'a>(&mut self, parent: &'a Reflection<'a>) -> impl Iterator<Item = Job<'a>> {
        self.wanted.drain(..).map(|(slot, target)| Job { zone: checked(parent.child(slot)), target })
    }

    /// Converts the zones of one level that are not done. Returns the children that they wait for.
    fn convert<'a>(&mut self, top: &Reflection<'_>, level: &mut Vec<Job<'a>>) -> Result<Vec<Job<'a>>, Error> {
        let mut below = Vec::new();
        level.retain(|job| self.converted(job.zone, job.target).is_none());
        level.sort_by_key(|job| (job.types(), address(job.zone)));
        level.dedup_by_key(|job| (job.types(), address(job.zone)));
        for jobs in level.chunk_by(|a, b| a.types() == b.types()) {
            let Job { zone, target } = jobs[0];
            let exported: BTreeSet<_> =
                jobs.iter().flat_map(|job| job.zone.exports()).map(|export| export.1.ty).collect();
            target.with_plan(zone.root(), 0, &exported, self.mode, |plan, defaults| {
                self.skipped.extend(plan.skipped.iter().cloned());
                for job in jobs {
                    let image = Run { plan, defaults, top, stored: job.zone, children: self }
                        .write(|context| convert::zone(context, (target.head)()))?;
                    if self.wanted.is_empty() {
                        job.zone
                            .children
                            .iter()
                            .for_each(|(_, child)| drop(self.done.remove(&address(child))));
                        self.done.entry(address(job.zone)).or_default().push((target, image));
                    }
                    below.extend(self.jobs(job.zone));
                }
                Ok(())
            })?;
        }
        Ok(below)
    }
}

/// Runs `convert` on `top`, with every nested zone that it asks for. Also returns what was skipped in those.
pub(super) fn with_children(
    top: &Reflection<'_>,
    mode: Mode,
    mut convert: impl FnMut(&mut Children) -> Result<Image, Error>,
) -> Result<(Image, BTreeSet<String>), Error> {
    let mut children =
        Children { mode, skipped: BTreeSet::new(), done: Default::default(), wanted: Vec::new() };
    let image = convert(&mut children)?;
    if children.wanted.is_empty() {
        return Ok((image, children.skipped));
    }
    drop(image);
    let mut levels = vec![children.jobs(top).collect()];
    while let Some(level) = levels.last_mut() {
        let below = children.convert(top, level)?;
        if below.is_empty() {
            levels.pop();
        } else if levels.len() < DEEPEST {
            levels.push(below);
        } else {
            return Err(refusal(format_args!(" its zones nest more than {DEEPEST} deep")));
        }
    }
    Ok((convert(&mut children)?, children.skipped))
}
