//! Where the bytes of a zone go, by type and field.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::cmp::Reverse;

use super::value::checked;
use super::{Elements, Fields, Kind, Reflection, Value};
use crate::raw::{Export, LIST_HEADER, SHARED_HEADER, block_size};
use crate::schema::{Schema, Shape, TypeIndex};

/// The bytes that count toward one type: a struct or enum, the root, or the target of a `Ref`.
///
/// ```
/// use zonal::reflect::Reflection;
///
/// #[zonal::zoned]
/// struct Point { x: u8, y: u32 }
///
/// let image = zonal::Zone::<zonal::Vec<Point>>::new((0..100).map(|y| Point { x: 0, y })).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let largest = &reflection.usage()[0];
/// assert_eq!((largest.name.as_str(), largest.values, largest.bytes), ("Point", 100, 800));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeUsage {
    /// The type's name, escaped for a terminal.
    pub name: String,
    /// How many values of it there are.
    pub values: u64,
    /// The bytes of its fields, and of its tags, padding and headers.
    pub bytes: u64,
    /// The fields that take any bytes, largest first.
    pub fields: Vec<FieldUsage>,
}

/// The bytes of a field and of all that it owns, less those that count toward another type.
///
/// ```
/// use zonal::reflect::Reflection;
///
/// #[zonal::zoned]
/// struct Point { x: u8, y: u32 }
///
/// let image = zonal::Zone::<zonal::Vec<Point>>::new((0..100).map(|y| Point { x: 0, y })).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let largest = &reflection.usage()[0].fields[0];
/// assert_eq!((largest.name.as_str(), largest.bytes), ("y", 400));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldUsage {
    /// `field` or `Variant.field`, escaped for a terminal.
    pub name: String,
    /// Its bytes in all values together.
    pub bytes: u64,
}

/// What the bytes of a value count toward.
#[derive(Clone, Copy)]
struct Account {
    /// Into [`Survey::accounts`]. The first are those of the types themselves.
    index: usize,
    /// Whether the value lies behind a tagged word, whose types mean nothing to a user and so get no account.
    is_hidden: bool,
}

impl Account {
    fn at(index: usize) -> Account {
        Account { index, is_hidden: false }
    }
}

/// Values that wait to be counted.
enum Pending<'a> {
    One(Value<'a>),
    Elements(Elements<'a>),
    /// With the variant's name, if each field has an account of its own.
    Fields(Fields<'a>, Option<&'a str>),
}

struct Survey<'a> {
    image: &'a Reflection<'a>,
    accounts: Vec<usize>,
    values: Vec<u64>,
    /// The account of each field, with the names of its variant and itself, by its type and their addresses.
    fields: BTreeMap<(TypeIndex, usize, usize), (usize, &'a str, &'a str)>,
    visited: Vec<bool>,
    pending: Vec<(Pending<'a>, Account)>,
}

impl Reflection<'_> {
    /// How many bytes of the image each type takes, largest first. Types with the same name are counted together.
    /// Each byte counts once, so with the header and the schema they add up to the image, less the gaps and the
    /// spare room of a live file.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<zonal::Vec<u16>>::new(0..1000).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let largest = &reflection.usage()[0];
    /// assert!(largest.name == "Vec<u16>" && largest.bytes > 2000);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn usage(&self) -> Vec<TypeUsage> {
        let mut totals = Totals::new();
        self.zones().for_each(|zone| Survey::of(zone).add_to(&mut totals));
        let usage = |(name, (values, own, fields)): (String, Total)| {
            let fields = fields.into_iter().map(|(name, bytes)| FieldUsage { name, bytes });
            let mut fields: Vec<FieldUsage> = fields.filter(|field| field.bytes != 0).collect();
            fields.sort_by_key(|field| Reverse(field.bytes));
            TypeUsage {
                name,
                values,
                bytes: own + fields.iter().map(|field| field.bytes).sum::<u64>(),
                fields,
            }
        };
        let mut types: Vec<TypeUsage> =
            totals.into_iter().map(usage).filter(|usage| usage.bytes != 0).collect();
        types.sort_by_key(|usage| Reverse(usage.bytes));
        types
    }
}

/// A type's values, the bytes that are in none of its fields, and those of each field.
type Total = (u64, u64, BTreeMap<String, u64>);

type Totals = BTreeMap<String, Total>;

fn has_own_account(shape: &Shape) -> bool {
    matches!(shape, Shape::Struct { name, .. } | Shape::Enum { name, .. } if !Schema::is_own(name))
}

impl<'a> Survey<'a> {
    fn of(image: &'a Reflection<'a>) -> Survey<'a> {
        let mut survey = Survey {
            image,
            accounts: vec![0; image.schema.types.len()],
            values: vec![0; image.schema.types.len()],
            fields: BTreeMap::new(),
            visited: vec![false; image.header.shared as usize],
            pending: Vec::new(),
        };
        survey.enter_object(image.root(), 0);
        for (_, object) in image.exports() {
            survey.accounts[object.ty] += size_of::<Export>();
            survey.enter_shared(object, Account::at(object.ty));
        }
        while let Some((value, account)) = survey.next() {
            survey.count(value, account);
        }
        survey
    }

    fn enter_shared(&mut self, object: Value<'a>, from: Account) {
        let number = self.image.body.shared_number(object.at - self.image.layouts[object.ty].start());
        if !core::mem::replace(&mut self.visited[checked(number)], true) {
            if from.is_hidden {
                self.enter(object, SHARED_HEADER, from)
            } else {
                self.enter_object(object, SHARED_HEADER)
            }
        }
    }

    /// The root and shared objects belong to no field, so they count toward their own type.
    fn enter_object(&mut self, object: Value<'a>, header: usize) {
        self.values[object.ty] += u64::from(!has_own_account(object.shape()));
        self.enter(object, header, Account::at(object.ty));
    }

    fn enter(&mut self, object: Value<'a>, header: usize, account: Account) {
        self.accounts[account.index] +=
            header + block_size(self.image.layouts[object.ty].start() + object.inline_bytes());
        self.pending.push((Pending::One(object), account));
    }

    fn transfer(&mut self, value: Value<'a>, from: Account, to: Account) {
        self.accounts[from.index] -= value.inline_bytes();
        self.accounts[to.index] += value.inline_bytes();
    }

    fn next(&mut self) -> Option<(Value<'a>, Account)> {
        loop {
            let &mut (ref mut pending, account) = self.pending.last_mut()?;
            let next = match pending {
                &mut Pending::One(value) => return self.pending.pop().map(|_| (value, account)),
                Pending::Elements(elements) => elements.next().map(|value| (value, account)),
                Pending::Fields(fields, None) => fields.next().map(|(_, value)| (value, account)),
                &mut Pending::Fields(ref mut fields, Some(variant)) => fields.next().map(|(name, value)| {
                    let key = (account.index, variant.as_ptr().addr(), name.as_ptr().addr());
                    let (own, ..) = *self.fields.entry(key).or_insert((self.accounts.len(), variant, name));
                    self.accounts.resize(self.accounts.len().max(own + 1), 0);
                    self.transfer(value, account, Account::at(own));
                    (value, Account::at(own))
                }),
            };
            if next.is_some() {
                return next;
            }
            self.pending.pop();
        }
    }

    /// The value's inline bytes are already in `account`.
    fn count(&mut self, value: Value<'a>, mut account: Account) {
        let is_itemized = !account.is_hidden && has_own_account(value.shape());
        if is_itemized {
            self.transfer(value, account, Account::at(value.ty));
            self.values[value.ty] += 1;
            account = Account::at(value.ty);
        }
        match value.stored_kind() {
            Kind::Text(_) if *value.shape() == Shape::String => {
                let block = value.target().map(|block| checked(self.image.body.text_block(block)));
                self.accounts[account.index] += block.map_or(0, |(size, _)| size);
            }
            Kind::Sequence(elements) => {
                if matches!(value.shape(), Shape::Vec(_)) && value.target().is_some() {
                    self.accounts[account.index] +=
                        block_size(LIST_HEADER + elements.len() * elements.size());
                }
                if elements.scalars().is_none() {
                    self.pending.push((Pending::Elements(elements), account));
                }
            }
            Kind::Option(Some(inner)) => self.count(inner, account),
            Kind::Custom { pointer: Some(inner), .. } => {
                self.count(inner, Account { is_hidden: true, ..account })
            }
            Kind::Box(target) => self.enter(target, 0, account),
            Kind::Ref { target, .. } => self.enter_shared(target, account),
            Kind::Nested(root) => {
                self.accounts[account.index] += LIST_HEADER + root.image.header.body().start
            }
            Kind::Struct(fields) => {
                self.pending.push((Pending::Fields(fields, is_itemized.then_some("")), account))
            }
            Kind::Variant { name, content: Some(content) } => {
                if let Kind::Struct(fields) = content.stored_kind() {
                    self.pending.push((Pending::Fields(fields, is_itemized.then_some(name)), account));
                }
            }
            _ => {}
        }
    }

    fn add_to(self, totals: &mut Totals) {
        for (ty, &values) in
            self.values.iter().enumerate().filter(|&(ty, &values)| values != 0 || self.accounts[ty] != 0)
        {
            let total = totals.entry(self.image.schema.name_of(ty)).or_default();
            (total.0, total.1) = (total.0 + values, total.1 + self.accounts[ty] as u64);
            for (_, &(account, variant, name)) in self.fields.range((ty, 0, 0)..(ty + 1, 0, 0)) {
                let name = if variant.is_empty() { name.into() } else { format!("{variant}.{name}") };
                *total.2.entry(name.escape_debug().to_string()).or_default() += self.accounts[account] as u64;
            }
        }
    }
}
