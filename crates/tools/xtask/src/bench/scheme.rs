//! The example `scheme` on the checked VM against Lua, and as checked native code against Chez Scheme.
//! Every run's output is checked.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Options, print_header, print_row};
use crate::process;

const PROGRAMS: [&str; 3] = ["fib", "tak", "queens"];

pub(super) fn measure(options: &Options) -> Result<()> {
    let example = process::build_with("midspan", &["--features=native", "--example=scheme"])?;
    let caption =
        "Time of the whole process. Chez Scheme's time to run an empty program is left out.";
    print_header(caption, "Program", &["Lua (s)", "Chez (s)", "VM over Lua", "Native over Chez"]);
    let folder = tempfile::tempdir()?;
    // In a top-level program, Chez knows that no definition changes.
    let chez = |name: &str, text: &str| {
        let (file, mut command) = (folder.path().join(name), Command::new("chezscheme"));
        fs::write(&file, format!("(import (rnrs))\n{text}"))?;
        command.arg("--program").arg(file);
        anyhow::Ok(command)
    };
    for name in PROGRAMS.into_iter().filter(|name| name.contains(&options.filter)) {
        let file =
            crate::repository().join("tests/programs/scheme").join(name).with_extension("scm");
        let [mut lua, mut vm, mut native] =
            ["lua5.4".as_ref(), &*example, &*example].map(Command::new);
        lua.arg(file.with_extension("lua"));
        vm.arg(&file);
        native.arg("--native").arg(&file);
        let mut commands =
            [chez("empty", "")?, lua, chez(name, &fs::read_to_string(&file)?)?, vm, native];
        let times = options.medians(9, || {
            let runs = commands.iter_mut().map(process::run).collect::<Result<Vec<_>>>();
            let runs = runs.context("the peers are Debian's `lua5.4` and `chezscheme`")?;
            ensure!(
                runs[1..].iter().all(|run| run.stdout == runs[1].stdout),
                "`{name}` prints different things"
            );
            Ok(runs.iter().map(|run| run.seconds).collect())
        })?;
        let (lua, chez) = (times[1], times[2] - times[0]);
        print_row(name, [lua, chez, times[3] / lua, times[4] / chez].map(|it| format!("{it:.2}")));
    }
    Ok(())
}
