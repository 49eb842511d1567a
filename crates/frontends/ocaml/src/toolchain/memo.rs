//! Remembers what `ocamlc` makes of each of the user's files.
//!
//! The key of a file covers its text, the flags, and the compiled interface of each earlier module whose name
//! is a word of that text. An interface counts with the interfaces that it names in turn, since it may only alias them.
//! Under `-no-alias-deps` it may alias a later module, so there the key covers every earlier interface.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use midspan::storage::{Cache, Digest};

use super::ocamlc::Ocamlc;
use crate::error::Cause;

/// The flags by which `ocamlc` reads more than its sources and interfaces, or prints times.
const UNREPEATABLE: [&str; 7] =
    ["-pp", "-ppx", "-args", "-args0", "-cmi-file", "-dtimings", "-dprofile"];
/// The variables that change what it prints.
const STYLES: [&str; 3] = ["OCAML_COLOR", "OCAML_ERROR_STYLE", "NO_COLOR"];

/// What one run of `ocamlc` gives.
pub(super) struct Outputs {
    pub(super) interface: Vec<u8>,
    pub(super) messages: String,
    /// Empty for a `.mli` file.
    pub(super) dump: String,
}

pub(super) struct Memo<'a> {
    cache: &'a Cache,
    /// All that the files have in common.
    setting: Digest,
    /// The flags, which may open modules.
    flags: Vec<u8>,
    may_alias_later: bool,
    /// The interface of each module so far, by its name in lower case.
    modules: BTreeMap<Vec<u8>, Digest>,
}

/// A file that is about to be compiled.
pub(super) struct Job {
    key: Digest,
    module: Vec<u8>,
    /// The interfaces that it may use.
    uses: Digest,
}

impl<'a> Memo<'a> {
    /// There is none if the same input may give another output. Any folder among the `flags` is absolute.
    pub(super) fn new(
        cache: &'a Cache,
        ocamlc: &Ocamlc,
        flags: &[OsString],
    ) -> Result<Option<Self>, Cause> {
        let is_unrepeatable = |flag: &OsString| {
            let name = flag.as_encoded_bytes().split(|&it| it == b'=').next().unwrap_or_default();
            UNREPEATABLE.iter().any(|it| it.as_bytes() == name)
                || name.starts_with(b"+")
                || flag.as_encoded_bytes().starts_with(b"-I=")
        };
        if flags.iter().any(is_unrepeatable) || std::env::var_os("OCAMLPARAM").is_some() {
            return Ok(None);
        }
        let is_folder = |at: usize| at > 0 && (flags[at - 1] == "-I" || flags[at - 1] == "-H");
        // A folder counts by the interfaces in it, so that a project can move.
        let describe = |(at, flag): (usize, &OsString)| {
            if is_folder(at) { interfaces_in(flag.as_ref()) } else { Digest::of(flag) }
        };
        let described: Vec<_> = flags.iter().enumerate().map(describe).collect();
        let setting = Digest::of((ocamlc.identity()?, described, STYLES.map(std::env::var_os)));
        let may_alias_later = flags.iter().any(|it| it == "-no-alias-deps");
        let words = flags.iter().enumerate().filter(|&(at, _)| !is_folder(at));
        let flags = words.map(|(_, it)| it.as_encoded_bytes()).collect::<Vec<_>>().join(&b' ');
        Ok(Some(Self { cache, setting, flags, may_alias_later, modules: BTreeMap::new() }))
    }

    /// The job of compiling `file`, which holds `source`, with the flags `mode`.
    pub(super) fn job(&self, file: &Path, source: &[u8], mode: &[OsString]) -> Job {
        let module =
            file.file_name().unwrap_or_default().as_encoded_bytes().split(|&it| it == b'.').next();
        let module = module.unwrap_or_default().to_ascii_lowercase();
        let words = [source, &self.flags]
            .into_iter()
            .flat_map(|it| it.split(|&it| !it.is_ascii_alphanumeric() && it != b'_'));
        let named: BTreeSet<_> =
            words.filter(|it| it.first().is_some_and(u8::is_ascii_uppercase)).collect();
        let named: BTreeSet<_> =
            named.into_iter().map(<[u8]>::to_ascii_lowercase).chain([module.clone()]).collect();
        // A name that is no such word might be anywhere, and the standard library's are used without a word.
        let may_use = |name: &Vec<u8>| {
            self.may_alias_later
                || named.contains(name)
                || name.iter().any(|&it| !it.is_ascii_alphanumeric() && it != b'_')
                || name.starts_with(b"stdlib")
                || name.starts_with(b"camlinternal")
        };
        let uses =
            Digest::of(self.modules.iter().filter(|(name, _)| may_use(name)).collect::<Vec<_>>());
        Job { key: Digest::of((self.setting, file, source, mode, uses)), module, uses }
    }

    /// What `job` gave when it was last done.
    pub(super) fn recall(&self, job: &Job) -> Option<Outputs> {
        let entry = self.cache.get(job.key)?;
        let (interface, messages, dump): (&[u8], &str, &str) = postcard::from_bytes(&entry).ok()?;
        Some(Outputs { interface: interface.into(), messages: messages.into(), dump: dump.into() })
    }

    pub(super) fn keep(&self, job: &Job, Outputs { interface, messages, dump }: &Outputs) {
        self.cache.put(
            job.key,
            &postcard::to_stdvec(&(interface, messages, dump)).expect("it is plain data"),
        );
    }

    /// Notes that `job` has written the interface of its module.
    pub(super) fn define(&mut self, job: Job, interface: &[u8]) {
        self.modules.insert(job.module, Digest::of((interface, job.uses)));
    }
}

fn interfaces_in(folder: &Path) -> Digest {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let interfaces = files.filter(|it| it.extension().is_some_and(|ending| ending == "cmi"));
    Digest::of(
        interfaces
            .map(|it| (it.file_name().map(OsString::from), fs::read(it).ok()))
            .collect::<BTreeMap<_, _>>(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The key of `main.ml`, after `base.ml`, its alias `alias.ml` and `other.ml` have given these interfaces.
    fn key(flags: &[&str], interfaces: [&str; 3], main: &str) -> Option<Digest> {
        let folder = tempfile::tempdir().ok()?;
        let (cache, ocamlc) =
            (Cache::open(folder.path()).ok()?, Ocamlc::find(Some("sh".as_ref())).ok()?);
        let mut memo =
            Memo::new(&cache, &ocamlc, &flags.iter().map(OsString::from).collect::<Vec<_>>())
                .ok()??;
        for ((file, source), interface) in
            [("base.ml", ""), ("alias.ml", "module B = Base"), ("other.ml", "")]
                .iter()
                .zip(interfaces)
        {
            memo.define(memo.job(file.as_ref(), source.as_bytes(), &[]), interface.as_bytes());
        }
        Some(memo.job("main.ml".as_ref(), main.as_bytes(), &[]).key)
    }

    #[test]
    fn a_key_follows_just_the_interfaces_that_the_file_can_use() {
        let (main, same) = ("let x = Alias.B.x", ["a", "b", "c"]);
        assert_eq!(key(&[], same, main), key(&[], ["a", "b", "changed"], main));
        assert_ne!(key(&[], same, main), key(&[], ["changed", "b", "c"], main));
        assert_ne!(
            key(&["-open", "Other"], same, main),
            key(&["-open", "Other"], ["a", "b", "changed"], main)
        );
        let loose = ["-no-alias-deps"];
        assert_ne!(key(&loose, same, main), key(&loose, ["a", "b", "changed"], main));
        assert_ne!(key(&[], same, main), key(&["-unsafe"], same, main));
        assert_eq!(key(&["-pp", "cat"], same, main), None);
    }
}
