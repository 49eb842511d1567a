//! Times a small program from source to exit with a warm cache, against the time that `ocamlopt`
//! takes only to build it.

use std::fs;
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
    Ok(())
}
