//! All that the command asks of the OCaml front-end.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use midspan::host::{Exception, Hosts, Unwind};
use midspan::lambda::Unit;
use midspan::{Runtime, Sources};
pub(crate) use midspan_ocaml::{LoadError, limits};
use midspan_ocaml::{Loader, PREDEFINED, Process};

use crate::outcome::{Failure, note};
use crate::session::{Scope, Session};

pub(crate) fn takes(file: &Path) -> bool {
    Loader::takes(file)
}

pub(crate) fn interface_of(file: &Path) -> Option<PathBuf> {
    Loader::interface_of(file)
}

/// Whether host functions look up its export, as they do that of the predefined exceptions.
pub(crate) fn is_looked_up(unit: &Unit) -> bool {
    &**unit.name() == PREDEFINED
}

/// OCaml's runtime system.
pub(crate) struct System(Process);

impl System {
    pub(crate) fn start(argv: &[OsString]) -> Option<Self> {
        Some(Self(Process::new(argv)))
    }

    pub(crate) fn register(&self, hosts: &mut Hosts) {
        midspan_ocaml::register(hosts, &self.0);
    }

    pub(crate) fn set_sources(&self, sources: &Sources) {
        self.0.set_sources(sources);
    }

    pub(crate) fn flush(&self) {
        self.0.flush();
    }

    pub(crate) fn report(&self, runtime: &mut Runtime, uncaught: &Exception) -> Result<(), Unwind> {
        runtime.enter(|cx| self.0.report_uncaught(cx, uncaught))
    }
}

impl Session<'_> {
    pub(crate) fn ocaml(&mut self, files: &[PathBuf], scope: Scope) -> Result<Vec<Unit>, Failure> {
        for file in files {
            let size = file.metadata().map_or(0, |metadata| metadata.len() as usize);
            self.sources.limits().check_size(&file.display().to_string(), size)?;
        }
        let loader = Loader::new().flags(&self.flags.ocaml_flag);
        let loader = if scope == Scope::Program { loader } else { loader.without_library() };
        self.open_cache();
        let loader = self.cache.clone().into_iter().fold(loader, Loader::reuse);
        let is_there = |symbol: &str| !self.has_all_of_c || self.hosts.has_c_function(symbol);
        let load = || loader.load_with_c(&mut self.sources, files, is_there);
        let loaded = self.progress.during("reading OCaml", load).map_err(Failure::Ocaml)?;
        if !loaded.warnings().is_empty() {
            note(loaded.warnings().trim_end());
        }
        self.stats.ocamlc = loaded.ocamlc_time();
        *self.stats.read.get_or_insert_default() += loaded.read_time();
        Ok(loaded.into_units())
    }
}
