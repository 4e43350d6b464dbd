//! Runs the `zonal` command as a user would.

mod images;
mod scheme;
