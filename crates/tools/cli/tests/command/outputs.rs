//! What a command may write to, and what it does when its reader leaves.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Folder, printed};

const PRINT: &str = "(unit q (host print_int 7))";

impl Folder {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Each entry, with its contents if it leads to a file.
    fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_midspan"));
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }
}

#[test]
fn no_output_replaces_an_input_another_output_or_a_source() {
    let ocaml = "let () = print_int 1";
    let folder = Folder::with(&[
        ("q.lam", PRINT),
        ("p.lam", PRINT),
        ("a.ml", ocaml),
        ("b.ml", ocaml),
        ("b.mli", ""),
        ("c.ml", ocaml),
        ("UP.RS", "fn main() {}"),
        ("text", PRINT),
        ("interface", ""),
        ("old.json", "{}"),
    ]);
    for (target, link) in [
        ("q.lam", "soft"),
        ("text", "linked.lam"),
        ("interface", "c.mli"),
        ("new.ml", "dangling"),
        ("new", "towards"),
        (".", "here"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    fs::hard_link(folder.path("q.lam"), folder.path("hard")).unwrap();
    let before = folder.contents();
    for (line, status, reason) in [
        ("run q.lam --stats q.lam", 2, "q.lam is an input"),
        ("run --stats q.lam p.lam", 2, "q.lam is a source"),
        ("build -o a.ml b.ml", 2, "a.ml is a source"),
        ("explore -o a.ml b.ml", 2, "a.ml is a source"),
        ("build b.ml -o b.mli", 2, "b.mli is an input"),
        ("build a.ml -o a.mli", 2, "a.mli is a source"),
        ("check p.lam --stats UP.RS", 2, "is a source"),
        ("emit p.lam --stage lambda --stats new.fl", 2, "is a source"),
        ("explore p.lam -o soft", 2, "is a source"),
        ("explore p.lam -o dangling", 2, "is a source"),
        ("explore q.lam -o hard", 2, "is an input"),
        ("explore linked.lam -o here/text", 2, "is an input"),
        ("explore c.ml -o interface", 2, "is an input"),
        ("build q.lam -o new --stats here/new", 2, "another output"),
        ("explore q.lam -o towards --stats ./new", 2, "another output"),
        ("explore q.lam -o old.json --stats old.json", 2, "another output"),
        ("explore q.lam -o - --stats /dev/stdout", 2, "another output"),
        ("explore q.lam -o new --stats absent/stats", 1, "cannot write absent/stats"),
        ("check q.lam --stats old.json --engine vm", 2, "--engine"),
        ("run absent.lam --stats old.json", 1, "cannot read"),
    ] {
        let got = folder.midspan(line);
        assert!(got.0 == status && got.1.is_empty() && got.2.contains(reason), "{line}: {got:?}");
        assert!(folder.contents() == before, "{line}");
    }
}

#[test]
fn another_name_of_the_output_keeps_its_contents() {
    let folder = Folder::with(&[("q.lam", PRINT), ("p.lam", PRINT)]);
    fs::hard_link(folder.path("p.lam"), folder.path("page")).unwrap();
    assert_eq!(folder.midspan("explore q.lam -o page"), printed(""));
    assert_eq!(folder.read("p.lam"), PRINT);
    assert!(folder.read("page").contains("<h2>"));
}

#[test]
fn a_dash_is_standard_output_which_keeps_what_it_has() {
    let folder = Folder::with(&[("q.lam", PRINT)]);
    let (status, page, _) = folder.midspan("explore q.lam -o -");
    assert!(status == 0 && page.contains("<h2>"), "{page}");
    for name in ["-", "/dev/stdout", "log"] {
        let mut command = folder.command(&format!("run q.lam --stats {name}"));
        assert!(
            command.stdout(File::create(folder.path("log")).unwrap()).status().unwrap().success()
        );
        assert!(folder.read("log").starts_with("7{\n"), "{name}");
    }
    assert_eq!(folder.midspan("explore q.lam -o /dev/null --stats /dev/null"), printed(""));
    assert!(!folder.path("-").exists());
}

/// Reads one byte of one stream and leaves. Gives the signal that ends `command`, and the other stream.
fn leave_early(command: &mut Command, reads_errors: bool) -> (Option<i32>, Vec<u8>) {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    if reads_errors {
        child.stderr.take().unwrap().read_exact(&mut [0]).unwrap();
    } else {
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    }
    let output = child.wait_with_output().unwrap();
    (output.status.signal(), [output.stdout, output.stderr].concat())
}

const SILENT_SIGPIPE: (Option<i32>, Vec<u8>) = (Some(13), Vec::new());

const CHATTER: &str = r#"(setglobal A! (let (out/1 = (caml_ml_open_descriptor_out 1))
    (for i/2 0 to 100000000 (caml_ml_output_char out/1 'a'))))"#;

#[test]
fn a_run_ends_in_silence_when_its_reader_leaves() {
    let spin = "(unit a (while (opaque.value 1) 0))";
    let folder = Folder::with(&[("a.dlambda", CHATTER), ("spin.lam", spin)]);
    assert_eq!(leave_early(&mut folder.command("run a.dlambda"), false), SILENT_SIGPIPE);
    let mut traced = folder.command("run spin.lam --trace --fuel 10000000");
    assert_eq!(leave_early(&mut traced, true), SILENT_SIGPIPE);
}

#[cfg(target_os = "linux")]
#[test]
fn an_executable_goes_to_standard_output_and_ends_with_its_reader() {
    let folder = Folder::with(&[("a.dlambda", CHATTER)]);
    assert_eq!(folder.midspan("build a.dlambda -o a"), printed(""));
    let piped = folder.command("build a.dlambda -o -").output().unwrap().stdout;
    assert!(piped == fs::read(folder.path("a")).unwrap());
    assert_eq!(leave_early(&mut Command::new(folder.path("a")), false), SILENT_SIGPIPE);
}
