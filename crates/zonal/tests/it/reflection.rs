//! Reading images without their types.

use std::fmt::Write;

use zonal::image::{Checksum, Header, Parts, seal};
use zonal::reflect::{Kind, Reflection, Value};
use zonal::schema::{Field, Scalar, Schema, Shape, Type};
use zonal::{
    BTreeMap, BTreeSet, Box, Boxed, Empty, ErrorKind, HashMap, HashSet, Ref, Region, Relocatable, String,
    Vec, Zone, zoned,
};

use crate::examples::custom_zone::Small;

#[zoned]
struct World<D: Region = Relocatable> {
    name: String<D>,
    scalars: Scalars,
    rooms: Vec<Ref<Room<D>, D>, D>,
    stock: HashMap<String<D>, u16, D>,
    grid: BTreeMap<Cell, Item<D>, D>,
    seen: HashSet<u32, D>,
    order: BTreeSet<i8, D>,
    motto: Option<Box<Motto, D>>,
}

#[zoned]
struct Scalars(bool, char, i16, u64, f32, f64, (), [u8; 2], zonal::Option<u32>);

#[zoned]
struct Room<D: Region> {
    next: Option<Ref<Self, D>>,
}

#[zoned]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    x: u8,
    y: u8,
}

#[zoned]
#[repr(i16)]
enum Item<D: Region> {
    Nothing = -1,
    Gold(u32),
    Note { text: String<D> } = 7,
}

#[zoned]
struct Motto {
    uses: u16,
    text: str,
}

fn world<D: Region>() -> Zone<World<D>> {
    let mut zone = Zone::<World<D>>::new(NewWorld {
        name: "a small wörld",
        scalars: NewScalars(true, 'λ', -2, u64::MAX, 0.5, -1e300, (), [1, 2], Some(9)),
        rooms: Empty,
        stock: [("a/b", 1), ("é", 2), ("rope and hook", 3), ("d", 4), ("e", 5)],
        grid: Empty,
        seen: [8],
        order: [3, -3],
        motto: Some(Boxed(NewMotto { uses: 1, text: "onward" })),
    });
    zone.edit(|z| {
        let hall = z.add(NewRoom { next: Empty });
        let yard = z.add(NewRoom { next: Some(hall) });
        z[hall].next_mut().set(Some(yard));
        z.rooms_mut().extend([hall, yard]);
        z.grid_mut().insert(Cell { x: 1, y: 0 }, NewItem::Gold(5));
        z.grid_mut().insert(Cell { x: 0, y: 1 }, NewItem::Nothing);
        z.grid_mut().insert(Cell { x: 2, y: 2 }, NewItem::Note { text: "" });
    });
    zone
}

fn shown(value: Value<'_>, met: &mut std::collections::HashSet<usize>) -> std::string::String {
    let mut list = |parts: &mut dyn Iterator<Item = (Option<std::string::String>, Value<'_>)>| {
        let parts =
            parts.map(|(name, value)| name.map_or("".into(), |name| name + ": ") + &shown(value, met));
        parts.collect::<std::vec::Vec<_>>().join(", ")
    };
    let key = |key: Value<'_>| Some(shown(key, &mut Default::default()));
    match value.kind() {
        Kind::Sequence(elements) => format!("[{}]", list(&mut elements.map(|value| (None, value)))),
        Kind::Struct(fields) => {
            format!("({})", list(&mut fields.map(|(name, value)| (Some(name.into()), value))))
        }
        Kind::Map(entries) => format!("{{{}}}", list(&mut entries.map(|entry| (key(entry.0), entry.1)))),
        Kind::Set(entries) => format!("{{{}}}", list(&mut entries.map(|entry| (None, entry.0)))),
        Kind::Variant { name, content } => {
            name.to_string() + &list(&mut content.into_iter().map(|value| (None, value)))
        }
        Kind::Option(Some(value)) | Kind::Box(value) => shown(value, met),
        Kind::Ref { number, target } if met.insert(number) => format!("&{number} {}", shown(target, met)),
        Kind::Ref { number, .. } => format!("*{number}"),
        Kind::Text(text) => format!("{text:?}"),
        Kind::Unsigned(number) => number.to_string(),
        other => format!("{other:?}"),
    }
}

#[test]
fn every_kind_of_value_reads_the_same_under_each_discipline() {
    let expected = concat!(
        r#"(name: "a small wörld", scalars: (0: Bool(true), 1: Char('λ'), 2: Signed(-2), 3: 18446744073709551615, "#,
        r#"4: F32(0.5), 5: F64(-1e300), 6: Unit, 7: [1, 2], 8: 9), rooms: [&0 (next: &1 (next: *0)), *1], "#,
        r#"stock: {"a/b": 1, "é": 2, "rope and hook": 3, "d": 4, "e": 5}, "#,
        r#"grid: {(x: 0, y: 1): Nothing, (x: 1, y: 0): Gold(0: 5), (x: 2, y: 2): Note(text: "")}, "#,
        r#"seen: {8}, order: {Signed(-3), Signed(3)}, motto: (uses: 1, text: "onward"))"#
    );
    for image in [world::<Relocatable>().to_bytes(), world::<Small>().to_bytes()] {
        let misaligned = [&[0], &*image].concat();
        assert_eq!(
            shown(Reflection::new(&misaligned[1..]).unwrap().root(), &mut Default::default()),
            expected
        );
    }
}

#[test]
fn a_pointer_follows_the_form_of_json() {
    let image = world::<Relocatable>().to_bytes();
    let reflection = Reflection::new(&image).unwrap();
    let at =
        |pointer: &str| reflection.root().pointer(pointer).map(|value| shown(value, &mut Default::default()));
    let found = [
        ("/stock/a~1b", "1"),
        ("/scalars/7/1", "2"),
        ("/grid/1/key/x", "1"),
        ("/grid/1/value/Gold", "(0: 5)"),
        ("/grid/2/value/Note/text", r#""""#),
        ("/seen/0", "8"),
        ("/motto/text", r#""onward""#),
        ("/rooms/0/next/next/next", "&1 (next: &0 (next: *1))"),
    ];
    for (pointer, expected) in found {
        assert_eq!(at(pointer).as_deref(), Some(expected), "{pointer}");
    }
    for missing in ["name", "/nam", "/rooms/2", "/rooms/01", "/rooms/+1", "/grid/1/value/Note", "/name/0"] {
        assert_eq!(at(missing), None, "{missing}");
    }
}

#[test]
fn a_tall_tree_is_read_in_order() {
    let image = Zone::<BTreeSet<u32>>::new((0..5000).rev()).to_bytes();
    let reflection = Reflection::new(&image).unwrap();
    let Kind::Set(keys) = reflection.root().kind() else { panic!("not a set") };
    assert!(keys.map(|(key, _)| key.as_name().unwrap().parse::<u32>().unwrap()).eq(0..5000));
}

#[test]
fn a_part_of_an_image_becomes_a_zone() {
    let image = world::<Small>().to_bytes();
    let reflection = Reflection::new(&image).unwrap();
    let part = |pointer: &str| reflection.root().pointer(pointer).unwrap();
    assert_eq!(part("/stock").to_zone::<HashMap<String, u64>>().unwrap()["rope and hook"], 3);
    let rooms =
        Value::all_to_zone::<Ref<Room<Relocatable>>, _>(&[part("/rooms/1"), part("/rooms/0")]).unwrap();
    assert!(Ref::ptr_eq(rooms[0].next.as_ref().unwrap(), &rooms[1]));
}

#[test]
fn a_schema_displays_as_source() {
    let expected = "\
type Root = World; // in a Relocatable zone

struct World {
    name: String,
    scalars: Scalars,
    rooms: Vec<Ref<Room>>,
    stock: HashMap<String, u16>,
    grid: BTreeMap<Cell, Item>,
    seen: HashSet<u32>,
    order: BTreeSet<i8>,
    motto: Option<Box<Motto>>,
}

struct Scalars(bool, char, i16, u64, f32, f64, (), [u8; 2], zonal::Option<u32>);

struct Room {
    next: Option<Ref<Room>>,
}

struct Motto {
    uses: u16,
    text: str,
}

struct Cell {
    x: u8,
    y: u8,
}

#[repr(u16)]
enum Item {
    Nothing = 65535,
    Gold(u32) = 0,
    Note { text: String } = 7,
}
";
    assert_eq!(Schema::of::<World>().to_string(), expected);
}

#[test]
fn usage_counts_each_byte_once() {
    #[zoned]
    struct Row {
        flag: bool,
        name: String,
        cells: Vec<Cell>,
    }

    let rows =
        ["short", "fourteen bytes"].map(|name| NewRow { flag: true, name, cells: [Cell { x: 1, y: 2 }; 3] });
    let image = Zone::<Vec<Row>>::new(rows).to_bytes();
    let mut table = std::string::String::new();
    for ty in Reflection::new(&image).unwrap().usage() {
        write!(table, "{} {}x {}:", ty.name, ty.values, ty.bytes).unwrap();
        ty.fields.iter().for_each(|field| write!(table, " {} {}", field.name, field.bytes).unwrap());
        table.push('\n');
    }
    assert_eq!(table, "Row 2x 84: cells 36 name 32 flag 2\nVec<Row> 1x 16:\nCell 6x 12: x 6 y 6\n");

    for image in [world::<Relocatable>().to_bytes(), world::<Small>().to_bytes()] {
        let total: u64 = Reflection::new(&image).unwrap().usage().iter().map(|ty| ty.bytes).sum();
        assert_eq!(total as usize, Parts::of(&image, Checksum::Verify).unwrap().body.len());
    }
}

/// Reflection must accept what opening does, refuse the rest but for hooks, and survive reading what it accepts.
fn check_each_change_of_a_byte<D: Region>() {
    let image = world::<D>().to_bytes();
    let body = image.len() - Parts::of(&image, Checksum::Verify).unwrap().body.len();
    let mut accepted = 0;
    for (at, change) in (16..image.len()).flat_map(|at| [1, 2, 8, 0x80, 0xff].map(|change| (at, change))) {
        let mut changed = image.clone();
        changed[at] ^= change;
        seal(&mut changed);
        let reflection = Reflection::new(&changed);
        if at >= body {
            let opened = Zone::<World<D>>::from_bytes(&changed).map(drop);
            let is_hook = opened.as_ref().is_err_and(|error| error.to_string().contains("an invalid `"));
            assert!(
                is_hook || opened.is_ok() == reflection.is_ok(),
                "byte {at} ^ {change}: {opened:?}, {reflection:?}"
            );
        }
        if let Ok(reflection) = reflection {
            let text = shown(reflection.root(), &mut Default::default());
            assert!(!text.is_empty() && !reflection.usage().is_empty());
            assert!(!reflection.schema().to_string().contains(|c: char| c.is_control() && c != '\n'));
            accepted += usize::from(Zone::<World>::migrate_bytes(&changed).is_ok());
        }
    }
    assert!(accepted > 100, "numbers and letters can change freely");
}

#[test]
fn a_changed_image_is_judged_as_its_own_types_would() {
    check_each_change_of_a_byte::<Relocatable>();
    check_each_change_of_a_byte::<Small>();
}

/// What reflection says of an image of 8 zero bytes with these types.
fn verdict_on(types: std::vec::Vec<Type>) -> std::string::String {
    let mut image = Zone::<u64>::new(0).to_bytes()[..Header::SIZE].to_vec();
    Schema { types, ..Schema::of::<u64>() }.encode(&mut image);
    let schema_len = (image.len() - Header::SIZE) as u32;
    image.extend([0; 8]);
    let len = image.len() as u64;
    image[16..24].copy_from_slice(&len.to_le_bytes());
    image[32..36].copy_from_slice(&schema_len.to_le_bytes());
    seal(&mut image);
    let error = Reflection::new(&image).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    error.to_string()
}

#[test]
fn a_schema_of_impossible_types_is_refused_at_once() {
    let record = |size: u64, fields: &[(u64, usize)]| {
        let fields =
            fields.iter().zip('a'..).map(|(&(offset, ty), name)| Field { name: name.into(), offset, ty });
        Type { size, shape: Shape::Struct { name: "S\u{1b}".into(), fields: fields.collect() } }
    };
    let scalar = |scalar: Scalar| Type { size: scalar.size() as u64, shape: Shape::Scalar(scalar) };
    let array = |size: u64, len: u64| Type { size, shape: Shape::Array { element: 1, len } };
    let doubling = (1..50).map(|next| record(0, &[(0, next), (0, next)])).chain([scalar(Scalar::Unit)]);
    let chain = (1..10_000).map(|next| record(8, &[(0, next)])).chain([scalar(Scalar::U64)]);
    let cases = [
        (vec![record(8, &[(0, 0)])], r"`S\u{1b}` contains itself"),
        (chain.collect(), "nests more than 64 deep"),
        (doubling.collect(), "more than 256 parts to a byte"),
        (vec![array(0, u64::MAX), scalar(Scalar::Unit)], "more than 256 parts to a byte"),
        (vec![array(8, (1 << 61) + 1), scalar(Scalar::U64)], "has the wrong size"),
        (vec![record(8, &[(0, 1), (2, 1)]), scalar(Scalar::U32)], "has fields that overlap"),
        (vec![record(8, &[(u64::MAX, 1)]), scalar(Scalar::U32)], "has the wrong size"),
        (vec![Type { size: 8, shape: Shape::Vec(1) }, scalar(Scalar::Unit)], "has elements of no fixed size"),
        (vec![Type { size: 8, shape: Shape::Str }], "cannot be the root"),
        (vec![Type { size: 8, shape: Shape::Box(0) }], "a word that is no pointer"),
        (vec![record(1 << 40, &[])], "runs past the end"),
    ];
    for (types, expected) in cases {
        let verdict = verdict_on(types);
        assert!(verdict.contains(expected), "{verdict}");
    }
}

#[test]
fn nested_zones_and_exports_are_read_and_counted() {
    let mut child = world::<Small>();
    child.set_id(zonal::ZoneId::new(1).unwrap());
    child
        .edit(|z| z.export(z.add(NewRoom::<_> { next: Some(&z.rooms[1]) })))
        .map(drop::<zonal::Link<Room<Small>>>)
        .unwrap();
    let image = Zone::<Vec<zonal::Nested<World<Small>>>>::new([&world(), &child]).to_bytes();
    let reflection = Reflection::new(&image).unwrap();
    let rooms = reflection.root().pointer("/1/rooms").unwrap();
    assert_eq!(shown(rooms, &mut Default::default()), "[&2 (next: &3 (next: *2)), *3]");
    let (number, exported) = rooms.zone().exports().next().unwrap();
    assert_eq!((number, &*shown(exported, &mut [3].into())), (0, "(next: *3)"));
    assert_eq!(reflection.zones().count(), 3);

    let usage = reflection.usage();
    assert_eq!(usage.iter().find(|ty| ty.name == "Room").unwrap().values, 5);
    let total: u64 = usage.iter().map(|ty| ty.bytes).sum();
    assert_eq!(total as usize, Parts::of(&image, Checksum::Verify).unwrap().body.len());
}
