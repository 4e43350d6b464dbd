//! Runs the `zonal` command as a user would.

mod images;
mod scheme;
mod version_1;
