//! Files in each released format still open, whole. They are never rewritten.

use std::fs;
use std::path::Path;

use crate::{Folder, printed};

#[test]
fn version_1_reads_back_and_runs() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/programs/stored/1");
    let read = |name| fs::read_to_string(stored.join(name)).unwrap();
    for (name, stage, output) in [
        ("primitives.lam", "lambda", String::new()),
        ("primes.lam", "lambda", read("primes.expected")),
        ("primes.typed.fl", "flambda", read("primes.expected")),
        ("primes.lowered.fl", "closures", read("primes.expected")),
        ("known_code.fl", "flambda", "1042".to_owned()),
        ("effects.lam", "lambda", "1327".to_owned()),
        ("effects.fl", "flambda", "1327".to_owned()),
    ] {
        let text = read(name);
        let folder = Folder::with(&[(name, &text)]);
        assert_eq!(
            folder.midspan(&format!("emit {name} --stage {stage}")),
            printed(&text),
            "{name}"
        );
        assert_eq!(folder.midspan(&format!("run {name}")), printed(&output), "{name}");
    }
}

/// Each `NAME.text` is the Flambda that the file was stored with.
#[test]
fn compiled_files_of_version_1_hold_what_they_held() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/programs/stored/1");
    let folder = Folder::with(&[(
        "user.lam",
        "(unit user (host print_int (apply (field.1 (import tools)) 41)))",
    )]);
    for name in ["every.msu", "tools.msu", "main.msu", "primes.msp", "effects.msp", "random.msp"] {
        folder.write(name, fs::read(stored.join(name)).unwrap());
    }
    for name in ["every.msu", "random.msp"] {
        let text = fs::read_to_string(stored.join(name).with_extension("text")).unwrap();
        assert_eq!(
            folder.midspan(&format!("emit {name} --stage closures")),
            printed(&text),
            "{name}"
        );
    }
    assert_eq!(
        folder.midspan("run primes.msp"),
        printed(&fs::read_to_string(stored.join("primes.expected")).unwrap())
    );
    assert_eq!(folder.midspan("run effects.msp"), printed("1327"));
    assert_eq!(folder.midspan("run tools.msu main.msu user.lam"), printed("112142"));
}
