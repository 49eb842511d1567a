//! Compiles nested patterns to a decision tree in Lambda (Maranget, "Compiling Pattern Matching to
//! Good Decision Trees", 2008).
//!
//! No part of a value is tested twice. Equal subtrees are shared, and the code of each guard and
//! each arm's body appears once. The tree also reveals values that no arm matches, and arms that
//! can never be reached.

#![forbid(unsafe_code)]

mod emit;
mod example;
mod pattern;
mod tree;

use midspan_base::Diagnostic;
use midspan_lambda::{Builder, Expr};

pub use pattern::{Arm, Pattern, Variants};

/// A compiled match, with the results of checking it for missing and unreachable arms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Match {
    /// The code.
    pub expr: Expr,
    /// An example of a value that may match no arm, such as `Cons(_, Nil)`. It is `None` if the
    /// match is exhaustive.
    pub missing: Option<String>,
    /// The indices of the arms that no value reaches.
    pub unreachable: Vec<usize>,
}

/// Builds code that matches `scrutinee` against the arms in order. If no arm matches, the code
/// evaluates `otherwise`.
///
/// Wherever a pattern is a variant or a tuple, the value must be of that type. The code does not
/// check this: once it has ruled out all variants but one, it assumes the last. A language without
/// types should test the value's shape first, with `Builder::switch`. Int and string patterns may
/// be matched against any value.
///
/// ```
/// use midspan::lambda::{Builder, Layout};
/// use midspan::patterns::{Arm, Pattern, Variants, compile};
///
/// let (b, list) = (Builder::new(), Variants::new([("Nil", 0), ("Cons", 2)]));
/// let head = b.var("head", Layout::VALUE);
/// let single = list.pattern(1, [Pattern::var(head), list.pattern(0, [])]);
/// let arms = [Arm::new(list.pattern(0, []), b.int(0)), Arm::new(single, b.get(head))];
/// let matched = compile(&b, list.construct(&b, 0, []), arms, b.invalid("no arm"))?;
/// assert_eq!(matched.missing.as_deref(), Some("Cons(_, Cons(_, _))"));
/// b.finish("example", matched.expr)?;
/// # Ok::<(), midspan::Diagnostic>(())
/// ```
///
/// # Errors
/// Patterns for one part of the value are of different types; a variant has the wrong number of
/// fields; the sides of an or-pattern bind different variables; or the tree would take more than a
/// million steps, and a thousand for each arm, to build. The error has the builder's span.
pub fn compile(
    b: &Builder,
    scrutinee: Expr,
    arms: impl IntoIterator<Item = Arm>,
    otherwise: Expr,
) -> Result<Match, Diagnostic> {
    let arms: Vec<_> = arms.into_iter().collect();
    let refuse = |why| Diagnostic::new(why, b.span());
    let variables = arms
        .iter()
        .map(|arm| arm.pattern.variables())
        .collect::<Result<Vec<_>, _>>()
        .map_err(refuse)?;
    let tree = tree::Tree::new(&arms).map_err(refuse)?;
    let (expr, unreachable) = emit::lambda(b, &tree, (&arms, &variables), scrutinee, otherwise);
    Ok(Match { expr, missing: example::missing(&tree), unreachable })
}
