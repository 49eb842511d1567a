//! A folder of results, each under a digest of all that it depends on.
//!
//! An entry is written under another name and then renamed, and starts with a checksum. So processes need no
//! lock, and whatever a kill or a full disk leaves behind is just a missing entry.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// The start of the name of each file that a cache writes.
const PREFIX: &str = "entry-";

/// A cryptographic hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub(super) [u8; blake3::OUT_LEN]);

struct Blake(blake3::Hasher);

impl Hasher for Blake {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the whole digest is read")
    }
}

impl Digest {
    /// The digest of any value. Like [`Hash`], it may differ from one build of a program to the next.
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = Blake(blake3::Hasher::new());
        value.hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    /// One that is the same in every build.
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }
}

/// A cache on disk, which any number of processes can share. A front-end can keep its own results in it too.
///
/// An entry is found only by the build of the executable that wrote it. The entries that were used
/// longest ago are deleted from time to time, so that the folder stays near its limit.
///
/// ```
/// use midspan::storage::{Cache, Digest};
///
/// let folder = tempfile::tempdir()?;
/// let (cache, key) = (Cache::open(folder.path())?, Digest::of(("length", "some text")));
/// assert_eq!(cache.get(key), None);
/// cache.put(key, b"9");
/// assert_eq!(cache.get(key), Some(b"9".to_vec()));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    build: Digest,
    limit: u64,
}

impl Cache {
    /// The cache in `folder`, which is created if need be, with a limit of 1 GiB.
    ///
    /// Code for `Target::Native` is kept as it is, so only those who may change the program should be able to write there.
    pub fn open(folder: impl Into<PathBuf>) -> io::Result<Self> {
        let (folder, executable) = (folder.into(), std::env::current_exe()?.metadata()?);
        fs::create_dir_all(&folder)?;
        let build =
            Digest::of((env!("CARGO_PKG_VERSION"), executable.len(), executable.modified()?));
        Ok(Self { folder, build, limit: 1 << 30 })
    }

    /// Sets about how many bytes the entries may take.
    #[must_use]
    pub fn limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.folder.join(format!("{PREFIX}{}", blake3::Hash::from(Digest::of((self.build, key)).0)))
    }

    /// What was put under `key`, if it is still there and whole.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let (mut file, mut checksum, mut contents) =
            (File::open(self.path(key)).ok()?, [0; _], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        // The date only decides what is deleted first.
        let _ = file.set_modified(SystemTime::now());
        (Digest(checksum) == Digest::of((key, &contents[..]))).then_some(contents)
    }

    /// Keeps `contents` under `key`. If that fails, the entry is just missing.
    pub fn put(&self, key: Digest, contents: &[u8]) {
        const BLOCK: u64 = 4096;
        let checksum = Digest::of((key, contents));
        let write = || {
            let mut draft = tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.folder)?;
            draft.write_all(&checksum.0).and_then(|()| draft.write_all(contents))?;
            draft.persist(self.path(key)).map_err(io::Error::from)
        };
        let _ = write();
        // On average this holds once for each eighth of the limit that is written, with nothing to count.
        let draw = u64::from_le_bytes(*checksum.0.first_chunk().expect("a digest is longer"));
        if draw % (self.limit / 8).max(1) < contents.len() as u64 + BLOCK {
            let _ = self.trim();
        }
    }

    fn trim(&self) -> io::Result<()> {
        let ours = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX));
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let (mut entries, mut total) = (ours.filter_map(describe).collect::<Vec<_>>(), 0);
        entries.sort();
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.limit {
                // Another process may have deleted it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_stays_near_its_limit_and_keeps_other_files() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("notes"), [0; 50_000])?;
        let cache = Cache::open(folder.path())?.limit(10_000);
        (0..100).for_each(|number| cache.put(Digest::of(number), &[0; 968]));
        assert_eq!(fs::read_dir(folder.path())?.count(), 11);
        assert!(folder.path().join("notes").exists());
        Ok(())
    }
}
