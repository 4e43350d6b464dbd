//! Reads any bytes by position, reflects on them, reads all that it accepts, and migrates it. The input's lengths and
//! checksums are put right first, so that changes reach the schema and the body. The images in
//! `crates/zonal-cli/tests/images` are a corpus to start from.

#![no_main]

use libfuzzer_sys::fuzz_target;
use zonal::image::{Header, seal};
use zonal::reflect::{Kind, Part, Reader, Reflection};
use zonal::{
    BTreeMap, BTreeSet, Box, Error, ErrorKind, HashMap, Image, Nested, Ref, String, Vec, Zone, zoned,
};

/// A later version of the types of those images.
#[zoned(removed(scalars, notes, libc, heap))]
struct Later {
    #[zoned(default)]
    samples: Vec<f64>,
    #[zoned(default)]
    texts: Vec<Box<str>>,
    #[zoned(default)]
    by_name: HashMap<String, Ref<Package>>,
    #[zoned(default)]
    by_version: HashMap<Version, u16>,
    #[zoned(default)]
    colliding: BTreeSet<i64>,
    #[zoned(default)]
    ordered: BTreeMap<i8, zonal::Option<bool>>,
    #[zoned(default)]
    chain: Option<Box<Chain>>,
    #[zoned(default)]
    symbol: zonal::Option<Symbol>,
    #[zoned(default)]
    pages: Vec<Nested<Option<String>>>,
}

#[zoned]
struct Package {
    deps: Vec<Dep>,
    state: State,
    name: Ref<str>,
    #[zoned(try_from(name: String => |name| u8::try_from(name.len())))]
    width: u8,
}

#[zoned]
struct Dep {
    #[zoned(wraps)]
    target: Ref<Package>,
    #[zoned(default)]
    is_optional: bool,
}

#[zoned(removed(since))]
enum State {
    Held { by: String },
    Broken(u8),
    Absent,
}

#[zoned]
#[derive(PartialEq, Eq, Hash)]
struct Version(Box<str>, [i32; 2]);

#[zoned]
struct Chain {
    label: u8,
    next: Option<Box<Chain>>,
}

#[zoned]
struct Symbol {
    text: String,
    uses: f32,
}

fn read_all(reflection: &Reflection<'_>) {
    for value in reflection.values() {
        if let Kind::Map(entries) = value.kind() {
            let is_named = entries.has_named_keys();
            entries.for_each(|(key, _)| assert!(!is_named || key.as_name().is_some()));
        }
    }
    let _ = reflection.root().pointer("/by_name/c/deps/0");
    let counted: u64 = reflection.usage().iter().map(|ty| ty.bytes).sum();
    let header = reflection.header();
    assert_eq!(Header::SIZE as u64 + u64::from(header.schema_len) + counted + header.table_len(), header.len);
    assert!(!reflection.schema().to_string().contains(|c: char| c.is_control() && c != '\n'));
}

/// Reads some of what a part reaches, and looks each piece up again by its name.
fn read_some(part: &Part, depth: usize) -> Result<(), Error> {
    part.outline()?;
    for child in part.children()?.take(12 >> depth) {
        let (name, child) = child?;
        part.get(name.as_deref().unwrap_or("1"))?;
        read_some(&child, depth + 1)?;
    }
    Ok(())
}

/// Returns a copy of the root. Only an image with a table of checksums is read from a file in another way than from memory.
fn read_by_position(image: &[u8], header: &Header) -> Result<Image, Error> {
    let reader = if header.table_len() == 0 {
        Reader::from_image(Image::copy_of(image)?)?
    } else {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, image).unwrap();
        Reader::open(&file)?
    };
    // A valid image can still fail here, since reflection does not check a map's index.
    let _ = read_some(&reader.root(), 0);
    for number in reader.export_numbers().take(3).flatten() {
        let _ = reader.export(number).and_then(|object| object.map(|object| object.to_image()).transpose());
    }
    reader.root().to_image()
}

fuzz_target!(|input: &[u8]| {
    let mut image = input[..input.len() & !7].to_vec();
    let Ok(mut header) = Header::read(&image) else { return };
    header.len = image.len() as u64;
    header.write(&mut image);
    seal(&mut image);
    let _ = Zone::<Later>::from_bytes(&image);
    let copy = read_by_position(&image, &header);
    let Ok(reflection) = Reflection::new(&image) else { return };
    read_all(&reflection);
    let _ = Zone::<Later>::from_bytes_partial(&image);
    Reflection::new(&copy.unwrap()).unwrap();
    match Zone::<Later>::migrate_bytes(&image) {
        Ok(zone) => read_all(&Reflection::new(&zone.to_bytes()).unwrap()),
        // What the converter writes is well formed, but for what only a hook checks.
        Err(error) if error.to_string().contains("once converted") => {
            assert!(error.to_string().contains("an invalid `"), "{error}")
        }
        Err(error) => assert!(matches!(error.kind(), ErrorKind::Migration | ErrorKind::Malformed), "{error}"),
    }
});
