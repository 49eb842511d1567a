//! Arrays and slices.

use midspan::borrows::Position::{FromEnd, FromStart};
use midspan::borrows::{Body, Operand, Place, Rvalue, Type};

use super::kit::*;

fn array(body: &mut Body<'_>) -> Place {
    body.make("a", Type::Array(INT.into(), 3), &[int(1), int(2), int(3)])
}

fn slice(body: &mut Body<'_>) -> Place {
    let array = array(body);
    let whole = body.lend(&array);
    let ty = mutable(ANY, Type::Slice(INT.into()));
    let pointer = body.bind("s", ty, Rvalue::Unsize(take(&whole)));
    body.target(&pointer)
}

fn index(body: &mut Body<'_>, name: &str, number: i128) -> Place {
    body.value(name, Operand::Constant(number, USIZE))
}

/// Borrows two parts of a sequence mutably at once. The second must be an element.
fn both(
    sequence: fn(&mut Body<'_>) -> Place,
    parts: impl FnOnce(&mut Body<'_>, Place) -> [Place; 2],
) -> String {
    run(|body| {
        let sequence = sequence(body);
        let [first, second] = parts(body, sequence).map(|part| body.lend(&part));
        body.print(&second);
        body.value("kept", take(&first));
    })
}

#[test]
fn indices_may_be_equal() {
    let refused = both(array, |body, a| {
        [index(body, "i", 0), index(body, "j", 1)].map(|at| body.index(a.clone(), &at))
    });
    assert_eq!(refused, "`a[j]` is borrowed mutably while `a[i]` is borrowed mutably");
}

#[test]
fn the_positions_of_a_pattern_are_apart() {
    for sequence in [array, slice] {
        let at = |positions: [_; 2]| {
            both(sequence, |body, it| positions.map(|at| body.element(it.clone(), at, 3)))
        };
        assert_eq!(at([FromStart(0), FromStart(1)]), "2");
        assert_eq!(at([FromStart(0), FromEnd(0)]), "3");
        assert!(at([FromEnd(1), FromEnd(1)]).ends_with("while it is borrowed mutably"));
        let beside_rest =
            |at| both(sequence, |body, it| [body.rest(it.clone(), 1, 0), body.element(it, at, 3)]);
        assert_eq!(beside_rest(FromStart(0)), "1");
        assert!(beside_rest(FromEnd(0)).ends_with("[1..]` is borrowed mutably"));
    }
}

#[test]
fn the_opposite_ends_of_a_short_slice_may_meet() {
    let refused = run(|body| {
        let slice = slice(body);
        let [first, _] = [FromStart(0), FromEnd(0)].map(|position| {
            let element = body.element(slice.clone(), position, 1);
            body.lend(&element)
        });
        body.print(&first);
    });
    assert_eq!(refused, "`s[-1]` is borrowed mutably while `s[0]` is borrowed mutably");
}

#[test]
fn a_write_through_a_sub_slice() {
    let printed = run(|body| {
        let slice = slice(body);
        let (start, end) = (index(body, "start", 1), index(body, "end", 3));
        let range = body.range(slice.clone(), &start, &end);
        let pointer = body.lend(&range);
        let part = body.target(&pointer);
        let length = body.bind("length", USIZE, Rvalue::Length(part.clone()));
        let element = body.index(part, &start);
        body.set(&element, int(9));
        let last = body.element(slice, FromEnd(0), 1);
        [length, last].iter().for_each(|place| body.print(place));
    });
    assert_eq!(printed, "29");
}

#[test]
fn only_an_array_gives_up_an_element_and_only_to_a_pattern() {
    let moving = |part: fn(&mut Body<'_>, Place) -> Place| {
        run(|body| {
            let array = array(body);
            let part = part(body, array.clone());
            body.value("moved", take(&part));
            let last = body.element(array, FromEnd(0), 1);
            body.print(&last);
        })
    };
    assert_eq!(moving(|body, a| body.rest(a, 0, 1)), "3");
    assert_eq!(moving(|body, a| body.element(a, FromStart(2), 3)), "`a[-1]` is read after a move");
    let indexed = moving(|body, a| {
        let at = index(body, "i", 0);
        body.index(a, &at)
    });
    assert_eq!(indexed, "`a[i]` is moved, but is in an array or a slice");
}
