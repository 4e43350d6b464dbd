//! Edits a zone as the input says, damages its image as the input says and repairs the checksum, so that the
//! structure is reached. Whatever then opens is read, edited, compacted and saved again.
//!
//! The zone's discipline is the target's `D`.

use zonal::image::{Checksum, Parts, seal};
use zonal::{Boxed, Editor, Empty, Import, Link, Nested, Ref, Zone, ZoneId, zoned};

use crate::D;

/// Edits, then changes of single bytes of the image, then more edits.
pub type Script = (Vec<[u8; 2]>, Vec<(u16, u8, bool)>, Vec<[u8; 2]>);

#[zoned(in D)]
#[derive(Debug, PartialEq)]
pub struct Root {
    text: zonal::String<D>,
    values: zonal::Vec<Value, D>,
    map: zonal::HashMap<zonal::String<D>, u16, D>,
    ordered: zonal::BTreeMap<u16, zonal::String<D>, D>,
    nodes: zonal::Vec<Ref<Node, D>, D>,
    pub links: zonal::Vec<Link<Node>, D>,
    child: Option<Nested<Root, D>>,
}

#[zoned(in D)]
#[derive(Debug, PartialEq)]
enum Value {
    Flag(bool),
    Letter(zonal::Option<char>),
    Text(zonal::String<D>),
    Boxed(zonal::Box<Value, D>),
    Symbol(Ref<Symbol, D>),
}

#[zoned(in D)]
#[derive(Debug, PartialEq)]
pub struct Node {
    next: Option<Ref<Node, D>>,
    bytes: zonal::Vec<u8, D>,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Symbol {
    uses: u8,
    text: str,
}

pub fn empty() -> Zone<Root> {
    Zone::new(NewRoot {
        text: Empty,
        values: Empty,
        map: Empty,
        ordered: Empty,
        nodes: Empty,
        links: Empty,
        child: Empty,
    })
}

pub fn apply(z: &mut Editor<'_, Root>, &[operation, argument]: &[u8; 2]) {
    let (n, text) = (usize::from(argument), "aé".repeat(usize::from(argument % 24)));
    let node = z.nodes.get(n % z.nodes.len().max(1)).map(|node| z.handle(node));
    match (operation % 16, node) {
        (0, _) => z.text_mut().push_str(&text.repeat(n / 16)),
        (1, _) => z.values_mut().push(NewValue::Flag(n % 2 == 0)),
        (2, _) => z.values_mut().insert(0, NewValue::Letter(Some(char::from(argument)))),
        (3, _) => z.values_mut().push(NewValue::Text(text)),
        (4, _) => (0..n % 40).for_each(|_| {
            let inner = z.values_mut().pop();
            z.values_mut().extend(inner.map(|inner| NewValue::Boxed(Boxed(inner))));
        }),
        (5, _) => {
            let symbol = z.add(NewSymbol { uses: argument, text: &text });
            z.values_mut().extend([NewValue::Symbol(symbol), NewValue::Symbol(symbol)]);
        }
        (6, _) => z.map_mut().extend((0..argument % 20).map(|key| (format!("{text}{key}"), 1))),
        (7, _) => (0..9).for_each(|key| _ = z.map_mut().remove(&format!("{text}{key}"))),
        (8, _) => z
            .ordered_mut()
            .extend((0..u16::from(argument % 40)).map(|key| (key * u16::from(argument), &text))),
        (9, _) => (0..9).for_each(|key| drop(z.ordered_mut().remove(&(key * u16::from(argument))))),
        (10, Some(node)) => z[node].next_mut().set(Some(node)),
        (11, Some(node)) => {
            let link = z.export(node);
            z.links_mut().extend(link);
        }
        (12, _) => _ = z.links_mut().pop().map(|link| z.withdraw(link)),
        (13, _) => z.nodes_mut().truncate(n % 4),
        (14, _) => {
            _ = z.child_mut().get_or_insert(empty()).edit(|child| {
                apply(child, &[argument, argument / 16]);
                Ok::<(), zonal::Error>(())
            });
        }
        _ => {
            let node = z.add(NewNode { next: node, bytes: text.as_bytes() });
            z.nodes_mut().push(node);
        }
    }
}

/// Gives the zone, if its damaged image opened.
pub fn run((before, damage, after): &Script) -> Option<Zone<Root>> {
    let mut zone = empty();
    zone.set_id(ZoneId::new(1).unwrap());
    zone.edit(|z| before.iter().take(40).for_each(|step| apply(z, step)));
    let mut image = zone.to_bytes();
    let (len, body) = (image.len(), Parts::of(&image, Checksum::Verify).unwrap().body.len());
    for &(at, byte, anywhere) in damage.iter().take(8) {
        image[len - 1 - usize::from(at) % if anywhere { len } else { body }] ^= byte;
    }
    seal(&mut image);

    let opened = Zone::<Root>::from_bytes(&image);
    let mut zone = opened.inspect_err(|error| assert!(!damage.is_empty(), "{error}")).ok()?;
    assert!(std::str::from_utf8(format!("{zone:?}").as_bytes()).is_ok());
    zone.links.iter().for_each(|&link| drop(format!("{:?}", zone.resolve(link))));
    zone.edit(|z| after.iter().take(20).for_each(|step| apply(z, step)));
    let (printed, image) = (format!("{zone:?}"), zone.to_bytes());
    assert_eq!(format!("{:?}", Zone::<Root>::from_bytes(&image).unwrap()), printed);
    zone.compact();
    assert_eq!(format!("{:?}", Zone::<Root>::new(Import(&*zone))), printed);
    Some(zone)
}
