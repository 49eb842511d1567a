//! Variables. An immutable variable maps directly to its words. A mutable variable has a cell for
//! each word.

use midspan_base::{Hint, Id, Kind, Mutability};
use midspan_flambda::{Code, NameId, Program, Simple, VarInfo};
use midspan_lambda::Var;

use crate::{Cell, Depth, Env, Error, Value};

/// What a variable stands for, in the terms of the function that binds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Words of the function at this depth.
    Value(Depth, Value),
    /// The closure of a function, as seen from inside that function's own group. The depth is that
    /// of the group's functions.
    Member(Depth, Code),
}

#[derive(Clone)]
pub(crate) enum Binding {
    Immutable(Meaning),
    Mutable(Depth, Value<Cell>),
}

pub(crate) struct CellInfo {
    owner: Var,
    kind: Kind,
    hint: Hint,
}

impl Env<'_> {
    /// Binds a variable, mutable or not, to words of the current function.
    pub fn bind(&mut self, var: Var, value: Value) -> Result<(), Error> {
        self.bind_meaning(var, Meaning::Value(self.depth(), value))
    }

    /// Makes a variable stand for `meaning`, which for a mutable must be words of this function.
    pub fn bind_meaning(&mut self, var: Var, meaning: Meaning) -> Result<(), Error> {
        let info = &self.unit[var];
        let binding = match meaning {
            _ if info.mutability == Mutability::Immutable => Binding::Immutable(meaning),
            _ if self.bindings[var].is_some() => return Err(Error::Redefined(info.span)),
            Meaning::Value(depth, value) if depth == self.depth() => {
                let mut words = self.words_for(var, &value)?;
                let cells = Value::of_layout(&info.layout, &mut |kind, hint| {
                    self.cells.alloc(CellInfo { owner: var, kind, hint });
                    self.store.declare(words.next().expect("the words were counted"))
                });
                Binding::Mutable(depth, cells)
            }
            _ => return Err(Error::CapturedMutable(info.span)),
        };
        self.bindings[var] = Some(binding);
        Ok(())
    }

    /// Binds a variable to a member of the group whose functions are about to be entered.
    pub fn bind_member(&mut self, var: Var, code: Code) -> Result<(), Error> {
        self.bind_meaning(var, Meaning::Member(Depth::new(self.depth().index() + 1), code))
    }

    /// What the component of `var` at `path` stands for at this moment.
    #[inline]
    pub fn lookup(&self, var: Var, path: &[u32]) -> Result<Meaning, Error> {
        Ok(match (&self.bindings[var], path) {
            (Some(Binding::Immutable(meaning)), []) => meaning.clone(),
            (Some(Binding::Immutable(Meaning::Value(depth, value))), _) => {
                Meaning::Value(*depth, value.project(path)?.clone())
            }
            (Some(Binding::Immutable(Meaning::Member(..))), &[index, ..]) => {
                return Err(Error::NoComponent(index));
            }
            _ => {
                let cells = self.mutable(var)?.project(path)?;
                Meaning::Value(self.depth(), cells.map(&mut |cell| self.get(cell)))
            }
        })
    }

    /// Gives a mutable a new value.
    pub fn assign(&mut self, var: Var, value: &Value) -> Result<(), Error> {
        let cells = self.mutable(var)?.clone();
        let mut words = self.words_for(var, value)?;
        cells.for_each(&mut |cell| self.set(cell, words.next().expect("the words were counted")));
        Ok(())
    }

    /// The cells of some mutables.
    pub fn cells(&self, vars: &[Var]) -> Result<Vec<Cell>, Error> {
        let mut cells = Vec::with_capacity(vars.len());
        for &var in vars {
            self.mutable(var)?.for_each(&mut |cell| cells.push(cell));
        }
        Ok(cells)
    }

    /// The word in a cell.
    pub fn get(&self, cell: Cell) -> Simple {
        self.store.get(cell)
    }

    /// Changes the word in a cell.
    pub fn set(&mut self, cell: Cell, word: Simple) {
        self.store.set(cell, word);
    }

    /// The declaration of a parameter that receives a cell.
    pub fn describe(&mut self, cell: Cell, program: &mut Program) -> VarInfo {
        let CellInfo { owner, kind, hint } = self.cells[cell];
        VarInfo { kind, hint, name: self.user_name(owner, program) }
    }

    /// The name of a variable if it is the user's own, interned once.
    pub fn user_name(&mut self, var: Var, program: &mut Program) -> Option<NameId> {
        let name = self.unit[var].name.as_ref()?;
        Some(*self.names[var].get_or_insert_with(|| program.name(name)))
    }

    fn mutable(&self, var: Var) -> Result<&Value<Cell>, Error> {
        match &self.bindings[var] {
            Some(Binding::Mutable(depth, cells)) if *depth == self.depth() => Ok(cells),
            Some(Binding::Mutable(..)) => Err(Error::CapturedMutable(self.unit[var].span)),
            Some(Binding::Immutable(_)) => Err(Error::NotMutable(self.unit[var].span)),
            None => Err(Error::UnboundVariable(self.unit[var].span)),
        }
    }

    /// The words of `value`, if there are as many as `var` holds.
    fn words_for(
        &self,
        var: Var,
        value: &Value,
    ) -> Result<impl Iterator<Item = Simple> + use<>, Error> {
        let (info, words, mut expected) = (&self.unit[var], value.words(), 0);
        info.layout.for_each_word(&mut |_, _| expected += 1);
        if words.len() == expected {
            Ok(words.into_iter())
        } else {
            Err(Error::WrongLayout(info.span))
        }
    }
}
