//! A scan of one of redb's tables. It reads a few entries ahead, in order to [touch](crate::touch) them together.

use std::collections::VecDeque;

use redb::{AccessGuard, Range};

use super::database::Database;
use super::tables::Bytes;
use crate::Error;
use crate::backend::{Cursor, Fetch};
use crate::touch::touch;

/// Many scans want only their first entries, so it starts by reading one, and doubles that up to these limits.
const MOST_AHEAD: usize = 32;
const MOST_AHEAD_BYTES: usize = 16 << 10;

pub(super) struct FileCursor<'a> {
    database: &'a Database,
    fetch: Fetch,
    rest: Option<Range<'a, Bytes, Bytes>>,
    /// The first is the entry that the cursor is at.
    ahead: VecDeque<(AccessGuard<'a, Bytes>, AccessGuard<'a, Bytes>)>,
    /// What ended the reading after the last of those.
    failure: Option<Error>,
    next_count: usize,
}

impl<'a> FileCursor<'a> {
    pub(super) fn new(
        database: &'a Database,
        rest: Option<Range<'a, Bytes, Bytes>>,
        fetch: Fetch,
    ) -> FileCursor<'a> {
        FileCursor { database, fetch, rest, ahead: VecDeque::new(), failure: None, next_count: 1 }
    }

    fn read_ahead(&mut self) {
        let read = self.database.call(|| {
            let mut bytes = 0;
            for entry in self.rest.iter_mut().flatten().take(self.next_count) {
                let (key, value) = entry?;
                bytes += value.value().len();
                self.ahead.push_back((key, value));
                if bytes >= MOST_AHEAD_BYTES {
                    break;
                }
            }
            Ok(())
        });
        self.failure = read.err();
        self.next_count = MOST_AHEAD.min(2 * self.next_count);
        if self.fetch == Fetch::Whole {
            touch(self.ahead.iter().map(|(_, value)| value.value()));
        }
    }
}

impl Cursor for FileCursor<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.ahead.pop_front();
        if self.ahead.is_empty() && self.failure.is_none() {
            self.read_ahead();
        }
        self.failure.take_if(|_| self.ahead.is_empty()).map_or(Ok(()), Err)
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.ahead.front().map(|(key, value)| (key.value(), value.value()))
    }
}
