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
