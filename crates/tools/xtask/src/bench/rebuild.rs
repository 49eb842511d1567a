//! Building OCaml's own compiler with an empty cache, and again after a change to one module.

use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result, ensure};

use super::{Options, print_header, print_row};
use crate::cli::Cli;
use crate::{compilers, process};

/// A small module that nearly all the others import, one of middling size, and the largest that is written by hand.
const CHANGED: [&str; 3] = ["misc.ml", "translcore.ml", "typecore.ml"];
const MODES: [&[&str]; 2] = [&["--incremental"], &[]];

pub(super) fn measure(cli: &Cli, options: &Options) -> Result<()> {
    let program = compilers::ocamlc()?;
    let medians = options.medians(3, || {
        let mut seconds = Vec::new();
        for mode in MODES {
            let (folder, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
            let mut names = Vec::new();
            for file in &program.files {
                let name = names.push_mut(file.file_name().context("a source has no name")?);
                fs::copy(file, folder.path().join(name))?;
            }
            let midspan = || {
                let mut command = cli.command();
                command.current_dir(&folder).env("XDG_CACHE_HOME", cache.path());
                command
            };
            // The dumps of the standard library are no part of a build.
            fs::write(folder.path().join("empty.ml"), "")?;
            process::run(midspan().args(["run", "empty.ml", "--no-cache"]))?;
            let flags = program.flags.iter().map(|flag| format!("--ocaml-flag={flag}"));
            let build = || {
                process::run(
                    midspan()
                        .args(["build", "-o", "built"])
                        .args(mode)
                        .args(&names)
                        .args(flags.clone()),
                )
            };
            seconds.extend([build()?.seconds, build()?.seconds]);
            for name in CHANGED {
                writeln!(
                    File::options().append(true).open(folder.path().join(name))?,
                    "let () = print_endline {name:?}"
                )?;
                seconds.push(build()?.seconds);
                let printed =
                    process::run(cli.launch(&folder.path().join("built")).arg("-version"))?.stdout;
                ensure!(
                    String::from_utf8_lossy(&printed).contains(name),
                    "the change to {name} is not in the executable"
                );
            }
        }
        Ok(seconds)
    })?;
    print_header(
        "Building `ocamlc` again.",
        "Change",
        &["`--incremental` (s)", "Over clean", "Whole program (s)", "Over clean"],
    );
    let rows = ["Clean", "None"]
        .into_iter()
        .map(String::from)
        .chain(CHANGED.map(|name| format!("`{name}`")));
    for (row, name) in rows.enumerate() {
        let figures =
            medians.chunks(medians.len() / MODES.len()).flat_map(|it| [it[row], it[row] / it[0]]);
        print_row(&name, figures.map(|figure| format!("{figure:.3}")));
    }
    Ok(())
}
