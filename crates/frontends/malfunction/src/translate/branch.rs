//! `if` and `switch`.

use midspan::lambda::{Case, IntType, Pattern, Tag};

use super::data::tag;
use super::operand::{LAST_TAG, Operand, Rep};
use super::{Form, Translator};
use crate::error::{Problem, Result};
use crate::numeral;
use crate::sexp::Sexp;

/// The representation in which branches meet. A number stays unboxed if every branch gives a number
/// of the same type.
fn common<'o>(wanted: Option<Rep>, branches: impl IntoIterator<Item = &'o Operand>) -> Rep {
    let meet = |left, right| if left == right { left } else { Rep::Value };
    wanted.or_else(|| branches.into_iter().map(Operand::rep).reduce(meet)).unwrap_or(Rep::Value)
}

impl<'a> Translator<'a> {
    pub(super) fn if_else(&mut self, form: &Form<'a>, wanted: Option<Rep>) -> Result<Operand> {
        let (b, [condition, then, otherwise]) = (&form.b, form.operands()?);
        let condition = self.value(condition)?;
        let branches = [self.operand(then, wanted)?, self.operand(otherwise, wanted)?];
        let rep = common(wanted, &branches);
        let [then, otherwise] = branches.map(|branch| branch.coerce(b, rep));
        Ok(Operand::Computed(b.if_else(condition, then, otherwise), rep))
    }

    pub(super) fn switch(&mut self, form: &Form<'a>, wanted: Option<Rep>) -> Result<Operand> {
        let (scrutinee, cases) =
            form.rest.split_first().ok_or_else(|| form.sexp.expected("a value and cases"))?;
        let scrutinee = self.value(scrutinee)?;
        let mut arms = Vec::new();
        for case in cases {
            let Some([selectors @ .., body]) = case.list().filter(|items| items.len() > 1) else {
                return Err(case.expected("a case: `(SELECTOR... EXP)`"));
            };
            let patterns = selectors.iter().filter_map(|selector| pattern(selector).transpose());
            let patterns = patterns.collect::<Result<Vec<_>>>()?;
            let operand = self.operand(body, wanted)?;
            if !patterns.is_empty() {
                arms.push((patterns, operand, form.b.at(body.span)));
            }
        }
        let rep = common(wanted, arms.iter().map(|(_, body, _)| body));
        let cases =
            arms.into_iter().map(|(patterns, body, b)| Case::new(patterns, body.coerce(&b, rep)));
        let default = form.b.invalid("no case of this switch matches");
        Ok(Operand::Computed(form.b.switch(scrutinee, cases, Some(default)), rep))
    }
}

/// What `selector` matches, which for a backward range is nothing.
fn pattern(selector: &Sexp) -> Result<Option<Pattern>> {
    Ok(match (selector.form(), selector.list()) {
        (Some(("tag", [any])), _) if any.atom() == Some("_") => {
            Some(Pattern::Tags(Tag(0)..=LAST_TAG))
        }
        (Some(("tag", _)), _) => Some(Pattern::tag(tag(selector)?)),
        (_, Some([low, high])) => {
            Some(bound(low)?..=bound(high)?).filter(|range| !range.is_empty()).map(Pattern::Ints)
        }
        _ if selector.atom() == Some("_") => Some(Pattern::ANY_INT),
        _ => Some(Pattern::int(bound(selector)?)),
    })
}

fn bound(sexp: &Sexp) -> Result<i64> {
    let expected = || sexp.expected("a selector: an int, `(MIN MAX)`, `_`, `(tag N)` or `(tag _)`");
    let atom = sexp.atom().ok_or_else(expected)?;
    numeral::integer(atom, IntType::Int).map_err(|error| Problem::from(error).at(sexp.span))
}
