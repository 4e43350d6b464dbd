//! Paths to values. They follow the form that serde gives a type in JSON.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::iter;

use super::{Kind, Reflection, Value};
use crate::schema::TypeIndex;

/// The most steps of a path that a message shows.
const SHOWN: usize = 40;

/// How a value is reached from the one that holds it.
#[derive(Clone, Copy)]
enum Step<'a> {
    Through,
    Name(&'a str),
    Index(usize),
    Key(Value<'a>),
    Export(u64),
}

impl<'a> Step<'a> {
    fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Step::Through => None,
            Step::Name(name) => Some(name.into()),
            Step::Index(index) => Some(index.to_string().into()),
            Step::Key(key) => key.as_name(),
            Step::Export(number) => Some(alloc::format!("(export {number})").into()),
        }
    }
}

type Children<'a> = Box<dyn Iterator<Item = (Step<'a>, Value<'a>)> + 'a>;

fn numbered<'a>(values: impl Iterator<Item = Value<'a>> + 'a) -> Children<'a> {
    Box::new(values.enumerate().map(|(index, value)| (Step::Index(index), value)))
}

impl<'a> Kind<'a> {
    /// The value inside, if this is a `Some`, a box, a `Ref`, a nested zone or a struct of one unnamed field.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::Box<u8>>::new(zonal::Boxed(7)).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let inner = reflection.root().kind().wrapped().unwrap();
    /// assert!(matches!(inner.kind(), Kind::Unsigned(7)) && inner.kind().wrapped().is_none());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn wrapped(&self) -> Option<Value<'a>> {
        match self {
            Kind::Option(Some(value))
            | Kind::Box(value)
            | Kind::Nested(value)
            | Kind::Ref { target: value, .. } => Some(*value),
            Kind::Struct(fields) if fields.len() == 1 && fields.is_tuple() => fields.get("0"),
            _ => None,
        }
    }

    fn children(self) -> Children<'a> {
        match (self.wrapped(), self) {
            (Some(value), _) => Box::new(iter::once((Step::Through, value))),
            (_, Kind::Sequence(elements)) => numbered(elements),
            (_, Kind::Struct(fields)) => Box::new(fields.map(|(name, value)| (Step::Name(name), value))),
            (_, Kind::Variant { name, content: Some(content) }) => {
                Box::new(iter::once((Step::Name(name), content)))
            }
            (_, Kind::Set(entries)) => numbered(entries.map(|(key, _)| key)),
            // The key comes second, so that a search by name finds the value.
            (_, Kind::Map(entries)) if entries.has_named_keys() => {
                Box::new(entries.flat_map(|(key, value)| [(Step::Key(key), value), (Step::Key(key), key)]))
            }
            (_, Kind::Map(entries)) => numbered(entries.pairs()),
            _ => Box::new(iter::empty()),
        }
    }
}

impl<'a> Value<'a> {
    /// The value that is left after removing every [wrapper](Kind::wrapped), such as an option or a box. If `Ref`s
    /// lead only to each other, it is one of those `Ref`s.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::to_bytes(&Some(Box::new(7_u8)))?;
    /// let reflection = Reflection::new(&image)?;
    /// assert!(matches!(reflection.root().unwrapped().kind(), Kind::Unsigned(7)));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn unwrapped(mut self) -> Value<'a> {
        let mut refs = 0;
        loop {
            let kind = self.kind();
            refs = match kind {
                Kind::Ref { .. } => refs + 1,
                Kind::Nested(_) => 0,
                _ => refs,
            };
            match kind.wrapped() {
                Some(value) if refs <= self.image.header.shared => self = value,
                _ => return self,
            }
        }
    }

    /// Looks up a part of the [unwrapped](Self::unwrapped) value: a field, a variant's content or a map's value by
    /// name, or an element by index. A map is searched entry by entry.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::HashMap<zonal::String, u16>>::new([("http", 80)]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert!(matches!(reflection.root().get("http").unwrap().kind(), Kind::Unsigned(80)));
    /// assert!(reflection.root().get("ssh").is_none());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        match self.unwrapped().kind() {
            Kind::Sequence(mut elements) => elements.nth(index_in(name)?),
            kind => {
                kind.children().find(|(step, _)| step.text().as_deref() == Some(name)).map(|child| child.1)
            }
        }
    }

    /// Iterates over this value and all that it reaches, including nested zones, and yields each value once. It
    /// does not look into a [tagged word](Kind::Custom), or yield the elements of a sequence of scalars.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::Vec<zonal::String>>::new(["a", "b"]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.root().reached().filter(|value| matches!(value.kind(), Kind::Text(_))).count(), 2);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn reached(self) -> impl Iterator<Item = Value<'a>> {
        reached_from(iter::once(self))
    }

    /// The value that a JSON Pointer such as `/packages/3/name` names, by [`get`](Self::get) at each step.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<[[u8; 2]; 2]>::new([[1, 2], [3, 4]]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert!(matches!(reflection.root().pointer("/1/0").unwrap().kind(), Kind::Unsigned(3)));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn pointer(self, pointer: &str) -> Option<Value<'a>> {
        steps_of(pointer)?.try_fold(self, |value, name| value.get(&name))
    }
}

/// The index that a step names, if it is written in the one usual way.
pub(super) fn index_in(step: &str) -> Option<usize> {
    step.parse().ok().filter(|_| step == "0" || !step.starts_with(['0', '+']))
}

/// The steps of a JSON Pointer, unless it does not start with a slash.
pub(super) fn steps_of(pointer: &str) -> Option<impl Iterator<Item = String>> {
    let mut steps = pointer.split('/');
    steps.next().filter(|first| first.is_empty())?;
    Some(steps.map(|step| step.replace("~1", "/").replace("~0", "~")))
}

fn reached_from<'a>(roots: impl Iterator<Item = Value<'a>> + 'a) -> impl Iterator<Item = Value<'a>> {
    let (mut open, mut visited) = (vec![numbered(roots)], hashbrown::HashSet::new());
    iter::from_fn(move || {
        loop {
            let Some((_, value)) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            let kind = value.kind();
            let is_done = match &kind {
                Kind::Ref { number, .. } => !visited.insert(*number),
                Kind::Sequence(elements) => elements.scalars().is_some(),
                Kind::Text(_) | Kind::Unsigned(_) | Kind::Signed(_) => true,
                _ => false,
            };
            open.extend((!is_done).then(|| kind.children()));
            return Some(value);
        }
    })
}

impl Reflection<'_> {
    /// Like [`Value::reached`], from the root and from the exports of every zone. An exported object may come twice.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// zone.edit(|z| z.export(z.add(42_u32)))?;
    ///
    /// let image = zone.to_bytes();
    /// assert!(Reflection::new(&image)?.values().any(|value| matches!(value.kind(), Kind::Unsigned(42))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        let exports = self.zones().flat_map(|zone| zone.exports().map(|export| export.1));
        reached_from(iter::once(self.root()).chain(exports))
    }

    /// A shortest JSON Pointer to the `ty` at the offset `at` of `image`, which is this zone or one nested in it.
    #[cold]
    pub(crate) fn path_to(&self, image: &Reflection<'_>, ty: TypeIndex, at: usize) -> String {
        let may_lead_there = |value: &Value<'_>| {
            (value.at..=value.at + value.inline_bytes()).contains(&at)
                || value.image.layouts[value.ty].pointers
        };
        let mut visited = hashbrown::HashSet::new();
        let mut met: Vec<(usize, Step<'_>, Value<'_>)> = vec![(0, Step::Through, self.root())];
        let mut index = 0;
        while let Some(&(_, _, value)) = met.get(index) {
            if (value.ty, value.at) == (ty, at) && core::ptr::eq(value.image, image) {
                let trail = iter::successors(Some(index), |&index| (index != 0).then(|| met[index].0));
                return written(trail.filter_map(|index| met[index].1.text()).collect());
            }
            if (value.ty, value.at) == (0, 0) {
                met.extend(
                    value.image.exports().map(|(number, object)| (index, Step::Export(number), object)),
                );
            }
            let kind = value.kind();
            if !matches!(kind, Kind::Ref { number, .. } if !visited.insert(number)) {
                let children = kind.children().filter(|child| may_lead_there(&child.1));
                met.extend(children.map(|(step, child)| (index, step, child)));
            }
            index += 1;
        }
        alloc::format!("byte {at} of the zone")
    }
}

/// `steps` has the last step first.
fn written(mut steps: Vec<Cow<'_, str>>) -> String {
    if steps.is_empty() {
        return "the root".into();
    }
    if steps.len() > SHOWN {
        let skipped = alloc::format!("({} more steps)", steps.len() - SHOWN);
        steps.splice(SHOWN / 2..steps.len() - SHOWN / 2, [skipped.into()]);
    }
    let escaped = |step: &Cow<'_, str>| {
        alloc::format!("/{}", step.replace('~', "~0").replace('/', "~1").escape_debug())
    };
    steps.iter().rev().map(escaped).collect()
}
