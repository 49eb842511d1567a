//! Checks the page that `explore` writes in a real browser, the graph that `emit` writes in
//! Graphviz, and an executable in `gdb`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::cli::Cli;
use crate::process;

/// Its names and strings would mean something in HTML or DOT, if they were not escaped.
pub(crate) const PROGRAM: &str = r#"(unit main
  (let (($"<b>&amp;\\N" (fn :name "<b>&amp;\\N" (x y)
          (host show "é </article><script>document.body.remove()</script>")
          (int.add (int.mul x y) (int.xor x y)))))
    $"<b>&amp;\\N"))
"#;

pub(crate) fn run(cli: &Cli) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("main.lam"), PROGRAM)?;
    page(cli, folder)?;
    graph(cli, folder)?;
    debugger(cli, folder)?;
    println!("views: the page, the graph and the debugger passed");
    Ok(())
}

fn output(mut command: Command, arguments: &str, folder: &Path) -> Result<String> {
    command.args(arguments.split(' ')).current_dir(folder);
    let finished = process::run_within(&mut command, Some(Duration::from_secs(120)))?;
    Ok(String::from_utf8(finished.succeeded()?.stdout)?)
}

/// The flags for a Chromium without a window that runs in `folder`.
pub(crate) fn chromium_flags(folder: &Path) -> Result<impl Iterator<Item = &'static str>> {
    // Chromium's sandbox does not start for root, which a container's user often is.
    let sandbox = (fs::metadata(folder)?.uid() == 0).then_some("--no-sandbox");
    let flags = ["--headless", "--disable-background-networking", "--user-data-dir=profile"];
    Ok(flags.into_iter().chain(sandbox))
}

/// Loads the page with a script that clicks on it, and puts its verdict in the page's place.
fn page(cli: &Cli, folder: &Path) -> Result<()> {
    output(cli.command(), "explore main.lam -o page.html", folder)?;
    let source = serde_json::to_string(PROGRAM)?;
    fs::write(
        folder.join("probe.js"),
        format!("const SOURCE = {source};\n{}", include_str!("probe.js")),
    )?;
    let page = fs::read_to_string(folder.join("page.html"))?;
    fs::write(folder.join("page.html"), page + "<script src=probe.js></script>")?;
    let mut chromium = Command::new("chromium");
    chromium.args(chromium_flags(folder)?);
    let dom = output(chromium, "--dump-dom page.html", folder)?;
    let body = dom.split_once("<body>").map_or(&*dom, |(_, body)| body);
    ensure!(body.starts_with("passed"), "the page fails in Chromium:\n{body}");
    Ok(())
}

fn graph(cli: &Cli, folder: &Path) -> Result<()> {
    let graph = output(cli.command(), "emit main.lam --stage flambda --graphviz", folder)?;
    fs::write(folder.join("main.dot"), graph)?;
    let picture = output(Command::new("dot"), "-Tsvg main.dot", folder)?;
    let title = r">&lt;b&gt;&amp;amp;\\N</text>";
    ensure!(picture.contains(title), "the function's name is not its title:\n{picture}");
    Ok(())
}

fn debugger(cli: &Cli, folder: &Path) -> Result<()> {
    let program = "(unit main
      (let ((square (fn (x)
              (int.mul x x))))
        (host print_int
          (apply (opaque.value square) 7))))";
    fs::write(folder.join("square.lam"), program)?;
    fs::write(folder.join("commands"), "break square\nrun\nbacktrace 2\ncontinue\n")?;
    output(cli.command(), "build square.lam -o square", folder)?;
    let seen = output(Command::new("gdb"), "--batch --nx --command=commands ./square", folder)?;
    let expected = [
        "square () at square.lam:3",
        "(int.mul x x)",
        "main () at square.lam:5",
        "exited normally",
    ];
    ensure!(expected.iter().all(|it| seen.contains(it)), "gdb does not show the frames:\n{seen}");
    Ok(())
}
