//! `.nix` files.

use crate::{Folder, printed};

#[test]
fn each_ending_has_its_status() {
    let folder = Folder::with(&[
        ("good.nix", "{ b = import ./two.nix; a = [ 1.5 ]; }"),
        ("two.nix", "1 + 1"),
        ("free.nix", "x"),
        ("throws.nix", r#"[ 1 (throw "no") ]"#),
        ("endless.nix", "let f = x: f x; in f 0"),
    ]);
    assert_eq!(folder.midspan("run good.nix"), printed("{ a = [ 1.5 ]; b = 2; }\n"));
    assert_eq!(folder.midspan("check throws.nix"), printed(""));
    for (line, status, message) in [
        ("check free.nix", 1, "error: undefined variable 'x'"),
        ("run absent.nix", 1, "error: cannot read "),
        ("run throws.nix", 2, "error: no\n"),
        ("run endless.nix --fuel 100000", 3, "error: the fuel limit"),
        ("emit good.nix --stage lambda", 2, "error: a Nix file is compiled as it runs"),
        ("run good.nix two.nix", 2, "error: a Nix file is compiled as it runs"),
        ("run good.nix --engine eval", 2, "error: a Nix file is compiled as it runs"),
        ("run good.nix --trace", 2, "error: a Nix file would ignore"),
    ] {
        let (found, output, error) = folder.midspan(line);
        assert_eq!((found, &*output), (status, ""), "{line}");
        assert!(error.starts_with(message), "{line}: {error}");
    }
}
