//! Gives both binaries and the static runtime one stamp. In a clone, cargo can rebuild `midspan` and leave an older
//! `midspan-runtime` beside it, so there the stamp covers the sources.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut entries =
            fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        return entries.iter().try_for_each(|entry| add(entry, hasher));
    }
    if path.extension().is_some_and(|ending| ending == "rs" || ending == "lock") {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    std::env::var_os("TARGET").hash(&mut hasher);
    let layers = [
        "../../../Cargo.lock",
        "../../ir",
        "../../runtime",
        "../../engines/native",
        "../../midspan/src",
        "../../frontends",
    ];
    let is_in_clone = Path::new("../xtask").exists();
    for folder in layers.into_iter().filter(|_| is_in_clone).chain(["src"]) {
        println!("cargo::rerun-if-changed={folder}");
        add(Path::new(folder), &mut hasher)?;
    }
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    println!("cargo::rustc-env=STAMP={} ({:016x})", env!("CARGO_PKG_VERSION"), hasher.finish());
    println!("cargo::rustc-env=ENTRY=midspan_runtime_{:016x}", hasher.finish());
    Ok(())
}
