//! The builtins that read files and the environment, and those that would need a store.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use midspan::host::Handle;

use super::{Builtin, Gives, one, two, zero};
use crate::Result;
use crate::text::{self, Coercion};
use crate::value::{Eval, THROWN};

/// Where `<nix/...>` is.
const OWN_FOLDER: &str = "/__corepkgs__";

/// The text of a file that is part of the evaluator.
pub(crate) fn own_file(path: &Path) -> Option<&'static str> {
    match path.strip_prefix(OWN_FOLDER).ok()?.to_str()? {
        "derivation.nix" => Some(include_str!("derivation.nix")),
        "fetchurl.nix" => Some("builtins.fetchurl"),
        _ => None,
    }
}

macro_rules! needs_a_store {
    ($arity:ident $name:literal) => {
        $arity($name, |eval, _| {
            eval.fail(concat!("`", $name, "` needs a Nix store, which Midspan does not have"))
        })
    };
}

pub(super) const ALL: &[Builtin] = &[
    one("import", |eval, [path]| eval.path(path).and_then(|path| eval.import(&path)))
        .giving(Gives::Delayed)
        .global(),
    two("scopedImport", |eval, [set, path]| {
        eval.path(path).and_then(|path| eval.import_with(set, &path))
    })
    .giving(Gives::Delayed)
    .global(),
    zero("derivation", |eval, []| eval.import(&Path::new(OWN_FOLDER).join("derivation.nix")))
        .global(),
    one("toPath", |eval, [path]| {
        eval.path(path).and_then(|it| eval.new_bytes(text::normalise(text::of_path(&it))))
    }),
    one("pathExists", |eval, [path]| Ok(Handle::bool(eval.path(path)?.symlink_metadata().is_ok())))
        .giving(Gives::Truth),
    one("readFile", |eval, [path]| {
        eval.read(path, fs::read).and_then(|contents| eval.new_bytes(contents))
    }),
    one("readDir", read_folder),
    two("findFile", find),
    zero("nixPath", search_path),
    one("getEnv", |eval, [name]| {
        let value = std::env::var_os(text::to_path(eval.plain(name)?)).unwrap_or_default();
        eval.new_bytes(value.as_bytes())
    }),
    zero("currentSystem", |eval, []| {
        eval.new_bytes(format!("{ARCH}-{}", OS.replace("macos", "darwin")))
    }),
    zero("currentTime", |eval, []| {
        eval.builtin("currentTime", |_| {
            Ok(Handle::int(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64))
        })
    }),
    zero("langVersion", |_, []| Ok(Handle::int(6))),
    zero("nixVersion", |eval, []| eval.new_bytes("2.8.0")),
    zero("storeDir", |eval, []| eval.new_bytes("/nix/store")),
    needs_a_store!(one "derivationStrict").global(),
    needs_a_store!(one "placeholder").global(),
    needs_a_store!(one "fetchGit").global(),
    needs_a_store!(one "fetchMercurial").global(),
    needs_a_store!(one "fetchTarball").global(),
    needs_a_store!(one "fetchTree").global(),
    needs_a_store!(one "fetchurl"),
    needs_a_store!(one "path"),
    needs_a_store!(one "storePath"),
    needs_a_store!(two "filterSource"),
    needs_a_store!(two "toFile"),
];

impl<'c> Eval<'_, 'c> {
    /// What `read` makes of the file that `path` stands for.
    pub(super) fn read<T>(
        &mut self,
        path: Handle<'c>,
        read: impl FnOnce(std::path::PathBuf) -> std::io::Result<T>,
    ) -> Result<T> {
        let path = self.path(path)?;
        read(path.clone())
            .or_else(|error| self.fail(format_args!("cannot read {}: {error}", path.display())))
    }
}

fn read_folder<'c>(eval: &mut Eval<'_, 'c>, [path]: [Handle<'c>; 1]) -> Result<Handle<'c>> {
    let entries: Vec<_> = eval.read(path, |path| {
        fs::read_dir(path)?
            .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))))
            .collect()
    })?;
    let described = entries.iter().map(|(name, ty)| {
        let sorts =
            [(ty.is_file(), "regular"), (ty.is_dir(), "directory"), (ty.is_symlink(), "symlink")];
        let sort = sorts.into_iter().find(|&(is, _)| is).map_or("unknown", |(_, sort)| sort);
        Ok((name.as_bytes(), eval.new_bytes(sort)?))
    });
    let described = described.collect::<Result<Vec<_>>>()?;
    eval.new_record(described)
}

fn search_path<'c>(eval: &mut Eval<'_, 'c>, []: [Handle<'c>; 0]) -> Result<Handle<'c>> {
    let entries = eval.state.search_path.borrow();
    let entries = entries.iter().map(|entry| {
        let (prefix, path) = entry.split_once('=').unwrap_or(("", entry));
        let (prefix, path) = (eval.new_bytes(prefix)?, eval.new_bytes(path)?);
        eval.new_record([("prefix", prefix), ("path", path)])
    });
    let entries = entries.collect::<Result<Vec<_>>>()?;
    eval.new_list(&entries)
}

fn find<'c>(eval: &mut Eval<'_, 'c>, [entries, name]: [Handle<'c>; 2]) -> Result<Handle<'c>> {
    let name = text::to_path(eval.plain(name)?);
    for entry in eval.elements(entries)? {
        let prefix = eval
            .optional(entry, "prefix")?
            .map(|it| eval.plain(it).map(text::to_path))
            .transpose()?;
        let folder = eval.required(entry, eval.intern("path")).and_then(|it| eval.force(it))?;
        let folder = text::to_path(&eval.text(folder, Coercion::Path)?.bytes);
        if let Ok(rest) = name.strip_prefix(prefix.unwrap_or_default())
            && let Ok(path) = std::path::absolute(
                folder.components().chain(rest.components()).collect::<std::path::PathBuf>(),
            )
            && path.exists()
        {
            return eval.new_path(text::of_path(&path));
        }
    }
    match name.strip_prefix("nix") {
        Ok(rest) => eval.new_path(text::of_path(&Path::new(OWN_FOLDER).join(rest))),
        Err(_) => {
            let message = format!(
                "file '{}' was not found in the Nix search path; add it to NIX_PATH",
                name.display()
            );
            Err(eval.exception(THROWN, message))
        }
    }
}
