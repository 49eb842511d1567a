//! Programs made with the builder, on the concrete interpreter and on every engine.

mod limits;
mod writer;

use midspan::Name;
use midspan::borrows::{
    Binary, Borrow, Integer, Interpreter, Lifetime, Piece, Position, Rvalue, Signature, Statement,
    Test, Type, Variant,
};
use midspan::lambda::Mutability;

use self::writer::{
    AT, I32, I64, USIZE, Writer, array, copy, function, moved, mutable, number, prints, program,
    run,
};
use crate::run::assert_translation;

fn pair() -> Type {
    Type::Tuple([I32, I64].into())
}

#[test]
fn wide_numbers_survive_a_block() {
    let extremes = [i64::MIN, -1, 0, 1, i64::MAX];
    prints(&extremes.map(|it| it.to_string()).join(" "), |w| {
        let cell = w.hold(number(0, I64));
        let cell = w.indirect(&cell);
        for extreme in extremes {
            let sum = Rvalue::Binary(Binary::Add, number(extreme.into(), I64), number(0, I64));
            w.assign(&cell, sum);
            w.show(&cell);
        }
    });
}

#[test]
fn a_copy_of_an_array_is_apart_from_it() {
    for length in [3, 100] {
        prints("7 9 7", |w| {
            let element = w.make(&pair(), 0, &[number(1, I32), number(7, I64)]);
            let original = w.bind(array(pair(), length), Rvalue::Repeat(copy(&element)));
            let duplicate = w.hold(copy(&original));
            let places = [(&original, 2), (&duplicate, 2), (&duplicate, 1)].map(|(of, index)| {
                let element = w.at(of, index);
                w.field(&element, 0, 1)
            });
            w.set(&places[1], 9);
            places.iter().for_each(|place| w.show(place));
        });
    }
}

#[test]
fn a_constant_is_computed_once() {
    prints("1 7 7", |w| {
        let result = Type::Ref(Lifetime::Static, Mutability::Immutable, I64.into());
        let constant = function(w.0.builder(), Signature::new([], result.clone()), |w, _| {
            let sign = w.hold(number(1, I32));
            w.show(&sign);
            w.assign(&w.0.result(), Rvalue::Promote(number(7, I64)));
        });
        w.0.builder().constant(constant);
        for _ in 0..2 {
            let reference = w.call(constant, &[], &[], result.clone());
            let value = w.deref(&reference);
            w.show(&value);
        }
    });
}

#[test]
fn a_generic_copy_copies_boxes() {
    prints("1 2", |w| {
        let signature = Signature::new([mutable(&Type::Param(0))], Type::Param(0));
        let duplicate = function(w.0.builder(), signature, |w, _| {
            let source = w.deref(&w.0.params()[0]);
            w.assign(&w.0.result(), Rvalue::Use(copy(&source)));
        });
        let boxed = w.make(&Type::Box(I64.into()), 0, &[number(1, I64)]);
        let some = w.make(&Type::Option(boxed.ty().clone().into()), 1, &[moved(&boxed)]);
        let row = w.make(&array(some.ty().clone(), 1), 0, &[moved(&some)]);
        let row = w.make(&Type::Box(row.ty().clone().into()), 0, &[moved(&row)]);
        let ty = Type::Box(Type::Slice(some.ty().clone().into()).into());
        let original = w.bind(ty.clone(), Rvalue::Unsize(moved(&row)));
        let reference = w.borrow(&original);
        let copied = w.call(duplicate, std::slice::from_ref(&ty), &[moved(&reference)], ty.clone());
        let numbers = [original, copied].map(|place| {
            let slice = w.deref(&place);
            let option = w.at(&slice, 0);
            let boxed = w.field(&option, 1, 0);
            w.deref(&boxed)
        });
        w.set(&numbers[1], 2);
        numbers.iter().for_each(|place| w.show(place));
    });
}

#[test]
fn an_owner_sees_a_new_variant_and_a_write_to_its_field() {
    for payload in [I32, array(I64, 50)] {
        prints("1 5 -6", |w| {
            let data = w.0.builder().data("E", AT);
            let variants = [vec![I64, payload], vec![I32, I64], vec![]];
            let named = |fields: Vec<Type>| fields.into_iter().map(|ty| (Name::from("it"), ty));
            w.0.builder().define(data, variants.map(|fields| Variant::new("V", named(fields))));
            let owner = w.make(&Type::Data(data, [].into()), 2, &[]);
            let alias = w.indirect(&owner);
            w.assign(&alias, Rvalue::Aggregate(1, vec![number(5, I32), number(0, I64)]));
            let field = w.field(&alias, 1, 1);
            let field = w.indirect(&field);
            w.set(&field, -6);
            let tag = w.bind(Type::Int(Integer::Isize), Rvalue::Discriminant(owner.clone()));
            let places = [tag, w.field(&owner, 1, 0), w.field(&owner, 1, 1)];
            places.iter().for_each(|place| w.show(place));
        });
    }
}

#[test]
fn a_reference_outlives_a_move_of_the_box_that_it_points_into() {
    prints("8", |w| {
        let boxed = w.make(&Type::Box(I32.into()), 0, &[number(1, I32)]);
        let contents = w.deref(&boxed);
        let reference = w.borrow(&contents);
        let owner = w.hold(moved(&boxed));
        let [through, owned] = [reference, owner].map(|place| w.deref(&place));
        w.set(&through, 8);
        w.show(&owned);
    });
}

#[test]
fn an_assignment_reads_all_its_operands_first() {
    prints("2 1", |w| {
        let both = w.make(&Type::Tuple([I32, I32].into()), 0, &[number(1, I32), number(2, I32)]);
        let fields = [0, 1].map(|index| w.field(&both, 0, index));
        w.assign(&both, Rvalue::Aggregate(0, vec![copy(&fields[1]), copy(&fields[0])]));
        fields.iter().for_each(|place| w.show(place));
    });
}

#[test]
fn swaps_work_between_variables_and_blocks() {
    for length in [1, 40] {
        prints("2 3 1", |w| {
            let rows =
                [1, 2, 3].map(|it| w.bind(array(I64, length), Rvalue::Repeat(number(it, I64))));
            let last = w.indirect(&rows[2]);
            w.push(Statement::Swap(rows[0].clone(), rows[1].clone()));
            w.push(Statement::Swap(rows[1].clone(), last));
            for row in rows {
                let row = w.hold(moved(&row));
                let element = w.0.element(row, Position::FromEnd(0), 1);
                w.show(&element);
            }
        });
    }
}

#[test]
fn slices_and_rests_are_windows() {
    prints("2 9 3 9", |w| {
        let row = w.make(&array(I64, 5), 0, &[0, 1, 2, 3, 4].map(|it| number(it, I64)));
        let slice = w.range(&row, 1, 4);
        let slice = w.indirect(&slice);
        let rest = w.0.rest(slice, 1, 0);
        let first = w.at(&rest, 0);
        w.set(&first, 9);
        let length = w.bind(USIZE, Rvalue::Length(rest.clone()));
        let (middle, shifted) = (w.0.rest(row.clone(), 2, 1), w.0.rest(row.clone(), 3, 0));
        let held = w.hold(copy(&middle));
        w.assign(&shifted, Rvalue::Use(copy(&middle)));
        let places = [length, w.at(&held, 0), w.at(&row, 4), w.at(&row, 3)];
        places.iter().for_each(|place| w.show(place));
    });
}

#[test]
fn a_boxed_slice_of_wide_numbers_is_like_any_other() {
    prints("1 -2 7 -2 1 1", |w| {
        let row = w.make(&array(I64, 2), 0, &[number(1, I64), number(-2, I64)]);
        let boxed = w.make(&Type::Box(row.ty().clone().into()), 0, &[copy(&row)]);
        let ty = Type::Box(Type::Slice(I64.into()).into());
        let original = w.bind(ty, Rvalue::Unsize(moved(&boxed)));
        let duplicate = w.hold(copy(&original));
        let [original, duplicate] = [original, duplicate].map(|place| w.deref(&place));
        let duplicate = w.indirect(&duplicate);
        let places = [&original, &duplicate, &row].map(|of| [w.at(of, 0), w.at(of, 1)]);
        let element = w.indirect(&places[1][0]);
        w.assign(&places[2][1], Rvalue::Use(copy(&element)));
        w.set(&element, 7);
        places.iter().flatten().for_each(|place| w.show(place));
    });
}

#[test]
fn a_slice_of_wide_numbers_is_in_a_box_or_in_an_array() {
    prints("-3 -3", |w| {
        let ty = Type::Box(Type::Slice(I64.into()).into());
        let boxed = w.bind(ty, Rvalue::Allocate(number(3, USIZE)));
        let row = w.bind(array(I64, 3), Rvalue::Repeat(number(0, I64)));
        for owner in [w.deref(&boxed), row] {
            let slice = w.range(&owner, 1, 3);
            let slice = w.indirect(&slice);
            let [through, owned] = [w.at(&slice, 1), w.at(&owner, 2)];
            w.set(&through, -3);
            w.show(&owned);
        }
    });
}

#[test]
fn an_unset_array_is_filled_one_element_at_a_time() {
    prints("2", |w| {
        let ty = Type::Box(Type::Slice(array(USIZE, 3).into()).into());
        let cell = w.bind(ty, Rvalue::Allocate(number(2, USIZE)));
        let slice = w.deref(&cell);
        let row = w.at(&slice, 1);
        w.count(3, |w, index| {
            let element = w.0.index(row.clone(), index);
            w.assign(&element, Rvalue::Use(copy(index)));
        });
        let row = w.hold(moved(&row));
        let last = w.at(&row, 2);
        w.show(&last);
    });
}

#[test]
fn bytes_are_printed_as_they_are() {
    prints("héllo é", |w| {
        let slice = Type::Slice(Type::Int(Integer::U8).into());
        let ty = Type::Ref(Lifetime::Erased, Mutability::Immutable, slice.into());
        let text = w.bind(ty.clone(), Rvalue::Bytes("héllo".as_bytes().into()));
        let bytes = w.deref(&text);
        let part = w.range(&bytes, 1, 3);
        let part = w.bind(ty, Rvalue::Borrow(Borrow::Shared, part));
        w.show(&text);
        w.push(Statement::Print(vec![Piece::Value(copy(&part))]));
    });
}

#[test]
fn a_function_is_called_through_a_pointer() {
    prints("4 -5", |w| {
        let signature = Signature::new([Type::Param(0)], Type::Param(0));
        let identity = function(w.0.builder(), signature, |w, _| {
            w.assign(&w.0.result(), Rvalue::Use(moved(&w.0.params()[0])));
        });
        let ty = Type::Function([pair(), pair()].into());
        let pointer = w.bind(ty, Rvalue::Function(identity, vec![pair()]));
        let both = w.make(&pair(), 0, &[number(4, I32), number(-5, I64)]);
        w.push(Statement::CallPointer(both.clone(), copy(&pointer), vec![moved(&both)]));
        [0, 1].map(|index| w.field(&both, 0, index)).iter().for_each(|place| w.show(place));
    });
}

#[test]
fn an_inlined_function_returns_early_and_writes_through_its_parameter() {
    prints("1 2 2", |w| {
        let signature = Signature::new([mutable(&I64)], Type::unit());
        let bump = function(w.0.builder(), signature, |w, _| {
            let counter = w.deref(&w.0.params()[0]);
            let is_full = Rvalue::Binary(Binary::Eq, copy(&counter), number(2, I64));
            w.when(is_full, |w| w.push(Statement::Return));
            w.assign(&counter, Rvalue::Binary(Binary::Add, copy(&counter), number(1, I64)));
        });
        let counter = w.hold(number(0, I64));
        w.count(3, |w, _| {
            let reference = w.borrow(&counter);
            w.call(bump, &[], &[moved(&reference)], Type::unit());
            w.show(&counter);
        });
    });
}

#[test]
fn a_switch_takes_ranges_of_wide_numbers() {
    let top = i128::from(u64::MAX);
    prints("0 1 1 2", |w| {
        for value in [3, top, 1 << 63, 9] {
            let value = w.hold(number(value, Type::Int(Integer::U64)));
            let arm = |w: &mut Writer<'_>, index| {
                w.block(|w, _| {
                    let index = w.hold(number(index, I32));
                    w.show(&index);
                })
            };
            let arms = [0..=5, 10..=top].into_iter().zip(0..);
            let arms =
                arms.map(|(range, index)| (vec![Test::Range(range)], arm(w, index))).collect();
            let otherwise = arm(w, 2);
            w.push(Statement::Switch(value, arms, Some(otherwise)));
        }
    });
}

#[test]
fn arithmetic_at_the_ends_of_each_type_is_that_of_the_concrete_run() {
    for &integer in Integer::ALL {
        let ty = || Type::Int(integer);
        let mut edges = [integer.least(), integer.wrap(-1), 4, 7, integer.greatest()].to_vec();
        edges.dedup();
        let program = program(|w| {
            for &left in &edges {
                for &to in Integer::ALL {
                    let cast = w.bind(Type::Int(to), Rvalue::Cast(number(left, ty())));
                    w.show(&cast);
                }
                let cases =
                    Binary::ALL.iter().flat_map(|&op| edges.iter().map(move |&it| (op, it)));
                for (op, right) in cases.filter(|&(op, it)| op.apply(integer, left, it).is_some()) {
                    let rvalue = Rvalue::Binary(op, number(left, ty()), number(right, ty()));
                    let result = w.bind(if op.compares() { Type::Bool } else { ty() }, rvalue);
                    w.show(&result);
                }
            }
        });
        let unit = Interpreter::new(&program).translate("test").unwrap();
        assert_translation(&unit, &(run(&program).0, false));
    }
}
