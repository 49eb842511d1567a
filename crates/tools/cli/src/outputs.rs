//! Where a command writes. Every destination is checked before any work is done, so that no output
//! replaces an input, another output or a source.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::identity::Identity;
use crate::language::Language;
use crate::outcome::Failure;
use crate::{identity, ocaml};

/// Linux follows no more links than this in one path.
const MAX_LINKS: usize = 40;

/// A place that has been found fit to write to.
pub(crate) enum Destination {
    /// Written after what the stream has had so far, even if it leads to a file.
    Stdout,
    Stderr,
    /// A path as it was given, and the place that it leads to.
    File {
        name: PathBuf,
        place: PathBuf,
    },
}

/// The files that a command reads, and those that it is going to write.
pub(crate) struct Claims(Vec<(Identity, &'static str)>);

impl Claims {
    pub(crate) fn of_inputs(files: &[PathBuf]) -> Self {
        let interfaces: Vec<_> = files.iter().filter_map(|it| ocaml::interface_of(it)).collect();
        let found = files
            .iter()
            .chain(&interfaces)
            .filter_map(|file| Some(Identity::of(file, &file.metadata().ok()?)));
        Self(found.map(|identity| (identity, "an input")).collect())
    }

    /// Takes `name`, which the user gave to `option`, for one output.
    pub(crate) fn claim(&mut self, option: &str, name: &Path) -> Result<Destination, Failure> {
        let is_dash = name.as_os_str() == "-";
        let path = if is_dash { Path::new("/dev/stdout") } else { name };
        let refuse = |what| {
            let name = if is_dash { "standard output".into() } else { name.to_string_lossy() };
            Failure::Usage(format!("{name} is {what}, so `{option}` may not write to it"))
        };
        let existing =
            if is_dash { identity::of_stream(io::stdout()) } else { name.metadata().ok() };
        let links: Vec<_> = links(path).take(MAX_LINKS).collect();
        let place = match existing.is_some() || is_dash {
            true => std::path::absolute(path),
            false => locate(links.last().map_or(path, |last| last)),
        };
        let place = place.map_err(|error| Failure::cannot_write(name.display(), &error))?;
        let identity = existing
            .as_ref()
            .map_or_else(|| Identity::Place(place.clone()), |it| Identity::of(path, it));
        if let Some((_, what)) = self.0.iter().find(|(taken, _)| *taken == identity) {
            return Err(refuse(*what));
        }
        if links.iter().any(|link| Language::of(link).is_some()) {
            return Err(refuse("a source by its ending"));
        }

        if existing.as_ref().is_some_and(Metadata::is_dir) {
            let error = io::Error::other("it is not a regular file");
            return Err(Failure::cannot_write(name.display(), &error));
        }

        let is =
            |stream: Option<Metadata>| stream.is_some_and(|it| identity == Identity::of(path, &it));
        // A device, such as a terminal or `/dev/null`, can take any number of outputs.
        let is_device = existing.as_ref().is_some_and(identity::is_device);
        let destination = if is_dash || (!is_device && is(identity::of_stream(io::stdout()))) {
            Destination::Stdout
        } else if !is_device && is(identity::of_stream(io::stderr())) {
            Destination::Stderr
        } else {
            Destination::File { name: name.into(), place }
        };
        self.0.extend((!is_device).then_some((identity, "already another output")));
        Ok(destination)
    }
}

/// `path`, and then each path that it is a symbolic link to. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next)
}

/// The one spelling of the path of a file that is not there yet.
fn locate(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

impl Destination {
    /// A reader that has seen enough, as `head` does, is no failure.
    pub(crate) fn write(&self, mut contents: impl Read) -> Result<(), Failure> {
        let (name, written) = match self {
            Self::Stdout => ("the output".into(), copy(&mut contents, io::stdout())),
            Self::Stderr => ("the output".into(), copy(&mut contents, io::stderr())),
            Self::File { name, place } => {
                (name.to_string_lossy(), create(place).and_then(|file| copy(&mut contents, file)))
            }
        };
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::cannot_write(name, &error))
            }
            _ => Ok(()),
        }
    }
}

fn copy(contents: &mut impl Read, mut to: impl Write) -> io::Result<()> {
    io::copy(contents, &mut to)?;
    to.flush()
}

/// Creates an empty file at `place`. Other hard links to the old file keep their contents, since
/// one of them may be a source.
fn create(place: &Path) -> io::Result<File> {
    if place.metadata().is_ok_and(|old| old.is_file() && identity::may_be_linked(&old)) {
        fs::remove_file(place.canonicalize()?)?;
    }
    File::create(place)
}
