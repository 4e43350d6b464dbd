//! The builder keeps track of the open containers. What they hold so far waits among its [`Parts`].

use zonal::{Filled, PlaceError, Scope, Slot};

use super::arrays::Rows;
use super::parts::Parts;
use crate::error::{Error, ErrorKind};
use crate::number::{Element, Number, Scalar, is_json_number};
use crate::raw::{Constant, Item, Stack, TextSink, Writ, make_room};

/// Builds one value from a sequence of calls, made in the order in which JSON would list its parts. It packs arrays
/// of numbers, and maps that have the same keys share one list of those keys. It does not recurse, so it has no
/// limit of depth. Once an allocation has failed it ignores all calls, and the function that gave you the builder
/// returns the error.
///
/// ```
/// let doc = zonal_writ::Document::build(|builder| {
///     let ring = builder.begin_shared();
///     builder.begin_map();
///     builder.key("next");
///     builder.reference(ring);
///     builder.end_map();
///     builder.end_shared();
///     Ok(())
/// })?;
/// assert_eq!(doc.to_string(), "&1 {next: *1}");
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// # Panics
///
/// If the calls do not make exactly one value: an end without its beginning, or a key without its value.
pub struct Builder<'a, 'z> {
    parts: Parts<'a, 'z>,
    /// The open containers, innermost last. There are none after a failure.
    frames: Vec<Frame>,
    /// The labels of the open shared nodes, innermost last.
    open_labels: Vec<usize>,
    failure: Option<PlaceError>,
}

/// Identifies a shared node within one [`Builder`]. A *shared node* is a value that can appear at several places in
/// a document, or within itself.
///
/// ```
/// use zonal_writ::Document;
///
/// let doc = Document::build(|builder| {
///     builder.begin_array();
///     let label = builder.begin_shared();
///     builder.str("stored once");
///     builder.end_shared();
///     builder.reference(label);
///     builder.end_array();
///     Ok(())
/// })?;
/// assert_eq!(doc.to_string(), r#"[&1 "stored once", *1]"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Array,
    Map,
    Shared,
}

#[derive(Clone, Copy)]
struct Frame {
    open: Open,
    /// Where its values and keys start on their stacks.
    start: usize,
    first_key: usize,
    rows: Rows,
}

impl<'a, 'z> Builder<'a, 'z> {
    /// The value that `events` describes.
    #[inline]
    pub(crate) fn run(
        scope: &'a Scope<'z>,
        events: impl FnOnce(&mut Builder<'a, 'z>) -> Result<(), Error>,
    ) -> Result<Item<'z>, Error> {
        let mut builder =
            Builder { parts: Parts::new(scope), frames: Vec::new(), open_labels: Vec::new(), failure: None };
        let outcome = events(&mut builder);
        builder.check().and(outcome)?;
        assert!(builder.frames.is_empty(), "a builder makes exactly one value");
        Ok(builder.parts.stack.finish())
    }

    /// The values that `events` describes for each of `sources`. Their maps share key lists, as if they were the
    /// parts of one value.
    pub(crate) fn run_each<S>(
        scope: &'a Scope<'z>,
        sources: impl IntoIterator<Item = S>,
        events: impl Fn(S, &mut Builder<'a, 'z>) -> Result<(), Error>,
    ) -> Result<Vec<Item<'z>>, Error> {
        let mut items = Vec::new();
        Builder::run(scope, |builder| {
            // Shapes are remembered only within a container. This one ends with nothing in it.
            builder.begin_map();
            for source in sources {
                events(source, builder)?;
                builder.check()?;
                assert!(builder.depth() == 1, "a builder makes exactly one value");
                make_room(&mut items, 1)?;
                items.push(std::mem::replace(&mut builder.parts.stack, Stack::new(scope)).finish());
            }
            builder.end_map();
            Ok(())
        })?;
        Ok(items)
    }

    /// Fills a slot of any zone with the value that `events` describes.
    ///
    /// ```
    /// use zonal::Zone;
    /// use zonal_writ::{Builder, Writ};
    ///
    /// let zone = Zone::<Writ>::build(|slot| {
    ///     let filled = Builder::fill(slot, |builder| builder.value(&[1, 2]));
    ///     filled.map_err(|_| zonal::PlaceError::OutOfMemory)
    /// });
    /// assert_eq!(zone[1], 2);
    /// ```
    ///
    /// # Errors
    ///
    /// The error that `events` returns, or an error if the zone has no room.
    pub fn fill<'s>(
        slot: Slot<'s, 'z, Writ>,
        events: impl FnOnce(&mut Builder<'_, 'z>) -> Result<(), Error>,
    ) -> Result<Filled<'s>, Error> {
        let item = Builder::run(slot.scope(), events)?;
        Ok(slot.put(item)?)
    }

    /// Fails if an allocation has.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Takes a step, unless an allocation has failed.
    #[inline(always)]
    pub(crate) fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<(), PlaceError>) {
        if self.failure.is_none()
            && let Err(failure) = step(self)
        {
            std::hint::cold_path();
            self.failure = Some(failure);
            self.frames.clear();
        }
    }

    /// Lets a parser add whole values. It gets the rows of the innermost open container, if there is one.
    pub(crate) fn lend(
        &mut self,
        add: impl FnOnce(&mut Parts<'a, 'z>, Option<&mut Rows>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.check()?;
        add(&mut self.parts, self.frames.last_mut().map(|frame| &mut frame.rows)).inspect_err(|error| {
            if let ErrorKind::Zone(zonal::ErrorKind::Place(failure)) = error.kind() {
                self.attempt(|_| Err(failure));
            }
        })
    }

    /// The innermost open container.
    fn open(&self) -> Option<Open> {
        self.frames.last().map(|frame| frame.open)
    }

    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.frames.len()
    }

    #[inline(always)]
    fn begin(&mut self, open: Open) -> Result<(), PlaceError> {
        make_room(&mut self.frames, 1)?;
        let start = self.parts.stack.len();
        let rows = if open == Open::Array { Rows::none_at(start) } else { Rows::NEVER };
        self.frames.push(Frame { open, start, first_key: self.parts.keys.mark(), rows });
        Ok(())
    }

    #[inline(always)]
    fn end(&mut self, open: Open) -> Frame {
        let frame = self.frames.pop().filter(|frame| frame.open == open);
        let frame = frame.expect("this is not the container that was begun last");
        assert!(open == Open::Map || frame.first_key == self.parts.keys.mark(), "only a map has keys");
        frame
    }

    #[inline(always)]
    pub(crate) fn constant(&mut self, constant: Constant) {
        self.attempt(|builder| builder.parts.stack.push_constant(constant));
    }

    /// Adds null.
    #[inline]
    pub fn null(&mut self) {
        self.constant(Constant::Null);
    }

    /// Adds a boolean.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.constant(if value { Constant::True } else { Constant::False });
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, number: Scalar) {
        self.attempt(
            #[inline(always)]
            |builder| builder.parts.stack.push_number(number),
        );
    }

    /// Adds an integer.
    #[inline]
    pub fn int(&mut self, int: i64) {
        self.number(Scalar::Int(int));
    }

    /// Adds an integer.
    #[inline]
    pub fn uint(&mut self, uint: u64) {
        self.number(Scalar::from_u64(uint));
    }

    /// Adds a float.
    #[inline]
    pub fn float(&mut self, float: f64) {
        self.number(Scalar::Float(float));
    }

    /// Adds an exact decimal, which is written as a JSON number.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let price = Document::build(|builder| builder.decimal("1.10"))?;
    /// assert_eq!(price.to_json()?, "1.10");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `digits` is not a JSON number.
    pub fn decimal(&mut self, digits: &str) -> Result<(), Error> {
        if !is_json_number(digits) {
            return Err(Error::new(ErrorKind::Syntax, format_args!("{digits:?} is not a decimal number")));
        }
        self.attempt(|builder| builder.parts.stack.push_decimal(digits));
        Ok(())
    }

    /// Adds a string.
    #[inline(always)]
    pub fn str(&mut self, text: &str) {
        self.attempt(
            #[inline(always)]
            |builder| builder.parts.stack.push_str(text),
        );
    }

    /// Adds bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.attempt(|builder| builder.parts.stack.push_bytes(bytes));
    }

    /// Adds a typed array: its numbers are stored as `T`, and edits keep that type.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::build(|builder| Ok(builder.numbers(&[1_i32, 2])))?;
    /// assert_eq!(doc.as_slice::<i32>(), Some(&[1, 2][..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn numbers<T: Number>(&mut self, numbers: &[T]) {
        self.attempt(|builder| builder.parts.stack.push_typed(numbers));
    }

    pub(crate) fn packed(&mut self, element: Element, detail: u8, bytes: &[u8]) {
        self.attempt(|builder| builder.parts.stack.push_packed(element, detail, bytes));
    }

    /// Begins an array, whose elements come next.
    #[inline(always)]
    pub fn begin_array(&mut self) {
        self.attempt(
            #[inline(always)]
            |builder| builder.begin(Open::Array),
        );
    }

    /// Ends the array that was begun last.
    #[inline(always)]
    pub fn end_array(&mut self) {
        self.attempt(
            #[inline(always)]
            |builder| {
                let Frame { start, rows, .. } = builder.end(Open::Array);
                let mut outermost = Rows::NEVER;
                let outer = builder.frames.last_mut().map_or(&mut outermost, |outer| &mut outer.rows);
                rows.end_array(&mut builder.parts.stack, start, outer).map(drop)
            },
        );
    }

    /// Begins a map, whose keys and values come next in turn.
    ///
    /// ```
    /// let doc = zonal_writ::Document::build(|builder| {
    ///     builder.begin_map();
    ///     builder.key("port");
    ///     builder.int(80);
    ///     builder.key("secure");
    ///     builder.bool(false);
    ///     builder.end_map();
    ///     Ok(())
    /// })?;
    /// assert_eq!(doc.to_json()?, r#"{"port":80,"secure":false}"#);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    #[inline(always)]
    pub fn begin_map(&mut self) {
        self.attempt(
            #[inline(always)]
            |builder| builder.begin(Open::Map),
        );
    }

    /// Adds the key of the next value. A repeated key keeps its first position and takes its last value.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::build(|builder| {
    ///     builder.begin_map();
    ///     for (key, number) in [("a", 1), ("b", 2), ("a", 3)] {
    ///         builder.key(key);
    ///         builder.int(number);
    ///     }
    ///     builder.end_map();
    ///     Ok(())
    /// })?;
    /// assert_eq!(doc.to_json()?, r#"{"a":3,"b":2}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline(always)]
    pub fn key(&mut self, key: &str) {
        self.attempt(
            #[inline(always)]
            |builder| builder.parts.keys.push_str(key),
        );
    }

    /// Ends the map that was begun last.
    #[inline(always)]
    pub fn end_map(&mut self) {
        self.attempt(
            #[inline(always)]
            |builder| {
                let Frame { start, first_key, .. } = builder.end(Open::Map);
                builder.parts.end_map(start, first_key, !builder.frames.is_empty()).map(drop)
            },
        );
    }

    /// Makes the next value a shared node. From now on, also within it, [`reference`](Self::reference) adds that
    /// same node again.
    ///
    /// [`Label`] has an example.
    pub fn begin_shared(&mut self) -> Label {
        self.attempt(|builder| {
            // A node never holds a bare node, so labels in a row name the same one.
            let outer = builder.open_labels.last().copied().filter(|_| builder.open() == Some(Open::Shared));
            make_room(&mut builder.open_labels, 1)?;
            builder.open_labels.push(builder.parts.stack.add_label(outer)?);
            builder.begin(Open::Shared)
        });
        Label(self.open_labels.last().copied().unwrap_or_default())
    }

    /// Ends the node that [`begin_shared`](Self::begin_shared) began.
    pub fn end_shared(&mut self) {
        self.attempt(|builder| {
            let frame = builder.end(Open::Shared);
            assert!(builder.parts.stack.len() == frame.start + 1, "a shared node holds exactly one value");
            builder.parts.stack.fold_node(builder.open_labels.pop().expect("each shared frame has its label"))
        });
    }

    /// Adds the shared node of `label` again.
    pub fn reference(&mut self, label: Label) {
        self.attempt(|builder| builder.parts.stack.push_label(label.0));
    }
}
