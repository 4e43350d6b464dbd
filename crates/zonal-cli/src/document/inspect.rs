//! `zonal check` and `zonal info`.

use std::fmt::Display;
use std::path::PathBuf;

use clap::Args;
use zonal::Zone;
use zonal::image::{BlockOrder, Checksum, Header, Parts};
use zonal::reflect::{Reflection, TypeUsage};
use zonal::schema::Schema;
use zonal_writ::{Document, Error, Kind, Tally, Value, Writ, check_embedded};

use super::files::{Loaded, about, is_document, load, name, read_image, size_of_file};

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
        if let Loaded::Typed(image) = load(&self.file)? {
            checked(&image).map_err(about(&self.file))?;
        }
        super::print(
            format!("{}: ok\n", name(&self.file).to_string_lossy().replace(char::is_control, "?")).as_bytes(),
        )
    }
}

impl Info {
    pub fn execute(self) -> Result<(), Error> {
        let image = read_image(&self.file)?;
        let size = size_of_file(&self.file).unwrap_or(image.len() as u64);
        super::print(describe(&image, size).map_err(about(&self.file))?.as_bytes())
    }
}

/// A typed image, with the Writ values in it validated too.
fn checked(image: &[u8]) -> Result<Reflection<'_>, Error> {
    let reflection = Reflection::new(image)?;
    check_embedded(&reflection).map(|()| reflection)
}

/// A row of the table of bytes: a name, how many there are if that is counted, and their bytes.
type Row = (String, Option<u64>, u64);

/// `size` is that of the file, which for a live one is not that of the image of its latest commit.
fn describe(image: &[u8], size: u64) -> Result<String, Error> {
    let parts = Parts::of(image, Checksum::Skip)?;
    let Header { version, order, checksum, shared, exports, id, .. } = parts.header;
    let is_live = order == BlockOrder::Scattered;
    let mut rows = vec![
        ("header".into(), Some(1), Header::SIZE as u64),
        ("schema".into(), Some(1), parts.schema.len() as u64),
    ];
    if !is_live && parts.header.table_len() != 0 {
        rows.push(("checksums".into(), Some(1), parts.header.table_len()));
    }
    let content = if is_document(image) {
        let packed = is_live.then(|| Zone::<Writ>::from_bytes(image)?.try_to_bytes()).transpose()?;
        let image = packed.as_deref().unwrap_or(image);
        let root = Document::view(image)?;
        rows.extend(document_rows(root, &Parts::of(image, Checksum::Skip)?));
        format!("schema          {}\nroot            {}\n", Schema::of::<Writ>().name_of(0), summary(root))
    } else {
        let reflection = checked(image)?;
        rows.extend(reflection.usage().into_iter().flat_map(type_rows));
        let nested = Some(reflection.zones().count() - 1).filter(|&count| count != 0);
        format!("{}\n{}", line("nested zones", nested), reflection.schema())
    };
    if is_live {
        // A field's row has no count, and its bytes are also in its type's.
        let used: u64 = rows.iter().filter(|row| row.1.is_some()).map(|row| row.2).sum();
        rows.push(("history and room".into(), None, size.saturating_sub(used)));
    }
    let head = [
        line("format", Some(format_args!("{version}{}", if is_live { ", a live file" } else { "" }))),
        line("size", Some(format_args!("{size} bytes"))),
        line("checksum", (!is_live).then(|| format!("{checksum:08x} (matches)"))),
        line("zone id", id),
        line("exports", Some(exports).filter(|&count| count != 0)),
        line("shared objects", (!is_live).then_some(shared)),
        line("discipline", Some(Schema::decode(parts.schema)?.discipline.escape_debug())),
    ];
    Ok(head.concat() + &content + &table(&rows, size))
}

fn line(label: &str, value: Option<impl Display>) -> String {
    value.map_or(String::new(), |value| format!("{label:<16}{value}\n"))
}

fn type_rows(ty: TypeUsage) -> impl Iterator<Item = Row> {
    let fields = ty.fields.into_iter().map(|field| (format!("  {}", field.name), None, field.bytes));
    [(ty.name, Some(ty.values), ty.bytes)].into_iter().chain(fields)
}

fn table(rows: &[Row], total: u64) -> String {
    let width = rows.iter().map(|row| row.0.chars().count()).fold(16, usize::max).min(60);
    let row = |(name, count, bytes): &Row| {
        let (count, share) =
            (count.map_or(String::new(), |count| count.to_string()), 100.0 * *bytes as f64 / total as f64);
        format!("{name:<width$}{count:>12}{bytes:>14}{share:>7.1}%\n")
    };
    format!(
        "\n{:<width$}{:>12}{:>14}{:>8}\n{}",
        "",
        "count",
        "bytes",
        "share",
        rows.iter().map(row).collect::<String>()
    )
}

fn summary(root: &Value) -> String {
    match root.kind() {
        Kind::Map(map) => format!("a map of {}", map.len()),
        Kind::Array(array) => format!("an array of {}", array.len()),
        kind => kind.name().into(),
    }
}

/// The parts of a document's zone that are not empty, which add up to all of it.
fn document_rows(root: &Value, parts: &Parts<'_>) -> impl Iterator<Item = Row> {
    let usage = root.usage();
    let mut rows = vec![
        ("root", Tally { count: 1, bytes: size_of::<Writ>() }),
        ("maps", usage.maps),
        ("arrays", usage.arrays),
        ("packed arrays", usage.packed),
        ("dense blocks", usage.dense),
        ("strings", usage.strings),
        ("bytes", usage.bytes),
        ("large numbers", usage.numbers),
        ("shared nodes", usage.shared),
    ];
    let bytes = rows.iter().fold(parts.body.len(), |rest, (_, tally)| rest.saturating_sub(tally.bytes));
    rows.push(("key lists", Tally { count: parts.header.shared as usize - usage.shared.count, bytes }));
    rows.into_iter()
        .filter(|(_, tally)| tally.bytes != 0)
        .map(|(name, tally)| (name.into(), Some(tally.count as u64), tally.bytes as u64))
}
