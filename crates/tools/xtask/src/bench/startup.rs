//! Times a small program from source to exit with a warm cache, against the time that `ocamlopt`
//! takes only to build it. Then times the executables that the two build.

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
    let mut peer = Command::new("ocamlopt");
    peer.current_dir(&peer_folder).args(["hello.ml", "-o", "hello"]);

    let mut round = || {
        let run = process::run(&mut ours)?;
        ensure!(
            run.stdout == b"Hello, world 42\n",
            "hello.ml printed {}",
            run.stdout.escape_ascii()
        );
        Ok(vec![run.seconds, process::run(&mut peer)?.seconds])
    };
    // This round fills the cache of the standard library.
    round()?;
    let times = options.medians(21, round)?;

    let caption =
        format!("`hello.ml` with `Printf`, at `{}`, with a warm cache.", options.target.level);
    print_header(&caption, "Command", &["Milliseconds", "Over `ocamlopt`"]);
    for (name, seconds) in ["`midspan run`", "`ocamlopt`, compile and link"].iter().zip(&times) {
        print_row(name, [format!("{:.1}", seconds * 1e3), format!("{:.2}", seconds / times[1])]);
    }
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
