//! Naming the files that are given to the command by mistake.

/// How many of a file's first bytes tell what it is.
pub const HEAD: u64 = 512;

/// What a store starts with, since it is a redb database.
const REDB: &[u8] = b"redb\x1a\n\xa9\r\n";

/// What a file that starts with `head` is, and what to do with it, if it is known to be neither text nor an image.
pub fn describe(head: &[u8]) -> Option<String> {
    if head.starts_with(REDB) {
        return Some("it is a zonal store or another redb database, so try `zonal store`".into());
    }
    let (format, reader) = match infer::get(head)?.extension() {
        "gz" => ("gzip", "gzip -dc"),
        "Z" => ("compress", "gzip -dc"),
        "bz2" => ("bzip2", "bzip2 -dc"),
        "xz" => ("xz", "xz -dc"),
        "lz" => ("lzip", "lzip -dc"),
        "lz4" => ("lz4", "lz4 -dc"),
        "zst" => ("zstd", "zstd -dc"),
        format @ ("zip" | "7z" | "rar") => {
            return Some(format!("it is a compressed {format} archive: extract the file from it first"));
        }
        "tar" => return Some("it is a tar archive: extract the file from it first".into()),
        "sqlite" => return Some("it is an SQLite database".into()),
        _ => return None,
    };
    Some(format!("it is compressed with {format}: pipe it through `{reader}`, and give - as the file"))
}
