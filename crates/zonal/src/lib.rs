//! Ordinary growable data in zones.
