//! Drives a [`Loader`] against a script that stands in for `ocamlc`.

use std::fs;
use std::path::{Path, PathBuf};

use midspan::Sources;
use tempfile::TempDir;

use super::version::{Release, prepare_source, source_name};
use crate::error::Cause;
use crate::{LoadError, Loaded, Loader};

struct Installation(TempDir);

/// The dump of a unit that exports its imports.
fn dump(unit: &str, imports: &[&str]) -> String {
    let imports: String = imports.iter().map(|unit| format!(" (global {unit}!)")).collect();
    format!("(setglobal {unit}! (makeblock 0{imports}))\n")
}

fn names(loaded: &Loaded) -> Vec<&str> {
    loaded.units().iter().map(|unit| &**unit.name()).collect()
}

impl Installation {
    fn new(version: &str) -> Self {
        let this = Self(TempDir::new().unwrap());
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mock-ocamlc");
        std::os::unix::fs::symlink(script, this.path("ocamlc")).unwrap();
        this.write("version", &format!("{version}\n"));
        for &unit in Release::named(version).map_or(&[][..], Release::library) {
            let imports: &[_] = match unit {
                "Std_exit" => &["Stdlib"],
                "Stdlib__Printf" => &["Stdlib__Buffer"],
                _ => &[],
            };
            this.write(&format!("lib/{}", source_name(unit)), &dump(unit, imports));
        }
        this
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn loader(&self) -> Loader {
        Loader::new().ocamlc(self.path("ocamlc")).cache(self.path("cache"))
    }

    fn load(&self, files: &[&Path]) -> Result<Loaded, LoadError> {
        self.loader().load(&mut Sources::new(), files)
    }

    fn refusal(&self, file: &Path) -> String {
        self.load(&[file]).unwrap_err().render(&Sources::new())
    }

    /// The arguments of each run since this was last asked.
    fn runs(&self) -> Vec<String> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        self.write("log", "");
        log.lines().map(Into::into).collect()
    }
}

#[test]
fn a_warm_run_compiles_once_and_links_what_is_needed() {
    let ocaml = Installation::new("4.13.1");
    let main = ocaml.write("src/main.ml", &dump("Main", &["Stdlib__Printf"]));
    ocaml.load(&[&main]).unwrap();
    assert!(ocaml.runs().len() > Release::V4_13.library().len());

    let loaded = ocaml.load(&[&main]).unwrap();
    let linked = ["caml_predef", "Stdlib", "Stdlib__Buffer", "Stdlib__Printf", "Main", "Std_exit"];
    assert_eq!(names(&loaded), linked);
    assert_eq!(ocaml.runs().len(), 1);
    assert_eq!(fs::read_dir(ocaml.path("src")).unwrap().count(), 1);
}

#[test]
fn each_release_links_its_own_library_and_is_not_asked_again() {
    for (version, unit) in [("4.14.2", "Stdlib__In_channel"), ("5.3.0", "Stdlib__Dynarray")] {
        let ocaml = Installation::new(version);
        let main = ocaml.write("main.ml", &dump("Main", &[unit]));
        ocaml.load(&[&main]).unwrap();
        ocaml.runs();
        let loaded = ocaml.load(&[&main]).unwrap();
        assert_eq!(names(&loaded), ["caml_predef", "Stdlib", unit, "Main", "Std_exit"]);
        assert_eq!(ocaml.runs().len(), 1);
    }
}

#[test]
fn a_saved_dump_of_another_series_is_refused() {
    for (version, load, series) in [("4.13.1", "field_imm", 5), ("5.3.0", "field", 4)] {
        let ocaml = Installation::new(version);
        let file = ocaml.write("a.dlambda", &format!("(setglobal A! ({load} 0 (global Stdlib!)))"));
        let mut sources = Sources::new();
        let message = ocaml.loader().load(&mut sources, &[file]).unwrap_err().render(&sources);
        assert!(message.contains(&format!("is from OCaml {series}, but")), "{message}");
        assert!(message.contains("a.dlambda:1:16"), "{message}");
    }
}

#[test]
fn only_field_imm_is_an_immutable_load_and_only_if_nothing_overwrites() {
    let ocaml = Installation::new("5.3.0");
    let loads = "(field_imm 1 x/1) (field_int 2 x/1) (field_mut 3 x/1)";
    for (store, first) in [("0", "field.1"), ("(setfield_ptr 0 x/1 0)", "field.mut.1")] {
        let text = format!("(setglobal A! (function x/1 (makeblock 0 {store} {loads})))");
        let file = ocaml.write("a.dlambda", &text);
        let unit = ocaml.load(&[&file]).unwrap().units()[1].to_string();
        assert!([first, "field.mut.2", "field.mut.3"].iter().all(|it| unit.contains(it)), "{unit}");
    }
}

#[test]
fn of_runs_that_race_one_dumps_the_library() {
    let ocaml = Installation::new("4.13.1");
    let main = ocaml.write("main.dlambda", &dump("Main", &["Stdlib"]));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(ocaml.load(&[&main]).unwrap().units().len(), 4));
        }
    });
    let dumped = ocaml.runs().iter().filter(|run| run.contains("-impl")).count();
    assert_eq!(dumped, Release::V4_13.library().len());
}

#[test]
fn an_unfinished_or_damaged_cache_is_made_again() {
    let ocaml = Installation::new("4.13.1");
    let main = ocaml.write("main.dlambda", &dump("Main", &["Stdlib"]));
    ocaml.write("lib/format.ml", "wrong\n");
    assert!(matches!(ocaml.load(&[&main]), Err(LoadError(Cause::Refused { .. }))));
    ocaml.write("lib/format.ml", &dump("Stdlib__Format", &[]));
    ocaml.load(&[&main]).unwrap();

    let mut entries = fs::read_dir(ocaml.path("cache")).unwrap().map(|entry| entry.unwrap().path());
    fs::remove_file(entries.find(|path| path.is_dir()).unwrap().join("Stdlib.dlambda")).unwrap();
    assert_eq!(
        names(&ocaml.load(&[&main]).unwrap()),
        ["caml_predef", "Stdlib", "Main", "Std_exit"]
    );
}

#[test]
fn an_interface_is_compiled_once_and_before_its_implementation() {
    let ocaml = Installation::new("4.13.1");
    let files = [ocaml.write("a.ml", &dump("A", &["Stdlib"])), ocaml.write("a.mli", "\n")];
    let loader = ocaml.loader().without_library().flags(["-unsafe"]);
    assert_eq!(names(&loader.load(&mut Sources::new(), &files).unwrap()), ["A"]);
    let runs = ocaml.runs();
    assert!(matches!(&runs[..], [one, two] if one.ends_with("a.mli") && two.ends_with("a.ml")));
    assert!(runs.iter().all(|run| run.contains(" -unsafe ")));
}

#[test]
fn endings_may_be_in_capitals() {
    let ocaml = Installation::new("4.13.1");
    let (file, _) = (ocaml.write("A.ML", &dump("A", &[])), ocaml.write("A.MLI", "\n"));
    let loaded = ocaml.loader().without_library().load(&mut Sources::new(), &[file]).unwrap();
    assert_eq!(names(&loaded), ["A"]);
    let runs = ocaml.runs();
    assert!(runs[0].ends_with("A.MLI") && runs[1].contains(" -intf-suffix .MLI "), "{runs:?}");
}

#[test]
fn messages_name_a_file_as_it_was_given() {
    let ocaml = Installation::new("4.13.1");
    let file = ocaml.write("-a $b; 'é'.ml", &format!("Warning\n{}", dump("A", &[])));
    let to_root: PathBuf = std::env::current_dir().unwrap().iter().skip(1).map(|_| "..").collect();
    let relative = to_root.join(file.strip_prefix("/").unwrap());
    let loaded = ocaml.loader().without_library().load(&mut Sources::new(), &[&relative]).unwrap();
    assert_eq!(loaded.warnings(), format!("File \"{}\": Warning\n", relative.display()));

    fs::write(&file, "wrong\n").unwrap();
    assert_eq!(ocaml.refusal(&relative), format!("File \"{}\": Error", relative.display()));
}

#[test]
fn a_missing_or_different_ocamlc_is_told_what_to_install() {
    let ocaml = Installation::new("5.2.0");
    for text in [dump("A", &[]), "wrong\n".into()] {
        let message = ocaml.refusal(&ocaml.write("a.ml", &text));
        assert!(message.contains("version `5.2.0`") && message.contains("ocaml-nox"), "{message}");
    }
    fs::remove_file(ocaml.path("ocamlc")).unwrap();
    let message = ocaml.refusal(&ocaml.path("a.ml"));
    assert!(message.contains("was not found") && message.contains("ocaml-nox"), "{message}");
}

#[test]
fn dumps_that_need_no_library_need_no_ocamlc() {
    let ocaml = Installation::new("4.13.1");
    fs::remove_file(ocaml.path("ocamlc")).unwrap();
    let loaded = ocaml.load(&[&ocaml.write("a.dlambda", &dump("A", &[]))]).unwrap();
    assert_eq!((names(&loaded), loaded.ocamlc_time()), (vec!["caml_predef", "A"], None));
}

#[test]
fn only_the_closing_aliases_of_stdlib_are_prefixed() {
    let source = "let x = y\n(*MODULE_ALIASES*)\nmodule Arg  = Arg\n";
    assert_eq!(prepare_source("Stdlib", source.into()), "let x = y\n\nmodule Arg  = Stdlib__Arg\n");
}
