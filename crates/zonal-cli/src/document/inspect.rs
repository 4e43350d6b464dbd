//! `zonal check` and `zonal info`.

use std::path::PathBuf;

use clap::Args;
use zonal::image::{Checksum, Header, Parts, VERSION};
use zonal::schema::Schema;
use zonal_writ::{Document, Error, Kind, Tally, Value, Writ};

use super::files::{about, load, name, read_image};

#[derive(Args)]
pub struct Check {
    /// The image, or - for standard input
    file: PathBuf,
}

#[derive(Args)]
pub struct Info {
    /// The image, or - for standard input
    file: PathBuf,
}

impl Check {
    pub fn execute(self) -> Result<(), Error> {
        load(&self.file)?;
        super::print(
            format!("{}: ok\n", name(&self.file).to_string_lossy().replace(char::is_control, "?")).as_bytes(),
        )
    }
}

impl Info {
    pub fn execute(self) -> Result<(), Error> {
        let image = read_image(&self.file)?;
        super::print(describe(&image).map_err(about(&self.file))?.as_bytes())
    }
}

fn describe(image: &[u8]) -> Result<String, Error> {
    let root = Document::view(image)?;
    let parts = Parts::of(image, Checksum::Skip)?;
    let (Header { checksum, len, shared, .. }, schema) = (parts.header, Schema::decode(parts.schema)?);
    let mut lines = vec![
        format!("format          {VERSION}"),
        format!("size            {len} bytes"),
        format!("checksum        {checksum:08x} (CRC-32, matches)"),
        format!("shared objects  {shared}"),
        format!("discipline      {}", schema.discipline),
        format!("schema          {}", schema.name_of(0)),
        format!("root            {}", summary(root)),
        format!("\n{:<16}{:>12}{:>14}{:>8}", "", "count", "bytes", "share"),
    ];
    for (part, Tally { count, bytes }) in document_parts(root, &parts) {
        lines.push(format!("{part:<16}{count:>12}{bytes:>14}{:>7.1}%", 100.0 * bytes as f64 / len as f64));
    }
    Ok(lines.join("\n") + "\n")
}

fn summary(root: &Value) -> String {
    match root.kind() {
        Kind::Map(map) => format!("a map of {}", map.len()),
        Kind::Array(array) => format!("an array of {}", array.len()),
        kind => kind.name().into(),
    }
}

/// The parts of a document's image that are not empty, which add up to all of it.
fn document_parts(root: &Value, parts: &Parts<'_>) -> impl Iterator<Item = (&'static str, Tally)> {
    let (usage, one) = (root.usage(), |bytes: usize| Tally { count: 1, bytes });
    let mut rows = vec![
        ("header", one(Header::SIZE)),
        ("schema", one(parts.schema.len())),
        ("root", one(size_of::<Writ>())),
        ("maps", usage.maps),
        ("arrays", usage.arrays),
        ("packed arrays", usage.packed),
        ("strings", usage.strings),
        ("bytes", usage.bytes),
        ("large numbers", usage.numbers),
        ("shared nodes", usage.shared),
    ];
    let bytes =
        rows.iter().fold(parts.header.len as usize, |rest, (_, tally)| rest.saturating_sub(tally.bytes));
    rows.push(("key lists", Tally { count: parts.header.shared as usize - usage.shared.count, bytes }));
    rows.into_iter().filter(|(_, tally)| tally.bytes != 0)
}
