//! Following every path through blocks, switches and loops, and going on where they meet.

use midspan_base::Span;

use super::join::{Joined, Meeting};
use super::local_set::LocalSet;
use super::{Explorer, Path, Symbolic};
use crate::ir::Form;
use crate::machine::event::{Action, Event};
use crate::machine::term::{Serial, Term};
use crate::machine::{Arms, Flow, Mode, Scrutinee, arm_of};
use crate::pure::{Case, End};
use crate::{Integer, Label, Local, Refusal, Test, Type};

/// A loop that has not reached a fixed point after this many tries is refused as unsupported.
const MAX_TRIES: usize = 32;

pub(super) struct Scope {
    label: Label,
    /// Whether to leave it is to return.
    tail: bool,
}

/// A path that has left a block, or is to start its next round.
pub(super) struct Jump {
    flow: Flow,
    path: Path,
}

impl<'p> Explorer<'p> {
    /// Runs a block, and keeps the paths that leave it among the jumps. At its end comes `last`.
    fn explore(&mut self, label: Label, tail: bool, last: Flow) -> Result<(), Refusal> {
        self.mode.scopes.push(Scope { label, tail });
        let flow = match self.statements(label, tail && last == Flow::Break(label))? {
            Flow::Next => last,
            flow => flow,
        };
        let scopes = &self.mode.scopes;
        let depth = |label| {
            scopes.iter().rposition(|scope| scope.label == label).expect("the block is open")
        };
        let (outermost, returns) = match flow {
            Flow::Break(label) if !scopes[depth(label)].tail => (depth(label), false),
            Flow::Continue(label) => (depth(label), false),
            Flow::Break(_) | Flow::Return => (0, true),
            Flow::Next | Flow::Done => (scopes.len(), false),
        };
        for depth in (outermost..scopes.len()).rev() {
            self.bury(self.mode.scopes[depth].label);
        }
        self.mode.scopes.pop();
        let block = &self.function.blocks[label];
        block.locals.iter().for_each(|&local| self.mode.journal.forget(local));
        if returns {
            return self.give_back(block.statements.last().map_or(block.end, |last| last.1));
        }
        if flow != Flow::Done {
            let path = Path { state: std::mem::take(&mut self.state), run: self.mode.run };
            self.mode.jumps.push(Jump { flow, path });
        }
        Ok(())
    }

    /// Takes those of the jumps from `first` on that go by `flow`.
    fn take_jumps(&mut self, first: usize, flow: Flow) -> Vec<Path> {
        self.mode
            .jumps
            .extract_if(first.., |jump| jump.flow == flow)
            .map(|jump| jump.path)
            .collect()
    }

    /// Runs a block, and gives the paths that come out of it.
    pub(super) fn exits(&mut self, label: Label, tail: bool) -> Result<Vec<Path>, Refusal> {
        let first = self.mode.jumps.len();
        self.explore(label, tail, Flow::Break(label))?;
        Ok(self.take_jumps(first, Flow::Break(label)))
    }

    /// Joins the paths that `fork` returns, and continues from there, which is just after the block
    /// `label`.
    pub(super) fn meeting(
        &mut self,
        label: Label,
        span: Span,
        fork: impl FnOnce(&mut Self) -> Result<Vec<Path>, Refusal>,
    ) -> Result<Flow, Refusal> {
        let (id, place) = (self.serial(), self.mode.code.reserve(self.mode.run));
        let forked = self.mode.journal.now();
        let mut paths = fork(self)?;
        if paths.len() < 2 {
            return Ok(paths
                .pop()
                .map(|path| self.resume(path))
                .map_or(Flow::Done, |()| Flow::Next));
        }
        let live = self.mode.liveness.after[label].clone();
        let Joined { state, params, args, idle } =
            self.join(&Meeting { id, forked, live: &live, changed: None, span }, &mut paths)?;
        self.exit_to(id, &paths, args, span);
        let next = self.mode.code.new_run();
        self.mode.code.catch(place, id, params, next);
        self.resume(Path { state, run: next });
        self.reclaim(&idle, span);
        Ok(Flow::Next)
    }

    /// Ends the mutable loans of `lenders`, which can then rest.
    fn reclaim(&mut self, lenders: &[Local], span: Span) {
        for &local in lenders {
            let value = self.state.locals.get(local).expect("it has lent").clone();
            let value = self.settle(value, Event { action: Action::Test, local, span });
            self.state.locals.set(local, value);
        }
    }

    /// Makes the state cheap to fork.
    fn rest(&mut self) {
        self.state.locals.rest(|local| self.mode.journal.record(local));
    }

    fn exit_to(&mut self, id: Serial, paths: &[Path], args: Vec<Vec<Term>>, span: Span) {
        for (path, args) in paths.iter().zip(args) {
            self.mode.code.end(path.run, End::Exit(id, args), span);
        }
    }

    /// The join point at the start of a loop, and a first guess at the state there. In the guess,
    /// everything that the loop changes is unknown, and is borrowed as it is now.
    fn first_guess<'a>(
        &mut self,
        label: Label,
        live: &'a LocalSet,
        span: Span,
    ) -> Result<(Meeting<'a>, Joined), Refusal> {
        self.rest();
        let (id, forked) = (self.serial(), self.mode.journal.now());
        let meeting = Meeting { id, forked, live, changed: None, span };
        let (changed, entry) = (self.mode.liveness.changed[label].clone(), self.path());
        Ok((meeting, self.join(&Meeting { changed: Some(&changed), ..meeting }, &mut [entry])?))
    }

    /// Runs a loop from a state that stands for the start of any round, and gives the paths that
    /// come out of it.
    pub(super) fn rounds(
        &mut self,
        label: Label,
        tail: bool,
        span: Span,
    ) -> Result<Vec<Path>, Refusal> {
        let live = self.mode.liveness.before[label].clone();
        let (mut meeting, mut guess) = self.first_guess(label, &live, span)?;
        if !guess.idle.is_empty() {
            self.reclaim(&guess.idle, span);
            (meeting, guess) = self.first_guess(label, &live, span)?;
        }
        let (entry, id, first) = (self.path(), meeting.id, self.mode.jumps.len());
        let mut head = guess.state;
        for _ in 0..MAX_TRIES {
            let [body, scratch] = [(); 2].map(|()| self.mode.code.new_run());
            self.resume(Path { state: head.clone(), run: body });
            self.explore(label, tail, Flow::Continue(label))?;
            let mut paths = vec![Path { state: head.clone(), run: scratch }, entry.clone()];
            paths.append(&mut self.take_jumps(first, Flow::Continue(label)));
            let Joined { state, params, mut args, .. } = self.join(&meeting, &mut paths)?;
            if head.is_kept_by(&state) {
                self.exit_to(id, &paths[2..], args.split_off(2), span);
                self.mode.code.end(
                    entry.run,
                    End::Loop { id, params, args: args.swap_remove(1), body },
                    span,
                );
                return Ok(self.take_jumps(first, Flow::Break(label)));
            }
            self.mode.jumps.truncate(first);
            head = state;
        }
        Err(Refusal::unsupported("a loop whose borrows do not settle", span))
    }

    pub(super) fn switch(
        &mut self,
        (on, ty): (Scrutinee, &Type),
        arms: Arms<'p>,
        tail: bool,
        span: Span,
    ) -> Result<Flow, Refusal> {
        let (subject, is_whole) = match on {
            Scrutinee::Variant(variant) => match arm_of(arms, variant.into()) {
                Some(arm) => return Symbolic::block(self, arm, tail, span),
                None => return Symbolic::abort(self, None, span),
            },
            Scrutinee::Number(term) => (term, false),
            Scrutinee::Whole(term) => (term, true),
        };
        let Some(any) = arms.0.first().map(|arm| arm.1).or(arms.1) else {
            return Symbolic::abort(self, None, span);
        };
        let program = self.settings.program;
        let case = |test: &Test| match *test {
            Test::Range(ref range) => Case::Numbers(range.clone()),
            Test::Variant(variant) => match program.form(ty, variant) {
                Some(Form::Variant { fields: 1.., .. }) if is_whole => Case::Block(variant),
                _ => Case::Numbers(variant.into()..=variant.into()),
            },
        };
        self.rest();
        self.meeting(any, span, |this| {
            let (before, mut paths) = (this.path(), Vec::new());
            let mut follow = |arm| {
                let run = this.mode.code.new_run();
                this.resume(Path { state: before.state.clone(), run });
                this.exits(arm, tail).map(|mut exits| paths.append(&mut exits)).map(|()| run)
            };
            let cases = arms
                .0
                .iter()
                .map(|(tests, arm)| Ok((tests.iter().map(case).collect(), follow(*arm)?)));
            let cases = cases.collect::<Result<_, Refusal>>()?;
            let otherwise = arms.1.map(follow).transpose()?;
            let (integer, is_bool) = (ty.scalar().unwrap_or(Integer::U32), *ty == Type::Bool);
            this.mode.code.end(
                before.run,
                End::Switch { subject, integer, is_bool, cases, otherwise },
                span,
            );
            Ok(paths)
        })
    }
}
