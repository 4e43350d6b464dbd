//! Runs the `zonal` command as a user would.

mod documents;
mod images;
mod scheme;
mod version_1;
