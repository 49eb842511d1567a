//! The examples of `docs/optimiser.md`: each "before" must become the "after" that follows it.

use midspan::{Compiler, Options, Sources, Stage};

const PAGE: &str = include_str!("../../docs/optimiser.md");

/// The unit that the page leaves out of most examples.
const EXPORT_F: &str = "unit main = @main
function @main () -> value {
k0:
  return $f
}
static $f = closure @f
";

/// The whole program that `example` stands for.
fn program(example: &str, is_lowered: bool) -> String {
    let (header, group) =
        if is_lowered { ("flambda 1 lowered", "") } else { ("", "group &f = @f") };
    if example.contains("\nunit ") {
        format!("{header}\n{example}")
    } else {
        format!("{header}\n{EXPORT_F}{group}\n{example}")
    }
}

/// `program` as it prints at `stage`. The printer renumbers labels and temporaries, so the page is
/// free to give them names.
fn printed(program: &str, stage: Stage) -> String {
    let mut sources = Sources::new();
    let file = sources.add("example.fl", program);
    let mut compiler = Compiler::new(Options::new().verify(true));
    let text = compiler.add_flambda(&sources, file).and_then(|()| compiler.emit(stage));
    text.unwrap_or_else(|error| panic!("{}", error.render(&sources)))
}

#[test]
fn each_example_is_what_the_optimiser_does() {
    let page = PAGE.replace('\r', "");
    let blocks = page.split("```").skip(1).step_by(2).filter(|block| block.starts_with("\n; "));
    let examples: Vec<_> = blocks.collect();
    assert!(!examples.is_empty());
    let mut wrong = String::new();
    for pair in examples.chunks(2) {
        let &[before, after] = pair else { panic!("this example has no \"after\":{}", pair[0]) };
        assert!(before.starts_with("\n; Before") && after.starts_with("\n; After"), "{before}");
        let is_lowered = after.starts_with("\n; After closure lowering");
        let stage = if is_lowered { Stage::Closures } else { Stage::Simplified };
        let found = printed(&program(before, false), stage);
        let shown = printed(&program(after, is_lowered), Stage::Flambda);
        if found != shown {
            wrong += &format!("{before}\nbecomes\n\n{found}\nbut the page shows\n\n{shown}");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
