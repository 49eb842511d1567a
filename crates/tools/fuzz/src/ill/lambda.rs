//! Mutations of Lambda, as edits of the text that its printer writes.
//!
//! The mutations understand little more than parentheses, so the checker decides whether each
//! mutant is kept.

use std::ops::Range;

use fastrand::Rng;
use midspan_base::text::write_literal;
use midspan_base::{Literal, Prim};

use super::choices;

/// Misdeeds with any value, which is called `%it`.
const MISDEEDS: &[&str] = &[
    // Calls with too few, too many and the wrong arguments.
    "(apply %it 0)",
    "(apply %it %it 1 %it 2 %it)",
    "(apply %it 1.5 2i64)",
    "(apply %it (product))",
    "(box.f64 (apply :returns f64 %it %it))",
    "(project 1 (apply :returns (product i64 value) %it 8i64))",
    "(apply (fn ((a i64) b) (block.0 (box.i64 a) b)) %it 8i64)",
    "(apply (opaque.value (fn (a b) (block.0 a b))) 8i64 %it)",
    "(apply (apply (opaque.value (fn ((a f64) b c) (block.0 b c))) 1.5 %it) 8i64)",
    "(apply (opaque.value (fn :returns i64 (a) 8i64)) %it %it)",
    "(apply (lazy %it) %it)",
    "(force %it)",
    "(lazy %it)",
    "(fn (a) %it)",
    "(raise %it)",
    // Local objects that outlive their regions.
    "(region (block.0 :local %it %it))",
    "(field.0 (region (block.0 :local %it)))",
    "(let ((b (region (block.0 :local %it %it)))) (region (floats :local 1.5 1.5)) (field.1 b))",
    "(let ((b (region (block.0 :local (block.0 %it))))) (block.0 %it) (field.0 (field.0 b)))",
    "(apply (region (fn :local (a) (block.0 a %it))) 1)",
    "(region (raise (block.0 :local %it)))",
    "(region (let ((b (block.0 :local %it))) (lazy (field.0 b))))",
    "(region (set_field.0 %it (box.f64 :local 1.5)))",
    "(region (let ((b (block.0 :local %it))) (apply :close-region (fn (a) (field.0 a)) b)))",
    "(region (apply :local (fn (a) (block.0 :local a)) %it))",
    // Writes to what must not change.
    "(set_field.0 %it (block.0 %it))",
    "(let ((c (const block.0 1 2))) (set_field.1 c (block.0 %it)) (block.0 1) (field.1 c))",
    "(let ((c (const block.0 1 2))) (array.set.either c 0 (box.f64 1.5)) (block.0 c))",
    "(let ((c \"constant\")) (bytes.set.i64 c 0 -1i64) c)",
    "(let ((c (const floats 1.0))) (array.set.either c 0 %it) c)",
    "(array.set.f64 %it 0 1.5)",
    "(bytes.set.u8 %it 0 8)",
    "(bytes.set.i64 %it 1 8i64)",
    // Knots that are pulled too soon.
    "(letrec ((b (block.0 (field.1 b) %it))) (field.0 b))",
    "(letrec ((b (block.0 (force t) %it)) (t (lazy (field.1 b)))) b)",
    "(letrec ((t (lazy (block.0 %it (force t))))) (force t))",
    "(letrec ((t (lazy t))) (apply t %it))",
    "(letrec ((t (lazy u)) (u (lazy t))) (force t) (force u))",
    // False promises.
    "(let ((n int %it)) (block.0 1) (block.0 n))",
    "(let ((x boxed.f64 %it)) (box.f64 (f64.neg (unbox.f64 x))))",
    "(let ((:mut x boxed.i64 %it)) (for i 0 to 2 (set x (block.0 x))) x)",
    "(switch %it (case 0 1) (case tag.1 2) (case \"a\" 3))",
    "(let ((i (opaque.value 0))) (if (int.ult i (array.length %it)) (array.get.value %it i) 0))",
    "(if %it (invalid misdeed) 0)",
    // Work without end, and objects without room.
    "(while 1 (block.0 %it))",
    "(letrec ((f (fn (a) (block.0 (apply f a))))) (apply f %it))",
    "(letrec ((f (fn (a) (apply f (block.0 a a a a a a a a))))) (apply f %it))",
    "(letrec ((f (fn (a) (force (lazy (try (apply f a) (with e e))))))) (apply f %it))",
    "(let ((f (fn (g) (apply g g %it)))) (apply f f))",
    "(array.new.either 100000 %it)",
    "(array.new.value %it %it)",
    "(bytes.new %it)",
];

/// The heads of the expressions that are not primitives.
const FORMS: &str = "const let letrec set seq fn apply host if switch catch exit try raise \
                     while for lazy force product project region exclave";

/// The heads, besides those of primitives, after which any word is likely an expression.
const OPERATORS: &str = "apply if seq raise force product switch";

/// An atom, or a list with its brackets.
struct Node {
    range: Range<usize>,
    parent: Option<usize>,
    children: Vec<usize>,
}

/// The nodes of a printed unit, in the order in which they start.
struct Tree<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

/// Makes one random change to `text`, which the printer wrote. Returns `None` if the chosen change
/// applies nowhere.
pub(super) fn mutate(rng: &mut Rng, text: &str) -> Option<String> {
    let tree = Tree::new(text);
    let (node, new) = match rng.u8(..12) {
        0 | 1 => tree.exchange(rng, |node| tree.is_operand(node)),
        2 => tree.exchange(rng, |node| tree.is_expression(node)),
        3 | 4 => tree.primitive(rng),
        5 => tree.number(rng),
        6 => tree.hint(rng),
        7 => tree.option(rng),
        8 => tree.repeat(rng),
        _ => tree.misdeed(rng),
    }?;
    Some(tree.replace(node, &new))
}

/// `text`, which the printer wrote, without the primitives that show what an engine may choose:
/// which immutable objects are shared, and the bits of a NaN.
pub(super) fn determined(text: &str) -> String {
    let mut text = text.replace("(f64.to_bits", "(f64.to.i64");
    loop {
        let tree = Tree::new(&text);
        let Some(node) = (0..tree.nodes.len()).find(|&node| tree.head(node) == "same") else {
            return text;
        };
        let operands = &tree.text(node)["(same".len()..];
        text = tree.replace(node, &format!("(is.int (block.0{operands})"));
    }
}

impl<'a> Tree<'a> {
    fn new(text: &'a str) -> Self {
        let mut nodes: Vec<Node> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            let end = at + token_length(&text.as_bytes()[at..]);
            if byte == b')' {
                nodes[open.pop().expect("the printer balances its brackets")].range.end = end;
            } else if !byte.is_ascii_whitespace() {
                let (id, parent) = (nodes.len(), open.last().copied());
                nodes.push(Node { range: at..end, parent, children: Vec::new() });
                parent.inspect(|&parent| nodes[parent].children.push(id));
                open.extend((byte == b'(').then_some(id));
            }
            at = end;
        }
        Self { text, nodes }
    }

    fn text(&self, node: usize) -> &'a str {
        &self.text[self.nodes[node].range.clone()]
    }

    fn head(&self, node: usize) -> &'a str {
        self.nodes[node].children.first().map_or("", |&head| self.text(head))
    }

    fn replace(&self, node: usize, new: &str) -> String {
        let mut text = self.text.to_owned();
        text.replace_range(self.nodes[node].range.clone(), new);
        text
    }

    fn is_one_of(&self, node: usize, heads: &str) -> bool {
        let head = self.head(node);
        heads.split(' ').any(|it| it == head) || Prim::from_name(head).is_some()
    }

    fn is_operand(&self, node: usize) -> bool {
        !self.text(node).starts_with(['(', ':'])
            && self.nodes[node]
                .parent
                .is_some_and(|it| it + 1 != node && self.is_one_of(it, OPERATORS))
    }

    fn is_expression(&self, node: usize) -> bool {
        self.is_operand(node) || self.is_one_of(node, FORMS)
    }

    fn pick(&self, rng: &mut Rng, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let nodes: Vec<_> = (0..self.nodes.len()).filter(|&node| fits(node)).collect();
        rng.choice(nodes)
    }

    /// Copies a node over one close by, where its variables are likely in scope.
    fn exchange(&self, rng: &mut Rng, fits: impl Fn(usize) -> bool) -> Option<(usize, String)> {
        let node = self.pick(rng, &fits)?;
        let other = self.pick(rng, |other| other.abs_diff(node) < 60 && fits(other))?;
        Some((node, self.text(other).to_owned()))
    }

    fn primitive(&self, rng: &mut Rng) -> Option<(usize, String)> {
        let node = self.pick(rng, |node| Prim::from_name(self.head(node)).is_some())?;
        let prim = choices::neighbour(rng, Prim::from_name(self.head(node))?)?;
        Some((node + 1, prim.to_string()))
    }

    /// Changes a literal, a pattern or the index of a projection.
    fn number(&self, rng: &mut Rng) -> Option<(usize, String)> {
        let is_number = |text: &str| {
            text.trim_start_matches("tag.").starts_with(|c: char| c.is_ascii_digit() || c == '-')
        };
        let node = self.pick(rng, |node| is_number(self.text(node)))?;
        let like = match self.text(node) {
            old if old.starts_with("tag.") => {
                return Some((node, format!("tag.{}", choices::index(rng) as u16)));
            }
            old if old.ends_with("i32") => Literal::I32(0),
            old if old.ends_with("i64") => Literal::I64(0),
            old if old.parse::<i64>().is_ok() || old.contains("..") => Literal::Int(0),
            _ => Literal::F64(0),
        };
        let mut new = String::new();
        write_literal(&mut new, choices::number(rng, like)).ok()?;
        Some((node, new))
    }

    /// Changes the hint of a layout, or gives one to a variable of a `let`.
    fn hint(&self, rng: &mut Rng) -> Option<(usize, String)> {
        const HINTS: [&str; 6] =
            ["value", "int", "boxed.i32", "boxed.i64", "boxed.size", "boxed.f64"];
        let outer = |node: usize| self.nodes[node].parent;
        let is_bound = |node: usize| {
            outer(node).is_some_and(|it| self.nodes[it].children[..] == [node, node + 1])
                && (outer(node).and_then(outer).and_then(outer))
                    .is_some_and(|it| self.head(it) == "let")
        };
        let node = self.pick(rng, |node| HINTS.contains(&self.text(node)) || is_bound(node))?;
        let kept = if is_bound(node) { self.text(node) } else { "" };
        Some((node, format!("{kept} {}", rng.choice(HINTS)?)))
    }

    fn option(&self, rng: &mut Rng) -> Option<(usize, String)> {
        let can_be_local = |node| {
            ["fn", "apply"].contains(&self.head(node))
                || Prim::from_name(self.head(node)).is_some_and(Prim::can_be_local)
        };
        let node = self.pick(rng, can_be_local)?;
        let option = rng.choice([":local", ":local", ":close-region", ":inline always"])?;
        Some((node + 1, format!("{} {option}", self.head(node))))
    }

    /// Drops or doubles an argument, a field, a statement, an option or a case.
    fn repeat(&self, rng: &mut Rng) -> Option<(usize, String)> {
        let fits = |node: usize| {
            self.nodes[node].parent.is_some_and(|it| {
                let head = self.head(it);
                it + 1 != node
                    && (["apply", "seq", "switch", "const"].contains(&head)
                        || head.starts_with("block."))
            })
        };
        let node = self.pick(rng, fits)?;
        Some((node, format!("{} ", self.text(node)).repeat(2 * rng.usize(..2))))
    }

    /// Misuses the value of an expression, and goes on with either that or what came of it.
    fn misdeed(&self, rng: &mut Rng) -> Option<(usize, String)> {
        let node = self.pick(rng, |node| self.is_expression(node))?;
        let (misdeed, result) = (rng.choice(MISDEEDS)?, rng.choice(["", " %it"])?);
        Some((node, format!("(let ((%it {})) {misdeed}{result})", self.text(node))))
    }
}

/// The length of the bracket, blank, word or string that `text` starts with.
fn token_length(text: &[u8]) -> usize {
    let (mut quoted, mut escaped) = (false, false);
    let is_end = |&byte: &u8| {
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && byte == b'\\' && !escaped;
        !quoted && (byte.is_ascii_whitespace() || b"()".contains(&byte))
    };
    text.iter().position(is_end).unwrap_or(text.len()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Ir, Source};

    #[test]
    fn the_checker_accepts_every_misdeed() {
        for misdeed in MISDEEDS {
            let text = format!("(unit main (let ((%it 0)) {misdeed}))");
            Source::new(Ir::Lambda, text).unit().unwrap();
        }
    }

    #[test]
    fn what_an_engine_may_choose_is_taken_out() {
        assert_eq!(
            determined(r#"(unit m (same (same a "\")(") (f64.to_bits x)))"#),
            r#"(unit m (is.int (block.0 (is.int (block.0 a "\")(")) (f64.to.i64 x))))"#
        );
    }
}
