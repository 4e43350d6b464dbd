//! One value of a file that is read by position, whether it is a Writ value or one of a Rust type.

use std::fmt;
use std::ops::Range;

use zonal::reflect::{self, Reflection};

use super::stored::{Item, Page, PageList, Run, Stored};
use super::typed::{document_of, is_writ, widened};
use crate::build::{Builder, ToWrit};
use crate::document::Document;
use crate::error::Error;
use crate::number::{Scalar, is_json_number};
use crate::pointer::{Path, Whole, index, missing_in};
use crate::raw::{Form, Kind};

/// For a message, this many keys of a large map are read.
const MOST_KEYS_SEEN: usize = 1000;

/// A value of a file that a [`Reader`](super::Reader) has open. It is only a position, so it is cheap to clone, and it keeps the
/// file open.
///
/// The time of each call is bounded by the file's size, even if the file is malformed. If you walk all that a part
/// reaches, use [`shared_id`](Self::shared_id) to detect cycles, and set a limit if the file may be forged.
/// [`to_document`](Self::to_document) needs neither.
///
/// ```
/// use zonal_writ::{Outline, Reader, writ};
///
/// let root = Reader::from_image(writ!({ sizes: [3, 5], name: "zonal" }).to_bytes())?.root()?;
/// assert_eq!(root.get("name")?.unwrap().outline()?, Outline::Str("zonal".into()));
/// assert_eq!(root.at(0)?.unwrap().at(1)?.unwrap().outline()?, Outline::Int(5));
/// assert!(root.get("colour")?.is_none() && root.shared_id()?.is_none());
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Clone)]
pub struct Part(Held);

#[derive(Clone)]
enum Held {
    Word(Stored),
    /// A number of a packed array.
    Number(Scalar),
    /// A row of a matrix, in the zone of this part.
    Row(reflect::Part, Run),
    /// A value of any other type. It is not unwrapped, so that a copy keeps what it shares.
    Typed(reflect::Part),
}

/// A summary of a [`Part`]: the length of an array or a map, and any other value in full.
///
/// ```
/// use zonal_writ::{Outline, Reader, writ};
///
/// let outline = Reader::from_image(writ!({ a: 1, b: 2 }).to_bytes())?.root()?.outline()?;
/// assert_eq!((outline.name(), outline), ("a map", Outline::Map(2)));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Outline {
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// An integer above `i64::MAX`.
    Uint(u64),
    /// A float.
    Float(f64),
    /// An exact number of any size, written as in JSON.
    Decimal(String),
    /// A string.
    Str(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// An array of this many elements.
    Array(usize),
    /// A map of this many entries.
    Map(usize),
}

impl Outline {
    #[inline]
    fn of(number: Scalar) -> Outline {
        match number {
            Scalar::Int(int) => Outline::Int(int),
            Scalar::Uint(uint) => Outline::Uint(uint),
            Scalar::Float(float) => Outline::Float(float),
        }
    }

    /// Its name in a sentence, as for [`Kind::name`].
    ///
    /// [`Outline`] has an example.
    pub fn name(&self) -> &'static str {
        match self {
            Outline::Null => Kind::Null.name(),
            Outline::Bool(_) => Kind::Bool(false).name(),
            Outline::Int(_) | Outline::Uint(_) => Kind::Int(0).name(),
            Outline::Float(_) => Kind::Float(0.0).name(),
            Outline::Decimal(_) => Kind::Decimal("").name(),
            Outline::Str(_) => Kind::Str("").name(),
            Outline::Bytes(_) => Kind::Bytes(&[]).name(),
            Outline::Array(_) => "an array",
            Outline::Map(_) => "a map",
        }
    }
}

/// A typed value once all that is wrapped around it is gone.
enum Inside {
    Writ(Part),
    Other(reflect::Part),
}

impl Inside {
    fn of(part: &reflect::Part) -> Result<Inside, Error> {
        let inner = part.unwrapped()?;
        if is_writ(inner.shape()) {
            return Ok(Inside::Writ(Part(Held::Word(Stored::at(inner)?))));
        }
        // A tagged word of another crate stands for what it points at. That is followed once, since it may point at itself.
        Ok(Inside::Other(inner.untagged()?.unwrap_or(inner)))
    }
}

impl Part {
    #[inline]
    pub(super) fn of(part: reflect::Part) -> Result<Part, Error> {
        Ok(Part(if is_writ(part.shape()) { Held::Word(Stored::at(part)?) } else { Held::Typed(part) }))
    }

    /// The part at `position` of a run, in the zone of `owner`.
    #[inline]
    fn in_run(owner: &reflect::Part, run: &Run, position: usize) -> Result<Part, Error> {
        Ok(Part(match run.item(owner.words(), position)? {
            Item::Word(slot) => Held::Word(Stored::at(owner.moved_to(slot)?)?),
            Item::Number(number) => Held::Number(number),
            Item::Row(row) => Held::Row(owner.clone(), row),
        }))
    }

    /// Reads the value, or only its length if it is an array or a map.
    ///
    /// [`Outline`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn outline(&self) -> Result<Outline, Error> {
        match &self.0 {
            Held::Word(stored) => outline_of_word(stored),
            Held::Number(number) => Ok(Outline::of(*number)),
            Held::Row(_, row) => Ok(Outline::Array(row.len)),
            Held::Typed(part) => match Inside::of(part)? {
                Inside::Writ(part) => part.outline(),
                Inside::Other(part) => outline_of_typed(&part),
            },
        }
    }

    /// Looks up `step` as a JSON Pointer would: as a key in a map, or as an index in an array. A key is found
    /// through the map's index, without reading the map.
    ///
    /// [`Part`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn get(&self, step: &str) -> Result<Option<Part>, Error> {
        if let Held::Word(stored) = &self.0 {
            if let Some(run) = stored.run()?.filter(|run| run.keys.is_some()) {
                let position = run.position(stored.words(), step)?;
                return position.map(|position| Part::in_run(stored.slot(), &run, position)).transpose();
            } else if let Some(pages) = stored.pages()?.filter(PageList::is_map) {
                return pages
                    .find(step)?
                    .map(|(page, at)| Part::in_run(page.owner.slot(), &page.run, at))
                    .transpose();
            }
        } else if let Held::Typed(part) = &self.0 {
            return match Inside::of(part)? {
                Inside::Writ(part) => part.get(step),
                Inside::Other(part) => part.get(step)?.map(Part::of).transpose(),
            };
        }
        index(step).map_or(Ok(None), |index| self.at(index))
    }

    /// The element of an array or the value of a map at a position.
    ///
    /// [`Part`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn at(&self, position: usize) -> Result<Option<Part>, Error> {
        self.children()?.nth_value(position).transpose()
    }

    /// Its elements or entries in order, one at a time. Any other value has none.
    ///
    /// [`Children`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn children(&self) -> Result<Children, Error> {
        let of_run = |owner: &reflect::Part, run: Run| Children(Source::Run(owner.clone(), run, 0..run.len));
        Ok(match &self.0 {
            Held::Word(stored) => match (stored.run()?, stored.pages()?) {
                (Some(run), _) => of_run(stored.slot(), run),
                (_, Some(pages)) => Children(Source::Pages(0..pages.len, Box::new((pages, None)))),
                _ => Children(Source::None),
            },
            Held::Number(_) => Children(Source::None),
            Held::Row(owner, row) => of_run(owner, *row),
            Held::Typed(part) => match Inside::of(part)? {
                Inside::Writ(part) => part.children()?,
                Inside::Other(part) => Children(Source::Typed(Box::new(part.children()?))),
            },
        })
    }

    /// The value at a path. If there is none, the error says where the path ends and what is there.
    ///
    /// ```
    /// let doc = zonal_writ::writ!({ user: { name: "Ada", id: 1 } });
    /// let root = zonal_writ::Reader::from_image(doc.to_bytes())?.root()?;
    /// assert_eq!(root.find("/user/id")?.outline()?, zonal_writ::Outline::Int(1));
    /// let error = root.find("/user/mail").unwrap_err();
    /// assert_eq!(error.to_string(), r#"at /user: no key "mail"; the keys are "name", "id""#);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the path is malformed or leads to no value, or as for [`get`](Self::get).
    pub fn find(&self, path: impl Path) -> Result<Part, Error> {
        let steps = path.steps()?;
        steps.iter().enumerate().try_fold(self.clone(), |part, (depth, step)| {
            let found = part.get(step).and_then(|found| found.map_or_else(|| Err(part.missing(step)?), Ok));
            found.map_err(|error| error.under_all(&steps[..depth]))
        })
    }

    #[cold]
    fn missing(&self, step: &str) -> Result<Error, Error> {
        Ok(match self.outline()? {
            Outline::Map(len) => {
                let keys =
                    self.children()?.take(MOST_KEYS_SEEN).map(|child| Ok(child?.0.unwrap_or_default()));
                let keys = keys.collect::<Result<Vec<String>, Error>>()?;
                missing_in(Whole::Map(keys.iter().map(String::as_str).collect(), len), step)
            }
            Outline::Array(len) => missing_in(Whole::Array(len), step),
            other => missing_in(Whole::Other(other.name()), step),
        })
    }

    /// If it is a shared node or a shared object, a number that identifies that in its file. Every cycle of a valid file passes
    /// through such a part, so this is the key for a visited set.
    ///
    /// [`Part`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn shared_id(&self) -> Result<Option<usize>, Error> {
        Ok(match &self.0 {
            Held::Word(stored) => stored.shared_by.map(|_| stored.words().id_of(stored.offset())),
            Held::Typed(part) => match Inside::of(part)? {
                Inside::Writ(inner) => inner.shared_id()?.or(part.shared_id()?),
                Inside::Other(inner) => inner.shared_id()?.or(part.shared_id()?),
            },
            _ => None,
        })
    }

    /// A document with a copy of this value and of all that it reaches, which are checked in full. What is shared stays shared,
    /// and cycles are kept. The time and the memory are in proportion to the copy.
    ///
    /// ```
    /// use zonal_writ::{Document, Reader};
    ///
    /// let doc = Document::from_text("{other: 1, ring: &1 {next: *1}}")?;
    /// let ring = Reader::from_image(doc.to_bytes())?.root()?.find("/ring/next/next")?;
    /// assert_eq!(ring.to_document()?.to_string(), "&1 {next: *1}");
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read. Also if memory runs out.
    pub fn to_document(&self) -> Result<Document, Error> {
        match &self.0 {
            Held::Word(stored) => stored.to_document(),
            Held::Typed(part) => document_of(Reflection::new(&part.to_image()?)?.root()),
            Held::Number(_) | Held::Row(..) => Document::new(self),
        }
    }
}

/// A deep copy, as [`to_document`](Part::to_document) makes.
impl ToWrit for Part {
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        match &self.0 {
            Held::Number(number) => builder.number(*number),
            Held::Row(..) => {
                builder.begin_array();
                self.children()?.try_for_each(|number| number?.1.write_to(builder))?;
                builder.end_array();
            }
            Held::Word(_) | Held::Typed(_) => self.to_document()?.write_to(builder)?,
        }
        Ok(())
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Part").field(&self.outline()).finish()
    }
}

#[inline]
fn outline_of_word(stored: &Stored) -> Result<Outline, Error> {
    let words = stored.words();
    Ok(match stored.form {
        Form::Null => Outline::Null,
        Form::Bool(truth) => Outline::Bool(truth),
        Form::Number(number) => Outline::of(number),
        Form::Boxed(element) => Outline::of(element.number(words.number(stored.block()?, element.size())?)),
        Form::ShortText(len) => Outline::Str(words.utf8(stored.offset(), len)?),
        Form::Text => Outline::Str(stored.text()?),
        Form::Decimal => {
            let digits = stored.text()?;
            words.ensure(is_json_number(&digits), stored.offset(), "a decimal that is no number")?;
            Outline::Decimal(digits)
        }
        Form::Bytes => Outline::Bytes(stored.list(1).and_then(|(first, len)| words.bytes(first, len))?),
        Form::Record(len) => Outline::Map(len),
        Form::PagedArray => Outline::Array(stored.pages()?.map_or(0, |pages| pages.len)),
        Form::PagedMap => Outline::Map(stored.pages()?.map_or(0, |pages| pages.len)),
        _ => match stored.run()? {
            Some(Run { keys: Some(_), len, .. }) => Outline::Map(len),
            run => Outline::Array(run.map_or(0, |run| run.len)),
        },
    })
}

fn outline_of_typed(part: &reflect::Part) -> Result<Outline, Error> {
    Ok(match part.outline()? {
        reflect::Outline::Null => Outline::Null,
        reflect::Outline::Bool(truth) => Outline::Bool(truth),
        reflect::Outline::Unsigned(bits) | reflect::Outline::Tagged(bits) => {
            Outline::of(Scalar::from_u64(bits))
        }
        reflect::Outline::Signed(int) => Outline::Int(int),
        reflect::Outline::F32(float) => Outline::Float(widened(float)),
        reflect::Outline::F64(float) => Outline::Float(float),
        reflect::Outline::Text(text) => Outline::Str(text),
        reflect::Outline::List(len) => Outline::Array(len),
        reflect::Outline::Map(len) => Outline::Map(len),
        _ => Outline::Null,
    })
}

/// The elements of an array, or the values of a map with their keys.
///
/// It holds only its position, and ends after its first error. Skipping with `nth` costs nothing, except in a typed `BTreeMap`
/// or `BTreeSet`.
///
/// ```
/// use zonal_writ::{Outline, Reader, writ};
///
/// let root = Reader::from_image(writ!({ a: 1, b: null, c: true }).to_bytes())?.root()?;
/// let mut children = root.children()?;
/// assert_eq!(children.nth_value(1).unwrap()?.outline()?, Outline::Null);
/// assert_eq!(children.next().unwrap()?.0.as_deref(), Some("c"));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Clone)]
pub struct Children(Source);

/// Each range has the positions that remain.
#[derive(Clone)]
enum Source {
    None,
    Run(reflect::Part, Run, Range<usize>),
    /// With the page that was read last.
    Pages(Range<usize>, Box<(PageList, Option<Page>)>),
    Typed(Box<reflect::Children>),
}

type Child = Result<(Option<String>, Part), Error>;

impl Children {
    /// Like `nth`, but returns only the value, and does not read its key.
    ///
    /// [`Children`] has an example.
    pub fn nth_value(&mut self, n: usize) -> Option<Result<Part, Error>> {
        self.advance(n, false).map(|child| child.map(|child| child.1))
    }

    #[inline]
    fn advance(&mut self, n: usize, with_key: bool) -> Option<Child> {
        let in_run = |owner: &reflect::Part, run: &Run, position: usize| {
            let key = if with_key { run.key(owner.words(), position)? } else { None };
            Ok((key, Part::in_run(owner, run, position)?))
        };
        let child = match &mut self.0 {
            Source::None => return None,
            Source::Run(owner, run, positions) => in_run(owner, run, positions.nth(n)?),
            Source::Pages(positions, pages) => {
                let (position, (list, last)) = (positions.nth(n)?, &mut **pages);
                let known = last.take().filter(|page| position.wrapping_sub(page.start) < page.run.len);
                known.map_or_else(|| list.page_of(position), Ok).and_then(|page| {
                    let page = last.insert(page);
                    in_run(page.owner.slot(), &page.run, position - page.start)
                })
            }
            Source::Typed(children) => {
                let child =
                    if with_key { children.nth(n)? } else { children.nth_value(n)?.map(|part| (None, part)) };
                child.map_err(Error::from).and_then(|(key, part)| Ok((key, Part::of(part)?)))
            }
        };
        Some(child.inspect_err(|_| self.0 = Source::None))
    }
}

impl Iterator for Children {
    type Item = Result<(Option<String>, Part), Error>;

    fn next(&mut self) -> Option<Child> {
        self.advance(0, true)
    }

    fn nth(&mut self, n: usize) -> Option<Child> {
        self.advance(n, true)
    }
}
