//! Simplifies a function on demand, in rounds of one pass forward and the passes back.
//!
//! The forward pass comes back here for each callee that it weighs for inlining.

use std::rc::Rc;

use midspan_flambda::Code;

use super::{Forward, Round};
use crate::backward;
use crate::body::Body;
use crate::world::World;

/// The simplified body of `code`, unless it is being simplified now.
pub(crate) fn force(world: &mut World<'_>, code: Code) -> Option<Rc<Body>> {
    world.simplified(code, |world| simplify(world, code))
}

fn simplify(world: &mut World<'_>, code: Code) -> Rc<Body> {
    let mut body = world.source(code);
    let mut fuel = world.inlining_fuel(code);
    for round in (0..Round::COUNT).map(Round) {
        let (mut function, unsettled) = Forward::run(world, code, &body, &mut fuel, round);
        let (cfg, exposed) = backward::clean(world, code, &mut function, !round.is_last());
        body = Rc::new(Body::new(function, cfg, code, &|callee, at| world.applies(callee, at)));
        if !unsettled && !exposed {
            break;
        }
    }
    body
}
