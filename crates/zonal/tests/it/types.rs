//! What `#[zoned]` makes of each form of definition.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use zonal::{
    Boxed, Discipline, Empty, ErrorKind, Heap, InScope, Mut, Ref, Region, Relocatable, Root, Zone, zoned,
};

/// The zone after a trip through its image.
pub fn reopened<T: Root<Discipline: Region>>(zone: &Zone<T>) -> Zone<T> {
    Zone::from_bytes(&zone.to_bytes()).unwrap()
}

#[zoned]
#[derive(Debug, PartialEq)]
pub struct Index {
    pub by_name: zonal::HashMap<zonal::String, Ref<Package>>,
}

#[zoned]
#[derive(Debug, PartialEq)]
pub struct Package {
    pub name: zonal::String,
    pub size: u64,
    pub deps: zonal::Vec<Ref<Package>>,
}

impl Package {
    fn total(&self) -> u64 {
        self.size + self.deps.iter().map(|dep| dep.size).sum::<u64>()
    }
}

impl PackageMut<'_> {
    fn split_off(&mut self, name: &str) {
        self.size /= 2;
        let half = self.scope().add(NewPackage { name, size: self.size, deps: Empty });
        self.deps_mut().push(half);
    }
}

pub fn two_packages() -> Zone<Index> {
    let mut zone = Zone::<Index>::new(NewIndex { by_name: Empty });
    zone.edit(|z| {
        let libc = z.add(NewPackage { name: "libc6", size: 12_000, deps: Empty });
        let gcc = z.add(NewPackage { name: "libgcc-s1", size: 140, deps: [libc] });
        z[libc].deps_mut().push(gcc);
        z.by_name_mut().insert("libc6", libc);
    });
    zone
}

#[test]
fn a_cycle_is_built_stored_and_edited_again() {
    let mut zone = reopened(&two_packages());
    assert_eq!(zone.by_name["libc6"].deps[0].name, "libgcc-s1");
    let total = zone.edit(|z| {
        let libc = z.handle(&z.by_name["libc6"]);
        z[libc].size += 2;
        z[libc].name_mut().set("glibc");
        z[libc].split_off("glibc-data");
        z[libc].total()
    });
    assert_eq!(total, 6001 + 140 + 6001);
    let zone = reopened(&zone);
    assert_eq!(zone.by_name["libc6"].deps[0].deps[0].name, "glibc");
    assert!(Ref::ptr_eq(&zone.by_name["libc6"], &zone.by_name["libc6"].deps[0].deps[0]));
}

#[test]
fn debug_prints_each_shared_object_once() {
    assert_eq!(
        format!("{:?}", two_packages().by_name),
        r#"{"libc6": #1 Package { name: "libc6", size: 12000, deps: [#2 Package { name: "libgcc-s1", size: 140, deps: [#1] }] }}"#
    );
}

#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Colour {
    Red,
    Green = 5,
    Blue,
}

#[zoned]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub layer: u8,
    pub x: f32,
    pub colour: Colour,
}

#[zoned]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Expr<D: Discipline = Relocatable> {
    Nil,
    Number(i64),
    Name(zonal::String<D>),
    Not(zonal::Box<Self, D>),
    Pair(u8, zonal::Box<Expr<D>, D>),
    Call { arity: u16, function: zonal::String<D>, arguments: zonal::Vec<Expr<D>, D> },
}

fn call<D: Discipline>() -> Zone<Expr<D>> {
    let mut zone =
        Zone::<Expr<D>>::new(NewExpr::Call { arity: 0, function: "a long name", arguments: Empty });
    zone.edit(|z| {
        let call = z.call_mut().unwrap();
        call.arguments_mut().push(NewExpr::Nil);
        call.arguments_mut().push(NewExpr::Number(-4));
        call.arguments_mut().push(NewExpr::Not(Boxed(NewExpr::Name("x"))));
        call.arguments_mut().push(NewExpr::Pair(1, Boxed(NewExpr::Nil)));
        call.arity = 4;
    });
    zone
}

fn negate_numbers<D: Discipline>(expr: &mut Mut<'_, Expr<D>>) {
    if let Some(number) = expr.number_mut() {
        *number = -*number;
    } else if let Some(call) = expr.call_mut() {
        call.arguments_mut().for_each_mut(negate_numbers);
    } else if let Some(pair) = expr.pair_mut() {
        pair._0 += 1;
        pair._1_mut().as_mut().set(NewExpr::Number(9));
    }
}

#[test]
fn one_definition_serves_the_heap_and_a_zone() {
    let (mut on_heap, mut in_zone) = (call::<Heap>(), call::<Relocatable>());
    on_heap.edit(|z| negate_numbers(z));
    in_zone.edit(|z| negate_numbers(z));
    let printed = r#"Call { arity: 4, function: "a long name", arguments: [Nil, Number(4), Not(Name("x")), Pair(2, Number(9))] }"#;
    assert_eq!(format!("{on_heap:?}"), printed);
    assert_eq!(format!("{:?}", reopened(&in_zone)), printed);

    let copied_out: Expr<Heap> = Heap::build(&*in_zone);
    assert_eq!(copied_out.clone(), *on_heap);
    assert_eq!(Zone::<Expr>::new(copied_out).to_bytes(), in_zone.to_bytes());
}

#[test]
fn only_heap_values_have_destructors() {
    assert!(std::mem::needs_drop::<Expr<Heap>>());
    assert!(!std::mem::needs_drop::<Expr>() && !std::mem::needs_drop::<Index>());
}

#[test]
fn derived_order_and_hash_follow_the_content() {
    let mut zone = Zone::<zonal::Vec<Expr>>::new([&*call::<Heap>(), &*call::<Heap>()]);
    zone.edit(|z| {
        z.push(NewExpr::Name("b"));
        z.push(NewExpr::Name("a"));
        z.push(Expr::<Heap>::Nil);
        z.sort();
    });
    assert_eq!(format!("{:?}", &zone[..3]), r#"[Nil, Name("a"), Name("b")]"#);
    assert_eq!(zone[3].cmp(&zone[4]), Ordering::Equal);
    let state = RandomState::new();
    assert_eq!(state.hash_one(&zone[3]), state.hash_one(&zone[4]));
    assert_ne!(state.hash_one(&zone[1]), state.hash_one(&zone[2]));
}

#[zoned]
#[derive(Debug, PartialEq, Eq, Hash)]
struct Version(zonal::String, u32, Colour);

#[test]
fn zoned_types_are_map_keys() {
    let mut versions = Zone::<zonal::HashMap<Version, u32>>::new(
        (0..50).map(|n| (NewVersion("a long name", n, Colour::Red), n)),
    );
    versions.edit(|z| z[&NewVersion("a long name", 7, Colour::Red)] += 100);
    let versions = reopened(&versions);
    assert_eq!(versions.get(&NewVersion("a long name", 7, Colour::Blue)), None);
    assert_eq!(versions[versions.get_index(7).unwrap().0], 107);

    let mut exprs = Zone::<zonal::HashSet<Expr>>::new((0..50).map(NewExpr::Number));
    exprs.edit(|z| z.insert(&*call::<Heap>()));
    assert!(exprs.contains(&*call::<Relocatable>()) && exprs.contains(&Expr::<Heap>::Number(49)));
    assert!(!exprs.contains(&NewExpr::Name("x")));
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Tree<T, D: Discipline = Relocatable> {
    value: T,
    children: zonal::Vec<Self, D>,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Both<A, B>(A, B);

#[zoned]
struct Forest<T> {
    first: Tree<T>,
}

#[zoned]
struct Row<const N: usize> {
    cells: [u16; N],
    names: [zonal::String; 2],
}

#[zoned]
struct Nothing;

#[test]
fn generic_types_copy_between_arguments() {
    let leaf = NewTree { value: NewBoth("a leaf's name", 2), children: Empty };
    let tree: Tree<Both<zonal::String<Heap>, u8>, Heap> =
        Heap::build(NewTree { value: NewBoth("root", 1), children: [leaf] });
    let mut zone = Zone::<Forest<Both<zonal::String, u8>>>::new(NewForest { first: &tree });
    zone.edit(|z| z.first_mut().children_mut()[0].value_mut()._1_mut().set(3));
    let expected = r#"Tree { value: Both("root", 1), children: [Tree { value: Both("a leaf's name", 3), children: [] }] }"#;
    assert_eq!(format!("{:?}", reopened(&zone).first), expected);

    let mut row = Zone::<Row<3>>::new(NewRow { cells: [1, 2, 3], names: ["a", "b"] });
    row.edit(|z| {
        z.cells[1] = 20;
        z.names_mut()[1].push_str(" and much more");
    });
    let row = reopened(&row);
    assert_eq!((row.cells, row.names[1].as_str()), ([1, 20, 3], "b and much more"));
    assert_eq!(reopened(&Zone::<Nothing>::new(Nothing)).live_bytes(), 8);
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Optional {
    text: Option<zonal::String>,
    next: Option<Ref<Optional>>,
    number: zonal::Option<u32>,
    point: zonal::Option<Point>,
}

#[test]
fn options_of_pointers_are_one_word() {
    assert_eq!(size_of::<Option<zonal::String>>(), 8);
    assert_eq!(size_of::<Option<Ref<Optional>>>(), 8);
    let point = Point { layer: 1, x: 0.5, colour: Colour::Blue };
    let mut zone =
        Zone::<Optional>::new(NewOptional { text: Some(""), next: Empty, number: Some(4), point: Empty });
    zone.edit(|z| {
        let node = z.add(NewOptional { text: Empty, next: Empty, number: Empty, point: Some(point) });
        z[node].next_mut().set(Some(node));
        z.next_mut().set(Some(node));
        let text = z.text_mut().take();
        z[node].text_mut().set(text);
        z[node].text_mut().as_mut().unwrap().push_str("now much longer");
        *z.number_mut().get_or_insert(0) += 1;
        z.point_mut().get_or_insert(point).x = 2.0;
    });
    let zone = reopened(&zone);
    assert_eq!((&zone.text, zone.number.get(), zone.point.get().unwrap().x), (&None, Some(5), 2.0));
    let node = zone.next.as_ref().unwrap();
    assert_eq!((node.text.as_deref(), node.point.get()), (Some("now much longer"), Some(point)));
    assert!(Ref::ptr_eq(node, node.next.as_ref().unwrap()));
}

#[zoned]
#[derive(Debug, PartialEq, Eq, Hash)]
struct Symbol {
    uses: u16,
    text: str,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Path<D: Discipline = Relocatable> {
    label: zonal::String<D>,
    closed: bool,
    points: [Point],
}

#[test]
fn a_record_can_end_in_a_tail() {
    let mut symbols = Zone::<zonal::Vec<Ref<Symbol>>>::new(Empty);
    symbols.edit(|z| {
        for text in ["", "λ", "a longer symbol"] {
            let symbol = z.add(NewSymbol { uses: 1, text });
            z[symbol].uses += 1;
            z[symbol].text_mut().make_ascii_uppercase();
            z.push(symbol);
        }
    });
    let texts: Vec<_> =
        reopened(&symbols).iter().map(|symbol| format!("{} {}", symbol.uses, &symbol.text)).collect();
    assert_eq!(texts, ["2 ", "2 λ", "2 A LONGER SYMBOL"]);

    let points = [Point { layer: 1, x: 1.0, colour: Colour::Green }; 3];
    let on_heap: zonal::Box<Path<Heap>, Heap> =
        Heap::build(Boxed(NewPath { label: "a long label", closed: true, points: &points }));
    let mut path = Zone::<zonal::Box<Path>>::new(&on_heap);
    path.edit(|z| {
        z.as_mut().points_mut()[2].x = 7.0;
        z.as_mut().label_mut().push('!');
        z.as_mut().closed = false;
    });
    let path = reopened(&path);
    assert_eq!(
        (path.label.as_str(), path.closed, path.points.len(), path.points[2].x),
        ("a long label!", false, 3, 7.0)
    );
    assert_eq!(size_of_val::<Path>(&path), size_of_val::<Path<Heap>>(&on_heap));
    assert_eq!(&**reopened(&Zone::<zonal::Box<str>>::new(Boxed("bare"))), "bare");
}

#[zoned(validate = Self::check)]
#[derive(Debug)]
struct Sorted {
    numbers: zonal::Vec<u32>,
}

impl Sorted {
    fn check(&self) -> Result<(), &'static str> {
        if self.numbers.is_sorted() { Ok(()) } else { Err("its numbers are out of order") }
    }
}

#[test]
fn a_hook_guards_a_types_own_invariants() {
    assert_eq!(reopened(&Zone::<Sorted>::new(NewSorted { numbers: [1, 2] })).numbers, [1, 2]);
    let error = Zone::<Sorted>::from_bytes(&Zone::<Sorted>::new(NewSorted { numbers: [2, 1] }).to_bytes())
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    assert!(error.to_string().ends_with("Sorted`: its numbers are out of order"), "{error}");
}

#[test]
fn a_type_can_be_local_to_a_function() {
    #[zoned]
    struct Inner(zonal::String);

    #[zoned]
    struct Outer {
        r#type: Inner,
        count: u32,
    }

    let mut zone = Zone::<Outer>::new(NewOuter { r#type: NewInner("local"), count: 1 });
    zone.edit(|z| {
        z.count += 1;
        z.type_mut()._0_mut().push('!');
    });
    assert_eq!((zone.r#type.0.as_str(), zone.count), ("local!", 2));
}

trait Pick {
    type Field;
}

macro_rules! picked {
    () => {
        <Self as Pick>::Field
    };
}

macro_rules! same {
    ($($tokens:tt)*) => { $($tokens)* };
}

#[test]
fn a_macro_in_a_definition_means_one_thing() {
    #[zoned(in same!(Relocatable))]
    #[derive(Debug, PartialEq)]
    struct Record<T> {
        field: picked!(),
        cells: [u8; same!(1 + 2)],
        items: zonal::Vec<same!(T)>,
        tail: [same!(u16)],
    }

    impl<T: zonal::Zoned<Relocatable>> Pick for Record<T> {
        type Field = zonal::String;
    }

    // Where `Self` would mean the place, the field would be a number.
    impl<A, B, C, E> Pick for NewRecord<'_, A, B, C, E> {
        type Field = u64;
    }

    #[zoned]
    #[derive(Debug, PartialEq)]
    enum Tagged {
        Text(same!(zonal::String)) = same!(7),
        Next,
    }

    let place = NewRecord { field: "text", cells: [1, 2, 3], items: [NewTagged::Text("a")], tail: &[4] };
    let mut zone = Zone::<zonal::Box<Record<Tagged>>>::new(Boxed(place));
    zone.edit(|z| {
        z.as_mut().field_mut().push('!');
        z.as_mut().cells[2] = 9;
        z.as_mut().items_mut().push(NewTagged::Next);
    });
    let printed = r#"Record { field: "text!", cells: [1, 2, 9], items: [Text("a"), Next], tail: [4] }"#;
    assert_eq!(format!("{:?}", reopened(&zone)), printed);
}

#[test]
fn a_field_may_have_a_name_of_the_generated_code() {
    type __Result = zonal::String;
    type __V = u16;

    #[zoned]
    struct Clashing(__Result, __V);

    let zone = reopened(&Zone::<Clashing>::new(NewClashing("text", 3)));
    assert_eq!((zone.0.as_str(), zone.1), ("text", 3));
}
