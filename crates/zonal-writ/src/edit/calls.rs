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

/// The methods that change a [`Writ`] in any zone; a [`Document`](crate::Document) has the same ones as methods.
/// After an error the value is equal to what it was, unless a merge, a patch or an `extend_at` was under way.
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
    /// Borrows the value at `path` for editing, so that many edits below it need only one lookup. The numbers of a
    /// typed array cannot be opened, only set. If the path leads through a shared node, edits of the opened value
    /// cannot lead through another, since that might move it.
    ///
    /// # Errors
    ///
    /// If there is no value at `path`, or it cannot be opened.
    fn open_at(&mut self, path: impl Path) -> Result<&mut Self, Error>;

    /// Like [`Document::set`](crate::Document::set), and fails as that does.
    fn set_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// Like [`Document::set_with_parents`](crate::Document::set_with_parents), and fails as that does.
    fn set_with_parents_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// Like [`Document::insert`](crate::Document::insert), and fails as that does.
    fn insert_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// Like [`Document::push`](crate::Document::push), and fails as that does.
    fn push_at(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error>;

    /// Like [`Document::extend`](crate::Document::extend), and fails as that does.
    fn extend_at(&mut self, path: impl Path, values: impl IntoIterator<Item: ToWrit>) -> Result<(), Error>;

    /// Like [`Document::remove`](crate::Document::remove), and fails as that does.
    fn remove_at(&mut self, path: impl Path) -> Result<(), Error>;

    /// Like [`Document::merge`](crate::Document::merge), and fails as that does.
    fn merge_at(&mut self, path: impl Path, patch: &Value) -> Result<(), Error>;

    /// Applies a JSON Patch whose pointers start at this value. It fails as
    /// [`Document::patch`](crate::Document::patch) does.
    fn apply_patch(&mut self, patch: &Value) -> Result<(), Error>;

    /// Like [`Document::copy`](crate::Document::copy), and fails as that does.
    fn copy_at(&mut self, from: impl Path, to: impl Path) -> Result<(), Error>;

    /// Like [`Document::link`](crate::Document::link), and fails as that does.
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
