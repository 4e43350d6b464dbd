//! Reading images, and keeping two writers of one file apart.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use same_file::Handle;
use zonal::Image;
use zonal_writ::{Document, Error};

use super::progress::Progress;

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub fn name(path: &Path) -> &Path {
    if is_standard(path) { Path::new("standard input") } else { path }
}

/// Names the file in an error that does not do so yet.
pub fn about<E: Into<Error>>(path: &Path) -> impl Fn(E) -> Error {
    move |error| error.into().in_file(name(path))
}

/// The bytes of an image, of which only the header has been checked.
pub fn read_image(path: &Path) -> Result<Image, Error> {
    if !is_standard(path) {
        return Ok(zonal::image::read_file(path)?);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(about(path))?;
    Image::copy_of(&bytes).map_err(about(path))
}

/// The validated document in a file.
pub fn load(path: &Path) -> Result<Document, Error> {
    let size =
        fs::metadata(path).ok().filter(|file| file.is_file() && !is_standard(path)).map(|file| file.len());
    let _progress = Progress::of_image("checking", size.unwrap_or(0));
    if size.is_none() {
        return Document::from_image(read_image(path)?).map_err(about(path));
    }
    // SAFETY: zonal replaces an image by renaming, and never writes to one. The manual asks the same of others.
    #[allow(unsafe_code)]
    unsafe {
        Document::map(path)
    }
}

/// The right to replace a file, which is given up when this is dropped.
pub struct Lock(Handle);

impl Lock {
    /// Waits for the file at `path`.
    pub fn take(path: &Path) -> io::Result<Lock> {
        loop {
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("not a regular file"));
            }
            let file = File::options().read(true).write(true).open(path)?;
            file.lock()?;
            // The writer that we waited for has put a new file at the path, and then that one must be locked.
            let locked = Handle::from_file(file)?;
            if locked == Handle::from_path(path)? {
                return Ok(Lock(locked));
            }
        }
    }

    /// Reads through the lock's own handle, as Windows lets no other do.
    pub fn read(&mut self) -> Result<Image, Error> {
        let mut image = Image::zeroed(self.0.as_file().metadata()?.len() as usize)?;
        self.0.as_file_mut().read_exact(&mut image)?;
        Ok(image)
    }
}
