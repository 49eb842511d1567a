//! Making a value of each type.

use midspan::lambda::{Boxed, Mutability};

use super::functions::Guard;
use super::paths::{block_prim, mutability_suffix};
use super::scope::{Goal, HEAP, Scope};
use super::types::{FLOAT, INT, MIN_ARRAY, MIN_BUFFER, STRING, Ty};
use super::{Generator, spaced};

const STRINGS: &[&str] =
    &["", "a", "b", "ab", "abcdefg", "abcdefgh", "abcdefghi", r#"\0\xff\n\"é"#];

impl Generator<'_> {
    /// An expression whose outermost form makes the value.
    pub(super) fn construct(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        if goal.size < 3
            && self.choices.one_in(3)
            && let Some(constant) = self.constant(goal.ty)
        {
            return constant;
        }
        let inner = goal.split(1).not_tail();
        match goal.ty {
            Ty::Number(ty) => self.number(scope, *ty, goal.size),
            Ty::Boxed(Boxed::F64) if self.choices.one_in(12) => {
                format!("(host half {})", self.operand(scope, &FLOAT, inner.size))
            }
            Ty::Boxed(boxed) => {
                self.allocate(scope, &format!("box.{boxed}"), &[Ty::number(boxed.kind())], goal)
            }
            Ty::Any => self.anything(scope, inner),
            Ty::Bytes(Mutability::Immutable) if goal.size > 0 => {
                format!("(host reverse {})", self.operand(scope, &STRING, inner.size))
            }
            Ty::Bytes(Mutability::Immutable) => self.string(),
            Ty::Bytes(Mutability::Mutable) => {
                format!("(bytes.new {})", self.at_least(scope, MIN_BUFFER, inner.size))
            }
            Ty::Block(tag, how, fields) => {
                self.allocate(scope, &block_prim(*how, *tag), fields, goal)
            }
            Ty::Array(how, element) => self.array(scope, *how, element, goal),
            Ty::Variant(..) | Ty::List(_) => match self.case_of(goal.ty) {
                Ok(block) => self.construct(scope, Goal { ty: &block, ..goal }),
                Err(int) => int.to_string(),
            },
            Ty::Function(arrow) => {
                let local = scope.allows_local(goal) && !self.choices.one_in(4);
                self.function(scope, arrow, local, Guard::None, goal.size)
            }
            // Forcing any other value gives that value.
            Ty::Lazy(ty) if **ty == INT && self.choices.one_in(5) => self.operand(scope, ty, 0),
            Ty::Lazy(ty) => self.lazy(scope, ty, inner.size),
            Ty::Product(all) => {
                let each = goal.split(all.len()).not_tail();
                let all = all.iter().map(|ty| self.expr(scope, Goal { ty, ..each }));
                format!("(product {})", spaced(all))
            }
            Ty::Ballast => self.labelled("ballast"),
            Ty::Held(holder, ty) => {
                format!("(host {} {})", holder.host(), self.operand(scope, ty, inner.size))
            }
        }
    }

    /// What shrinking leaves in the place of an expression.
    pub(super) fn simplest(&mut self, ty: &Ty) -> String {
        let mut form = |head: &str, parts: &[Ty]| {
            format!("({head} {})", spaced(parts.iter().map(|ty| self.simplest(ty))))
        };
        match ty {
            &INT | Ty::Any | Ty::List(_) | Ty::Variant(1.., _) => "0".into(),
            &FLOAT => "0.0".into(),
            Ty::Number(ty) => format!("0{ty}"),
            Ty::Boxed(boxed) => form(&format!("box.{boxed}"), &[Ty::number(boxed.kind())]),
            Ty::Block(tag, how, fields) => form(&block_prim(*how, *tag), fields),
            Ty::Product(components) => form("product", components),
            Ty::Variant(_, blocks) => self.simplest(&blocks[0]),
            Ty::Lazy(value) => format!("(lazy {})", self.simplest(value)),
            Ty::Function(arrow) => {
                let (param, result) = (self.layout(&arrow.param), self.layout(&arrow.result));
                format!("(fn :returns {result} ((x {param})) {})", self.simplest(&arrow.result))
            }
            Ty::Bytes(_) | Ty::Array(..) | Ty::Ballast | Ty::Held(..) => {
                self.construct(&Scope::default(), Goal::heap(ty, 0))
            }
        }
    }

    pub(super) fn string(&mut self) -> String {
        format!("\"{}\"", self.choices.pick(STRINGS))
    }

    /// One of the blocks of a variant or a list, or else one of its ints.
    fn case_of(&mut self, ty: &Ty) -> Result<Ty, u32> {
        let (ints, blocks) = ty.cases().expect("it is a variant or a list");
        match ints > 0 && (blocks.is_empty() || self.choices.below(5) < 2) {
            true => Err(self.choices.below(ints)),
            false => Ok(self.choices.pick(&blocks)),
        }
    }

    fn constant(&mut self, ty: &Ty) -> Option<String> {
        use Mutability::Immutable;
        Some(match ty {
            Ty::Number(ty) => self.literal(*ty),
            Ty::Bytes(Immutable) => self.string(),
            Ty::Boxed(boxed) => {
                format!("(const box.{boxed} {})", self.constant(&Ty::number(boxed.kind()))?)
            }
            Ty::Block(tag, Immutable, fields) => {
                let fields: Option<Vec<_>> = fields.iter().map(|ty| self.constant(ty)).collect();
                format!("(const block.{tag} {})", spaced(fields?))
            }
            Ty::Array(Immutable, of) => {
                let all: Option<Vec<_>> = (0..=MIN_ARRAY).map(|_| self.constant(of)).collect();
                format!(
                    "(const {} {})",
                    if **of == FLOAT { "floats" } else { "block.0" },
                    spaced(all?)
                )
            }
            Ty::Variant(..) | Ty::List(_) => match self.case_of(ty) {
                Ok(block) => self.constant(&block)?,
                Err(int) => int.to_string(),
            },
            _ => return None,
        })
    }

    /// A primitive that may be local. Only an immutable local object points into a region.
    fn allocate(&mut self, scope: &Scope, prim: &str, operands: &[Ty], goal: Goal<'_>) -> String {
        let local = scope.allows_local(goal) && !self.choices.one_in(4);
        let level = if local && !goal.ty.is_mutable() { goal.level } else { HEAP };
        let size = goal.split(operands.len()).size;
        let operands = operands.iter().map(|ty| self.expr(scope, Goal::within(ty, level, size)));
        format!("({prim} {} {})", if local { ":local" } else { "" }, spaced(operands))
    }

    fn at_least(&mut self, scope: &Scope, least: u32, size: u32) -> String {
        match size {
            0 => (least + self.choices.below(8)).to_string(),
            _ => format!("(int.add {least} (int.and {} 7))", self.operand(scope, &INT, size)),
        }
    }

    fn array(&mut self, scope: &Scope, how: Mutability, of: &Ty, goal: Goal<'_>) -> String {
        if how == Mutability::Immutable || self.choices.one_in(2) {
            let suffix = mutability_suffix(how);
            let prim = if *of == FLOAT { format!("floats{suffix}") } else { block_prim(how, 0) };
            let length = MIN_ARRAY + self.choices.below(2);
            return self.allocate(scope, &prim, &vec![of.clone(); length as usize], goal);
        }
        let size = goal.split(2).size;
        let (length, element) =
            (self.at_least(scope, MIN_ARRAY, size), self.operand(scope, of, size));
        let may_be_boxed_float = matches!(of, Ty::Boxed(Boxed::F64) | Ty::Any);
        match (*of == FLOAT, self.choices.one_in(2) && !may_be_boxed_float) {
            (true, true) => format!("(array.new.either {length} (box.f64 {element}))"),
            (true, false) => format!("(array.new.f64 {length} {element})"),
            (false, true) => format!("(array.new.either {length} {element})"),
            (false, false) => format!("(array.new.value {length} {element})"),
        }
    }

    fn anything(&mut self, scope: &Scope, goal: Goal<'_>) -> String {
        const EMPTY: &[&str] = &[
            "(block.2)",
            "(const block.0)",
            "(floats)",
            "(const floats)",
            "(bytes.new 0)",
            "(array.new.f64 0 1.0)",
            "(array.new.either 0 (box.f64 1.0))",
        ];
        if self.choices.one_in(8) {
            return self.choices.pick(EMPTY).into();
        }
        let ty = Some(self.value_type(&Scope::default(), 1)).filter(Ty::shows_shape).unwrap_or(INT);
        self.expr(scope, Goal { ty: &ty, ..goal })
    }

    pub(super) fn opaque(&mut self, scope: &Scope, goal: Goal<'_>) -> Option<String> {
        let kind = goal.ty.kind()?;
        Some(format!("(opaque.{kind} {})", self.expr(scope, goal.split(1).not_tail())))
    }
}
