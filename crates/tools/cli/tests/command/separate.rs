//! `compile`, stored files, and the cache.

use std::fs;

use crate::{Folder, printed};

/// An int, a small function, a function that uses the unit's own state, and one that fails.
const TOOLS: &str = "(unit tools
  (let ((count (block.mut.0 0)))
    (block.0 10 (fn (x) (int.add x 1)) (fn (u) (set_field.0 count (int.add (field.mut.0 count) 1))) count
      (fn :inline never :name fail (é) (raise é)))))";
const MAIN: &str = "(unit main
  (let ((tools (import tools)) (bump (fn :inline never (u) (apply (field.2 tools) u))))
    (apply bump 0) (apply bump 0)
    (host print_int (apply (field.1 tools) (field.0 tools)))
    (host print_int (field.mut.0 (field.3 tools)))
    (host print_int (same (field.1 tools) (field.1 (opaque.value tools))))))";

fn compiled() -> Folder {
    let folder = Folder::with(&[("tools.lam", TOOLS), ("main.lam", MAIN)]);
    for line in [
        "tools.lam -o tools.msu",
        "tools.msu main.lam -o main.msu",
        "main.lam -o blind.msu",
        "tools.lam main.lam -o all.msp",
    ] {
        assert_eq!(folder.midspan(&format!("compile {line}")), printed(""), "{line}");
    }
    folder
}

#[test]
fn stored_files_run_on_every_engine_and_mix_with_sources() {
    let folder = compiled();
    let engines = ["vm", "eval", "native-checked"]
        .into_iter()
        .filter(|it| cfg!(target_os = "linux") || !it.contains('-'));
    for engine in engines {
        for files in [
            "tools.msu main.msu",
            "tools.msu blind.msu",
            "tools.msu main.lam",
            "tools.lam main.msu",
            "all.msp",
        ] {
            assert_eq!(
                folder.midspan(&format!("run {files} --engine {engine}")),
                printed("1121"),
                "{files} on {engine}"
            );
        }
    }
}

#[test]
fn an_importer_inlines_from_the_summary() {
    let folder = compiled();
    let [informed, blind] = ["tools.msu main.msu", "tools.msu blind.msu"]
        .map(|it| folder.midspan(&format!("emit {it} --stage closures")).1);
    assert!(informed.contains("print_int(11)") && !informed.contains("apply"), "{informed}");
    assert!(blind.contains("apply"), "{blind}");
}

#[test]
fn a_unit_is_refused_only_if_a_summary_that_it_used_has_changed() {
    let folder = compiled();
    for (old, new, status) in
        [("(let", "\n\n(let", 0), ("(raise é)", "(raise 5)", 0), ("x 1", "x 2", 1)]
    {
        folder.write("tools.lam", TOOLS.replacen(old, new, 1));
        folder.midspan("compile tools.lam -o tools.msu");
        let (found, _, errors) = folder.midspan("run tools.msu main.msu");
        assert_eq!(
            (found, errors.contains("another version of the unit `tools`")),
            (status, status == 1),
            "{new}"
        );
    }
    assert_eq!(folder.midspan("run tools.msu blind.msu"), printed("1221"));
}

#[test]
fn a_unit_cannot_be_compiled_with_two_versions_of_another() {
    let folder = compiled();
    folder.write("other.lam", "(unit tools 1)");
    folder.write("user.lam", "(unit user (import tools))");
    folder.midspan("compile other.lam -o other.msu");
    let (status, _, errors) = folder.midspan("compile tools.msu other.msu user.lam -o user.msu");
    assert!(status == 1 && errors.contains("`tools`, which is there already"), "{errors}");
}

#[test]
fn a_stored_file_has_places_and_no_source_text() {
    let folder = compiled();
    folder.write("fail.lam", "(unit fail (apply (field.4 (import tools)) 3)) ; a secret");
    folder.midspan("compile tools.msu fail.lam -o fail.msp");
    let (status, _, errors) = folder.midspan("run fail.msp");
    assert!(status == 2 && errors.contains("in fail at tools.lam:4:40"), "{errors}");
    assert!(
        !String::from_utf8_lossy(&fs::read(folder.0.path().join("fail.msp")).unwrap())
            .contains("secret")
    );
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    let folder = compiled();
    let bytes = fs::read(folder.0.path().join("all.msp")).unwrap();
    folder.write("short.msp", &bytes[..bytes.len() - 1]);
    folder.write("newer.msp", [&bytes[..8], &[2], &bytes[9..]].concat());
    folder.write("text.msu", MAIN);
    for (line, status, complaint) in [
        ("run short.msp", 1, "short.msp is damaged"),
        ("run newer.msp", 1, "has format version 2"),
        ("run text.msu", 1, "is not a unit or a program"),
        ("run main.msu tools.msu", 1, "needs the unit `tools`"),
        ("run blind.msu", 1, "there is no unit `tools`"),
        ("run tools.msu tools.msu", 1, "already a unit"),
        ("run all.msp main.lam", 2, "must be the only file"),
        ("compile main.lam -o main.txt", 2, "must end in"),
        ("compile tools.msu main.lam -o tools.msu", 2, "is an input"),
    ] {
        let (found, _, errors) = folder.midspan(line);
        assert!(found == status && errors.contains(complaint), "{line}: {errors}");
    }
}

#[cfg(target_os = "linux")]
mod cache {
    use std::process::{Command, Stdio};

    use serde_json::Value;

    use super::*;

    fn incremental(folder: &Folder) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_midspan"));
        command.current_dir(&folder.0).env("XDG_CACHE_HOME", folder.0.path());
        command.args(["run", "tools.lam", "main.lam", "--incremental", "--engine=native"]);
        command
    }

    fn entries(folder: &Folder) -> Vec<std::path::PathBuf> {
        fs::read_dir(folder.0.path().join("midspan/compiled"))
            .unwrap()
            .map(|it| it.unwrap().path())
            .collect()
    }

    #[test]
    fn only_what_has_changed_is_compiled_again() {
        let folder = Folder::with(&[("main.lam", MAIN)]);
        // A unit has one entry for its Flambda, and one for its machine code.
        for (old, new, output, count) in [
            ("", "", "1121", 4),
            ("", "", "1121", 4),
            ("(raise é)", "(raise 5)", "1121", 6),
            ("x 1", "x 2", "1221", 10),
        ] {
            folder.write("tools.lam", TOOLS.replacen(old, new, 1));
            assert_eq!(
                (folder.run(&mut incremental(&folder)), entries(&folder).len()),
                (printed(output), count),
                "{new}"
            );
        }
        let (_, output, _) = folder.run(incremental(&folder).args(["--stats", "-"]));
        let stats: Value = serde_json::from_str(&output[4..]).unwrap();
        assert!(stats["seconds"]["simplify"].is_null(), "{stats}");
    }

    #[test]
    fn kills_races_and_damage_leave_it_sound() {
        let folder = Folder::with(&[("tools.lam", TOOLS), ("main.lam", MAIN)]);
        for round in 0..20 {
            folder.write("main.lam", format!("{}{MAIN}", " ".repeat(round)));
            let [mut killed, first, second] =
                [(); 3].map(|()| incremental(&folder).stdout(Stdio::piped()).spawn().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(round as u64));
            killed.kill().and_then(|()| killed.wait()).unwrap();
            [first, second]
                .into_iter()
                .for_each(|it| assert_eq!(it.wait_with_output().unwrap().stdout, b"1121"));
        }
        for entry in entries(&folder) {
            let bytes = fs::read(&entry).unwrap();
            fs::write(entry, &bytes[..bytes.len() / 2]).unwrap();
        }
        assert_eq!(folder.run(&mut incremental(&folder)), printed("1121"));
    }
}
