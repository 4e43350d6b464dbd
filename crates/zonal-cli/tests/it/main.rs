//! Runs the `zonal` command as a user would.

mod documents;
mod formats;
mod images;
mod scheme;
