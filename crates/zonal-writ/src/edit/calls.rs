//! The edits that users call.

use zonal::{InScope, Mut};

use super::merge::merge;
use super::parents::set_with_parents;
use super::patch::patch;
use super::paths::{Putting, cursor_at, expect_array, push, put, remove};
use super::words::built;
use crate::build::{Builder, ToWrit};
use crate::error::Error;
use crate::pointer::Path;
use crate::raw::{SharedNode, Value, Writ};

mod sealed {
    pub trait Sealed {}
    impl Sealed for zonal::Mut<'_, crate::raw::Writ> {}
}

/// The edits of a [`Writ`] in any zone; a [`Document`](crate::Document) has the same ones as methods. After an
/// error the value is equal to what it was, unless a merge, a patch or an `extend_at` was under way.
///
/// ```
/// use zonal_writ::{Edit, writ};
///
/// let mut doc = writ!({ log: { lines: [] } });
/// doc.edit(|root| {
///     let lines = root.open_at("/log/lines")?;
///     (1..=3).try_for_each(|number| lines.push_at("", number))
/// })?;
/// assert_eq!(doc["log"]["lines"], writ!([1, 2, 3]));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
pub trait Edit: sealed::Sealed {
    /// The value at `path`, open for editing: many edits below it then share one search. The numbers of a typed
    /// array cannot be opened, only set. If the path leads through a shared node, edits of the opened value cannot
    /// lead through another, since that might move it.
    fn open_at(&mut self, path: impl Path) -> Result<&mut Self, Error>;

    /// See [`Document::set`](crate::Document::set).
    fn set_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// See [`Document::set_with_parents`](crate::Document::set_with_parents).
    fn set_with_parents_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// See [`Document::insert`](crate::Document::insert).
    fn insert_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// See [`Document::push`](crate::Document::push).
    fn push_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// See [`Document::extend`](crate::Document::extend).
    fn extend_at(&mut self, path: impl Path, values: impl IntoIterator<Item: ToWrit>) -> Result<(), Error>;

    /// See [`Document::remove`](crate::Document::remove).
    fn remove_at(&mut self, path: impl Path) -> Result<(), Error>;

    /// See [`Document::merge`](crate::Document::merge).
    fn merge_at(&mut self, path: impl Path, patch: &Value) -> Result<(), Error>;

    /// Applies a JSON Patch whose pointers start at this value. See [`Document::patch`](crate::Document::patch).
    fn apply_patch(&mut self, patch: &Value) -> Result<(), Error>;

    /// See [`Document::copy`](crate::Document::copy).
    fn copy_at(&mut self, from: impl Path, to: impl Path) -> Result<(), Error>;

    /// See [`Document::link`](crate::Document::link).
    fn link_at(&mut self, from: impl Path, to: impl Path) -> Result<(), Error>;
}

impl Edit for Mut<'_, Writ> {
    fn open_at(&mut self, path: impl Path) -> Result<&mut Self, Error> {
        Ok(cursor_at(self, &path.steps()?)?.into_open())
    }

    fn set_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        let item = built(self, &value)?;
        put(self, &path.steps()?, item, Putting::Over)
    }

    fn insert_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        let item = built(self, &value)?;
        put(self, &path.steps()?, item, Putting::Before)
    }

    fn push_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        let item = built(self, &value)?;
        push(self, &path.steps()?, item)
    }

    fn remove_at(&mut self, path: impl Path) -> Result<(), Error> {
        remove(self, &path.steps()?)
    }

    fn merge_at(&mut self, path: impl Path, patch: &Value) -> Result<(), Error> {
        merge(self, &path.steps()?, patch)
    }

    fn copy_at(&mut self, from: impl Path, to: impl Path) -> Result<(), Error> {
        let item = built(self, self.find(from)?)?;
        put(self, &to.steps()?, item, Putting::Over)
    }

    fn link_at(&mut self, from: impl Path, to: impl Path) -> Result<(), Error> {
        let node = SharedNode::of(self.open_at(from)?)?;
        put(self, &to.steps()?, node.item(), Putting::Over)
    }

    fn set_with_parents_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        set_with_parents(self, &path.steps()?, &value)
    }

    fn extend_at(&mut self, path: impl Path, values: impl IntoIterator<Item: ToWrit>) -> Result<(), Error> {
        let steps = path.steps()?;
        expect_array(self.find(&steps[..])?).map_err(|error| error.under_all(&steps))?;
        let items = Builder::run_each(self.scope(), values, |value, builder| value.write_to(builder))?;
        items.into_iter().try_for_each(|item| push(self, &steps, item))
    }

    fn apply_patch(&mut self, operations: &Value) -> Result<(), Error> {
        patch(self, operations)
    }
}
