//! The engine of `Lexing`, which runs the automaton that `ocamllex` has made until it has the
//! longest match.
//!
//! It gives the number of the rule that matched. If it runs out of buffered input it gives the
//! complement of its state, and the program calls it with that once it has refilled the buffer.

use midspan::host::{Block, Context, Effects, Fault, Handle, Value};
use smallvec::SmallVec;

use super::generated::{Shorts, at, int, string};
use super::table::{Error, Result, Table};

/// The symbol that follows the last character.
const END: i64 = 256;

/// The fields of `Lexing.lexbuf`.
mod buffer {
    pub(super) const TEXT: usize = 1;
    pub(super) const LENGTH: usize = 2;
    pub(super) const START: usize = 4;
    /// This and the next three are a [`super::Progress`].
    pub(super) const POSITION: usize = 5;
    pub(super) const MARKS: usize = 9;
}

pub(super) fn define(table: &mut Table) {
    table.heap("caml_lex_engine", Effects::Writes, engine::<false>);
    table.heap("caml_new_lex_engine", Effects::Writes, engine::<true>);
}

/// A function of a state and a symbol, with its rows laid over each other. `Lexing.lex_tables` has
/// one for the next state, and then one for the moves of marks.
struct Packed<'a> {
    /// Where a state's row starts. For a state with no way on, it is the complement of the rule.
    rows: Shorts<'a>,
    /// What holds if the input so far is accepted in a state.
    accepted: Shorts<'a>,
    defaults: Shorts<'a>,
    entries: Shorts<'a>,
    /// The state that each entry belongs to.
    owners: Shorts<'a>,
}

impl<'a> Packed<'a> {
    const FIELDS: usize = 5;

    #[inline(always)]
    fn of(tables: Block<'a>, first: usize) -> Result<Self> {
        let table = |index| Shorts::of(tables, first + index);
        Ok(Self {
            rows: table(0)?,
            accepted: table(1)?,
            defaults: table(2)?,
            entries: table(3)?,
            owners: table(4)?,
        })
    }

    #[inline(always)]
    fn get(&self, state: i64, symbol: i64) -> Result<i64> {
        let place = self.rows.get(state)? + symbol;
        if self.owners.get(place)? == state {
            self.entries.get(place)
        } else {
            self.defaults.get(state)
        }
    }
}

/// The positions that `as` binds, and the programs that move them.
struct Marks<'a> {
    moves: Packed<'a>,
    programs: &'a [u8],
    before: &'a [Value<'a>],
    /// The positions now, once a program has moved any.
    moved: Option<SmallVec<[i64; 16]>>,
}

impl Marks<'_> {
    /// Ends a program, or stands for the position given to it.
    const NONE: u8 = 0xff;

    /// A program is a list of pairs: the mark to set, and the mark to take the position from.
    #[inline(always)]
    fn run(&mut self, start: i64, given: i64) -> Result<()> {
        match self.programs.get(start as usize..) {
            None | Some([Self::NONE, ..]) => Ok(()),
            Some(program) => self.move_marks(program.as_chunks().0, given),
        }
    }

    #[inline(never)]
    fn move_marks(&mut self, program: &[[u8; 2]], given: i64) -> Result<()> {
        let positions = match &mut self.moved {
            Some(positions) => positions,
            none => none.insert(self.before.iter().copied().map(int).collect::<Result<_>>()?),
        };
        for &[target, source] in program.iter().take_while(|pair| pair[0] != Self::NONE) {
            let position = if source == Self::NONE { given } else { at(positions, source.into())? };
            let mark = positions.get_mut(usize::from(target));
            *mark.ok_or_else(|| Fault::new("the lexer has too few marks"))? = position;
        }
        Ok(())
    }
}

struct Progress {
    position: i64,
    /// Where the longest match so far ends, and its rule, which is negative if there is none.
    matched: (i64, i64),
    /// The program has found that no more input will come.
    is_exhausted: bool,
}

impl Progress {
    /// What the engine gives, unless nothing matches.
    #[inline(always)]
    fn scan(
        &mut self,
        automaton: &Packed<'_>,
        mut marks: Option<&mut Marks<'_>>,
        mut state: i64,
        text: &[u8],
    ) -> Result<Option<i64>> {
        while automaton.rows.get(state)? >= 0 {
            if let rule @ 0.. = automaton.accepted.get(state)? {
                self.matched = (self.position, rule);
                if let Some(marks) = &mut marks {
                    marks.run(marks.moves.accepted.get(state)?, -1)?;
                }
            }
            let symbol = match text.get(self.position as usize) {
                Some(&byte) => byte.into(),
                None if self.is_exhausted => END,
                None => return Ok(Some(!state)),
            };
            let next = automaton.get(state, symbol)?;
            if next < 0 {
                self.position = self.matched.0;
                return Ok(Some(self.matched.1).filter(|&rule| rule >= 0));
            }
            match symbol {
                END => self.is_exhausted = false,
                _ => self.position += 1,
            }
            if let Some(marks) = &mut marks
                && let program @ 1.. = marks.moves.get(state, symbol)?
            {
                marks.run(program, self.position)?;
            }
            state = next;
        }
        if let Some(marks) = marks {
            marks.run(marks.moves.rows.get(state)?, -1)?;
        }
        Ok(Some(!automaton.rows.get(state)?))
    }
}

fn engine<'c, const MARKS: bool>(
    cx: &mut Context<'c>,
    [tables, entry, lexbuf]: [Handle<'c>; 3],
) -> Result<Handle<'c>> {
    let (tables, entry, record) = (cx.block(tables)?, cx.int(entry)?, cx.block(lexbuf)?);
    let field = |index: usize| int(at(record.fields, index as i64)?);
    let saved = |offset| field(buffer::POSITION + offset);
    let (start, is_new) = (saved(0)?, entry >= 0);
    let matched = if is_new { (start, -1) } else { (saved(1)?, saved(2)?) };
    let mut progress = Progress { position: start, matched, is_exhausted: saved(3)? != 0 };
    let text = string(record, buffer::TEXT)?;
    let text = text.get(..field(buffer::LENGTH)? as usize).unwrap_or(text);

    let mut marks = None;
    if MARKS {
        let before = cx.block(cx.field(lexbuf, buffer::MARKS)?)?.fields;
        let (moves, programs) =
            (Packed::of(tables, Packed::FIELDS)?, string(tables, 2 * Packed::FIELDS)?);
        marks = Some(Marks { moves, programs, before, moved: None });
    }
    let state = if is_new { entry } else { !entry };
    let answer = progress.scan(&Packed::of(tables, 0)?, marks.as_mut(), state, text)?;

    if let Some(positions) = marks.and_then(|marks| marks.moved) {
        store(cx, cx.field(lexbuf, buffer::MARKS)?, 0, &positions)?;
    }
    if is_new {
        store(cx, lexbuf, buffer::START, &[start])?;
    }
    let Progress { position, matched: (end, rule), is_exhausted } = progress;
    store(cx, lexbuf, buffer::POSITION, &[position, end, rule, is_exhausted.into()])?;
    Ok(Handle::int(answer.ok_or_else(|| Error::failure("lexing: empty token"))?))
}

#[inline(always)]
fn store(cx: &mut Context<'_>, block: Handle<'_>, first: usize, numbers: &[i64]) -> Result<()> {
    for (index, &number) in (first..).zip(numbers) {
        cx.set_field(block, index, Handle::int(number))?;
    }
    Ok(())
}
