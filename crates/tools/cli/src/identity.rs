//! What tells one file from another, however its path is spelled. Only Unix says which paths are hard
//! links to one file, and where a stream leads.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

pub(crate) use system::{is_device, may_be_linked, of_stream};

#[derive(PartialEq)]
pub(crate) enum Identity {
    #[cfg(unix)]
    Inode { device: u64, inode: u64 },
    /// The one spelling of its path.
    Place(PathBuf),
}

#[cfg(unix)]
mod system {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    use super::{Identity, Metadata, Path};

    impl Identity {
        pub(crate) fn of(_: &Path, metadata: &Metadata) -> Self {
            Self::Inode { device: metadata.dev(), inode: metadata.ino() }
        }
    }

    pub(crate) fn of_stream(stream: impl AsFd) -> Option<Metadata> {
        std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()
    }

    pub(crate) fn is_device(metadata: &Metadata) -> bool {
        metadata.file_type().is_char_device()
    }

    pub(crate) fn may_be_linked(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Identity, Metadata, Path};

    impl Identity {
        pub(crate) fn of(path: &Path, _: &Metadata) -> Self {
            Self::Place(path.canonicalize().unwrap_or_else(|_| path.into()))
        }
    }

    pub(crate) fn of_stream<T>(_: T) -> Option<Metadata> {
        None
    }

    pub(crate) fn is_device(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn may_be_linked(_: &Metadata) -> bool {
        true
    }
}
