//! Editing an array.

use super::index_by_position;
use crate::raw::Access;
use crate::{Discipline, Edit, Mut, Zoned};

index_by_position!([const N: usize] [T; N]);
