//! `try`, `raise` and regions.
//!
//! Each call or raise under a trap is recorded as an edge to the trap's target. Once the body under
//! the trap has been converted, the mutables that the handler needs are known, and are added to
//! each edge as extra arguments.
//!
//! A region whose body can raise has a trap of its own, which ends the region and re-raises.

use midspan_env::{Crossing, Point, Target, Value};
use midspan_flambda::{Cont, Op, Origin, Simple, Terminator, Trap, Unwind};
use midspan_lambda::{Expr, Var};

use crate::Converter;
use crate::emit::{Port, REGION, VALUE};
use crate::expr::Dest;

impl Converter<'_> {
    pub(crate) fn try_with(
        &mut self,
        body: Expr,
        exception: Var,
        handler_body: Expr,
        dest: Dest,
    ) -> Option<()> {
        if !self.survey.raises(body) {
            return self.expr(body, dest).map(drop);
        }
        let (handler, pushed) = (self.new_cont(), self.env.point());
        let target = self.env.enter_try(handler);
        let raised = self.guarded(body, dest, handler, target, pushed)?;
        self.bind(exception, Value::Word(raised))?;
        self.expr(handler_body, dest).map(drop)
    }

    pub(crate) fn region(&mut self, expr: Expr, body: Expr, dest: Dest) -> Option<()> {
        if !self.env.stack_allocation() {
            return self.expr(body, dest).map(drop);
        }
        let (origin, pushed) = (self.origin(expr), self.env.point());
        let token = self.emit(Op::BeginRegion, &[], REGION, origin);
        let closer = self.survey.raises(body).then(|| self.new_cont());
        let Some((closer, target)) = closer.zip(self.env.enter_region(token, closer)) else {
            return self.expr(body, dest).map(drop);
        };
        let raised = self.guarded(body, dest, closer, target, pushed)?;
        self.cross(Crossing { trap: None, region: Some(token) });
        self.raise(raised, origin);
        Some(())
    }

    /// Converts `body` under `handler`. If anything raises to it, carries on there with the
    /// exception.
    fn guarded(
        &mut self,
        body: Expr,
        dest: Dest,
        handler: Cont,
        target: Target,
        pushed: Point,
    ) -> Option<Simple> {
        let exception = self.param(handler, VALUE);
        self.trap(Trap::Push(handler));
        self.expr(body, dest);
        let sites = self.take_edges(target);
        if sites.is_empty() {
            return None;
        }
        // A handler sees only what is in scope at its push, so that counts as one of the paths.
        let points = std::iter::once(pushed).chain(sites.iter().map(|site| site.point));
        let meeting = self.env.meet(target, points);
        for site in sites {
            self.resume(site);
            let extra = meeting.cells.iter().map(|&cell| self.env.get(cell)).collect();
            let (cont, unwind) = (self.open(), Unwind { handler, extra });
            match &mut self.function()[cont].terminator {
                Terminator::Apply(apply) => apply.unwind = Some(unwind),
                Terminator::Raise(_, to, _) => *to = Some(Box::new(unwind)),
                _ => unreachable!("only calls and raises wait for a handler"),
            }
        }
        self.env.resume(meeting.point);
        self.enter(handler, &meeting.cells);
        Some(exception)
    }

    pub(crate) fn raise(&mut self, exception: Simple, origin: Origin) {
        self.terminate_raising(Terminator::Raise(exception, None, origin));
    }

    /// Ends the path with a call or a raise, whose `Unwind` the innermost trap will fill in.
    pub(crate) fn terminate_raising(&mut self, terminator: Terminator) {
        self.frame.cursor = Port::End(self.terminate(terminator));
        if let Some(catcher) = self.env.catcher() {
            self.send(catcher.target, Value::UNIT);
        }
    }

    /// Leaves the innermost region before its body is done.
    pub(crate) fn close_region(&mut self) -> Option<()> {
        let crossing = self.env.close_region();
        self.checked(crossing).map(|crossing| self.cross(crossing))
    }

    /// Writes the way out of a `try` or a region.
    pub(crate) fn cross(&mut self, crossing: Crossing) {
        if let Some(handler) = crossing.trap {
            self.trap(Trap::Pop(handler));
        }
        if let Some(token) = crossing.region {
            self.emit(Op::EndRegion, &[token.into()], VALUE, Origin::NONE);
        }
    }
}
