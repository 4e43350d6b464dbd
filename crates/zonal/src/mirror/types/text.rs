//! Text, paths and C strings.

use alloc::boxed::Box;
use alloc::ffi::CString;
use alloc::string::String;
use core::ffi::CStr;
#[cfg(feature = "std")]
use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use super::{always, leaves};
use crate::Restore;
use crate::mirror::restorer::Restorer;
use crate::mirror::walk::Restored;

/// An image means the same on every platform, and only Unicode names do.
#[cfg(feature = "std")]
#[inline]
pub(super) fn unicode(text: &(impl AsRef<OsStr> + ?Sized)) -> Result<&str, String> {
    let text = text.as_ref();
    text.to_str().ok_or_else(|| alloc::format!("{text:?} is not UTF-8"))
}

leaves! {
    [] str => Word<crate::String>, |text| always(text);
    [] String => Word<crate::String>, |text| always(text.as_str()), |text| always(text.to_std());
    [] Box<str> => Word<crate::String>, |text| always(&**text), |text| always(text.as_str().into());
    [] CStr => Word<crate::Vec<u8>>, |text| always(text.to_bytes());
    [] CString => Word<crate::Vec<u8>>, |text| always(text.as_bytes()), |bytes| CString::new(bytes.as_slice());
    [] Box<CStr> => Word<crate::Vec<u8>>,
        |text| always(text.to_bytes()), |bytes| CString::new(bytes.as_slice()).map(CString::into_boxed_c_str);
}

#[cfg(feature = "std")]
leaves! {
    [] Path => Word<crate::String>, |path| unicode(path);
    [] PathBuf => Word<crate::String>, |path| unicode(path), |text| always(text.to_std().into());
    [] Box<Path> => Word<crate::String>, |path| unicode(&**path), |text| always(Path::new(text.as_str()).into());
    [] OsStr => Word<crate::String>, |name| unicode(name);
    [] OsString => Word<crate::String>, |name| unicode(name), |text| always(text.as_str().into());
    [] Box<OsStr> => Word<crate::String>, |name| unicode(&**name), |text| always(OsStr::new(text.as_str()).into());
}

macro_rules! borrowed {
    ($($(#[$cfg:meta])? $ty:ty, |$stored:ident| $borrow:expr;)*) => {$(
        $(#[$cfg])?
        impl<'a: 'b, 'b> Restore<'a> for &'b $ty {
            #[inline(always)]
            fn restore($stored: &'a Self::Zoned, _: &Restorer<'a>) -> Restored<Self> {
                Ok($borrow)
            }
        }
    )*};
}

borrowed! {
    str, |text| text.as_str();
    [u8], |bytes| bytes.as_slice();
    #[cfg(feature = "std")]
    Path, |text| Path::new(text.as_str());
    #[cfg(feature = "std")]
    OsStr, |text| OsStr::new(text.as_str());
}
