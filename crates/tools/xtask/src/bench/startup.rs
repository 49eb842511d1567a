//! Times a one-line program from source to exit with a warm cache, against the toplevel `ocaml`. Then times
//! the executables that Midspan and `ocamlopt` build.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Options, print_header, print_row};
use crate::cli::Cli;
use crate::process;

const HELLO: &str = r#"let () = Printf.printf "Hello, %s %d\n" "world" 42"#;

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let (our_folder, peer_folder) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for folder in [&our_folder, &peer_folder] {
        fs::write(folder.path().join("hello.ml"), HELLO)?;
    }
    let mut ours = cli.command();
    ours.current_dir(&our_folder).args(["run", "hello.ml", &options.target.level.to_string()]);
    let mut peer = Command::new("ocaml");
    peer.current_dir(&peer_folder).arg("hello.ml");

    let mut edits = 0;
    let mut round = || {
        edits += 1;
        // With the folder's name, no earlier measurement has had this line either.
        let line = format!("{HELLO} let edit = ({edits}, {:?})", our_folder.path());
        fs::write(our_folder.path().join("hello.ml"), line)?;
        let [edited, again] = [process::run(&mut ours)?, process::run(&mut ours)?];
        ensure!(
            again.stdout == b"Hello, world 42\n",
            "hello.ml printed {}",
            again.stdout.escape_ascii()
        );
        Ok(vec![again.seconds, edited.seconds, process::run(&mut peer)?.seconds])
    };
    // This round fills the cache of the standard library.
    round()?;
    let times = options.medians(21, round)?;

    let caption =
        format!("`hello.ml` with `Printf`, at `{}`, with a warm cache.", options.target.level);
    print_header(&caption, "Command", &["Milliseconds", "Over `ocaml`"]);
    for (name, seconds) in
        ["`midspan run`", "`midspan run`, after an edit", "`ocaml`"].iter().zip(&times)
    {
        print_row(name, [format!("{:.1}", seconds * 1e3), format!("{:.2}", seconds / times[2])]);
    }
    fs::write(our_folder.path().join("hello.ml"), HELLO)?;
    process::run(
        Command::new("ocamlopt").current_dir(&peer_folder).args(["hello.ml", "-o", "hello"]),
    )?;
    process::run(
        cli.command().current_dir(&our_folder).args(["build", "hello.ml", "-o", "hello"]),
    )?;
    executables([our_folder.path(), peer_folder.path()].map(|it| it.join("hello")), options)
}

fn executables(paths: [PathBuf; 2], options: &Options) -> Result<()> {
    process::run(Command::new("strip").args(&paths))?;
    let time = |path| Ok(process::run(&mut Command::new(path))?.seconds);
    let times = options.medians(201, || paths.iter().map(time).collect())?;
    print_header(
        "Its executables, stripped.",
        "Built by",
        &["Bytes", "Milliseconds", "Over `ocamlopt`'s"],
    );
    for ((name, path), seconds) in ["`midspan build`", "`ocamlopt`"].iter().zip(&paths).zip(&times)
    {
        let bytes = path.metadata()?.len().to_string();
        print_row(
            name,
            [bytes, format!("{:.2}", seconds * 1e3), format!("{:.2}", seconds / times[1])],
        );
    }
    Ok(())
}
