//! Puts the Lambda functions of `models.lam` in the place of the heap host functions.

use midspan::Evaluator;
use midspan::lambda::Unit;

use crate::behaviour::Outcome;
use crate::source::parse_unit;
use crate::tree::Tree;

thread_local! {
    static MODELS: Vec<Unit> = {
        let all = Tree::parse(include_str!("models.lam")).expect("the brackets match");
        let units = all.items().iter().map(|unit| parse_unit(&unit.to_string()));
        units.collect::<Result<_, _>>().expect("the models are well formed")
    };
}

/// Runs the models' units, so that later ones can import them.
pub(super) fn install(evaluator: &mut Evaluator) {
    MODELS.with(|models| evaluator.run_lambda(models)).expect("the models only define functions");
}

/// The host functions that have a model.
pub(super) fn names() -> Vec<String> {
    let name = |unit: &Unit| unit.name().strip_prefix("host.").map(String::from);
    MODELS.with(|models| models.iter().filter_map(name).collect())
}

/// `tree` with a call of the model for each call of a function that has one.
pub(super) fn instead(tree: &Tree) -> Tree {
    replace(tree, &names())
}

fn replace(tree: &Tree, names: &[String]) -> Tree {
    let Tree::List(items) = tree else { return tree.clone() };
    let mut items: Vec<_> = items.iter().map(|item| replace(item, names)).collect();
    if let Some(name) = tree.named("host").filter(|name| names.iter().any(|it| it == name)) {
        let model = Tree::List(vec![Tree::atom("import"), Tree::atom(&format!("host.{name}"))]);
        items.splice(..2, [Tree::atom("apply"), model]);
    }
    // The evaluator cannot be called back, so it calls the function where C would.
    match &items[..] {
        [head, _, _, function] if *head == Tree::atom("c.callback") => {
            let call = Tree::parse(&format!("(apply :returns i32 {function} 8i64 16i64) 0i64"))
                .expect("the brackets match");
            Tree::List([&[Tree::atom("seq")], call.items()].concat())
        }
        [head, ..]
            if *head == Tree::atom("c.release") || tree.named("c.call") == Some("bsearch") =>
        {
            Tree::atom("0")
        }
        _ => Tree::List(items),
    }
}

/// An engine's outcome as the reference would show it, whose Rust objects are closures.
pub(super) fn as_modelled(outcome: Outcome) -> Outcome {
    let modelled = |value: String| value.replace("<object>", "<function>");
    match outcome {
        Outcome::Export(value) => Outcome::Export(modelled(value)),
        Outcome::Raise(value) => Outcome::Raise(modelled(value)),
        other => other,
    }
}
