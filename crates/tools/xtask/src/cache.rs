//! A cache for files that derive from OCaml's source, such as the source tree itself and a Flambda
//! compiler. They are kept out of the repository, in `midspan/xtask` under the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;

/// The version whose source and test suite are used.
pub(crate) const OCAML_VERSION: &str = "4.13.1";

/// The cache's folder `name`, which `fill` fills the first time.
pub(crate) fn folder(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = dirs::cache_dir().context("this user has no cache folder")?.join("midspan/xtask");
    let path = root.join(name);
    if !path.exists() {
        // A folder gets its name only when it is whole, so an interrupted run leaves no half.
        fs::create_dir_all(&root)?;
        let draft = tempfile::tempdir_in(&root)?;
        fill(draft.path())?;
        if let Err(error) = fs::rename(draft.path(), &path) {
            ensure!(path.exists(), "cannot create {}: {error}", path.display());
        }
    }
    Ok(path)
}

/// The source tree of OCaml, with its test suite.
pub(crate) fn ocaml_source() -> Result<PathBuf> {
    folder(&format!("ocaml-{OCAML_VERSION}"), unpack_ocaml)
}

/// `ocamlopt` with the Flambda middle end. Building it takes several minutes.
pub(crate) fn flambda_compiler() -> Result<PathBuf> {
    let prefix = folder("flambda", |draft| {
        eprintln!("building OCaml with Flambda, once");
        let scratch = tempfile::tempdir()?;
        let (tree, staged) = (scratch.path(), draft.join("staged"));
        unpack_ocaml(tree)?;
        // The compiler remembers its prefix, so that must be the final place and not the draft.
        let prefix = draft.with_file_name("flambda");
        let mut configure = Command::new(tree.join("configure"));
        process::run(
            configure.current_dir(tree).arg("--enable-flambda").arg("--prefix").arg(&prefix),
        )?;
        let jobs = format!("-j{}", std::thread::available_parallelism()?);
        process::run(Command::new("make").current_dir(tree).args([&jobs, "world.opt"]))?;
        let mut install = Command::new("make");
        process::run(install.current_dir(tree).arg("install").env("DESTDIR", &staged))?;
        for entry in fs::read_dir(staged.join(prefix.strip_prefix("/")?))? {
            let entry = entry?;
            fs::rename(entry.path(), draft.join(entry.file_name()))?;
        }
        Ok(fs::remove_dir_all(staged)?)
    })?;
    Ok(prefix.join("bin/ocamlopt.opt"))
}

/// Unpacks the upstream archive that Debian's archive holds.
pub(crate) fn unpack_ocaml(into: &Path) -> Result<()> {
    let debian = PathBuf::from(format!("/usr/src/ocaml-source-{OCAML_VERSION}.tar"));
    ensure!(debian.exists(), "{} is missing: install `ocaml-source`", debian.display());
    let unpack = |archive: &Path, folder: &Path| {
        let mut tar = Command::new("tar");
        process::run(tar.current_dir(folder).arg("--strip-components=1").arg("-xf").arg(archive))
    };
    let outer = tempfile::tempdir()?;
    unpack(&debian, outer.path())?;
    unpack(&outer.path().join(format!("ocaml_{OCAML_VERSION}.orig.tar.gz")), into)?;
    Ok(())
}
