//! Calls of methods, helpers and the standard library, as a table of shapes with their types.

use super::expressions::Value;
use super::program::Generator;
use super::scope::{Access, Loan};
use super::syntax::fill;
use super::types::Type::{
    self, Any, Boxed, Either, Holder, Int, List, Mutable, Pair, Shared, Slice, Steps, Tuple, Unit,
    Vector, View, Walk,
};
use super::types::pick;

#[derive(Clone, Copy)]
struct Recipe {
    /// Has `$` for the receiver, and a `#` for each operand.
    shape: &'static str,
    /// A place that the call borrows by itself. An array or a vector will do for a slice.
    receiver: Option<(Access, Type)>,
    operands: &'static [Type],
    result: Type,
    /// Whether the result is taken out of the first input, and so may outlive the borrow of it.
    extracts: bool,
}

const fn calls(shape: &'static str, operands: &'static [Type], result: Type) -> Recipe {
    Recipe { shape, receiver: None, operands, result, extracts: false }
}

const fn reads(ty: Type, shape: &'static str, result: Type) -> Recipe {
    Recipe { receiver: Some((Access::Read, ty)), ..calls(shape, &[], result) }
}

const fn writes(ty: Type, shape: &'static str, operands: &'static [Type], result: Type) -> Recipe {
    Recipe { receiver: Some((Access::Write, ty)), ..calls(shape, operands, result) }
}

const ITEMS: Type = Slice(&Any);
const MAYBE: Type = Type::Option(&Any);
const MAYBE_MUTABLE: Type = Type::Option(&Mutable(&Int));

const RECIPES: &[Recipe] = &[
    writes(Pair, "$.add(#)", &[Int], Unit),
    writes(Pair, "$.add($.a % 7)", &[], Unit),
    writes(Pair, "$.smaller()", &[], Mutable(&Int)),
    writes(Pair, "$.view()", &[], View),
    reads(Pair, "$.larger()", Shared(&Int)),
    reads(View, "$.seen()", Shared(&Int)).extracting(),
    reads(View, "$.peek()", Shared(&Int)),
    writes(View, "$.edit()", &[], Mutable(&Int)),
    writes(View, "$.aim(#)", &[Mutable(&Int)], Unit),
    reads(Either, "$.read()", Shared(&Int)),
    calls("unique(#)", &[Either], MAYBE_MUTABLE),
    reads(Holder(&Any), "$.held()", Shared(&Any)),
    calls("release(#)", &[Holder(&Any)], Mutable(&Any)),
    writes(Walk, "$.next()", &[], MAYBE_MUTABLE).extracting(),
    writes(Steps, "$.next()", &[], Type::Option(&Int)),
    // Sequences.
    writes(Vector(&Any), "$.push(#)", &[Any], Unit),
    writes(Vector(&Any), "$.push(#)", &[Any], Unit),
    writes(Vector(&Int), "$.push($.len() as i32)", &[], Unit),
    writes(Vector(&Any), "$.pop()", &[], MAYBE).extracting(),
    reads(ITEMS, "($.len() as i32)", Int),
    reads(ITEMS, "&$[..]", Shared(&ITEMS)),
    reads(ITEMS, "&$[1..]", Shared(&ITEMS)),
    writes(ITEMS, "&mut $[..]", &[], Mutable(&ITEMS)),
    writes(ITEMS, "&mut $[1..]", &[], Mutable(&ITEMS)),
    writes(Type::Array(&Any), "&mut $[1..3]", &[], Mutable(&ITEMS)),
    writes(ITEMS, "$.split_at_mut(1)", &[], Tuple(&Mutable(&ITEMS), &Mutable(&ITEMS))),
    // Options and `std::mem`.
    writes(MAYBE, "$.take()", &[], MAYBE).extracting(),
    calls("present(#)", &[Mutable(&MAYBE)], Type::Option(&Mutable(&Any))),
    calls("both(#, #)", &[MAYBE_MUTABLE, Type::Option(&Shared(&Int))], MAYBE_MUTABLE),
    calls("std::mem::swap(#, #)", &[Mutable(&Any), Mutable(&Any)], Unit),
    calls("std::mem::swap(#, #)", &[Mutable(&Any), Mutable(&Any)], Unit),
    calls("std::mem::replace(#, #)", &[Mutable(&Any), Any], Any).extracting(),
    calls("std::mem::take(#)", &[Mutable(&Int)], Int),
    calls("std::mem::take(#)", &[Mutable(&List)], List),
    calls("std::mem::take(#)", &[Mutable(&MAYBE)], MAYBE).extracting(),
    calls("std::mem::take(#)", &[Mutable(&Vector(&Boxed(&Int)))], Vector(&Boxed(&Int))),
    // Generic functions.
    calls("choose(#, #, #)", &[Int, Any, Any], Any),
    calls("store(#, #)", &[Mutable(&Any), Any], Unit),
    calls("inside(#)", &[Mutable(&Mutable(&Any))], Mutable(&Any)),
    calls("through(#)", &[Shared(&Shared(&Any))], Shared(&Any)).extracting(),
    // The trait.
    writes(Pair, "$.renew(#)", &[Int], Int),
    writes(View, "$.renew(#)", &[Shared(&Int)], Shared(&Int)).extracting(),
    writes(Holder(&Any), "$.renew(#)", &[Any], Any).extracting(),
    writes(Holder(&Any), "$.part()", &[], Mutable(&Any)),
    calls("part_of::<Pair>(#)", &[Mutable(&Pair)], Mutable(&Int)),
    calls("part_of(#)", &[Mutable(&View)], Mutable(&Shared(&Int))),
    calls("renewed(#, #)", &[Mutable(&View), Shared(&Int)], Shared(&Int)).extracting(),
    calls("renewed(#, #)", &[Mutable(&Holder(&Any)), Any], Any).extracting(),
    calls("trade(#, #)", &[Mutable(&Pair), Mutable(&Holder(&Int))], Unit),
    calls("trade(#, #)", &[Mutable(&View), Mutable(&Holder(&Shared(&Int)))], Unit),
    calls("trade(#, #)", &[Mutable(&View), Mutable(&View)], Unit),
];

impl Recipe {
    const fn extracting(self) -> Self {
        Self { extracts: true, ..self }
    }

    /// The type that the recipe is mainly about, of which the scope should have a place.
    fn subject(&self) -> Type {
        let first = self.operands.first().map(|it| *it.target().unwrap_or(it));
        self.receiver.map(|it| it.1).or(first).unwrap_or(Unit)
    }
}

impl Generator {
    /// Uses some recipe, after declaring what the recipe needs and the scope lacks.
    pub(super) fn recipe_statement(&mut self) -> Option<String> {
        let recipe = self.rng.choice(RECIPES)?;
        let other = pick(&mut self.rng, &[Int, Mutable(&Int), Shared(&Int)]);
        let any = self.instance(recipe).filter(|_| !self.one_in(4)).unwrap_or(other);
        let targets = recipe.operands.iter().filter_map(|it| it.target().copied());
        let needs = recipe.receiver.map(|it| it.1).into_iter().chain(targets);
        let before: String = needs.map(|it| self.provide(it.with(any))).collect::<Option<_>>()?;
        let value = self.follow(recipe, any, 1)?;
        Some(before + &self.binding(value, recipe.result.with(any)))
    }

    pub(super) fn recipe_for(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let gives = |it: &&Recipe| it.result.with(it.result.find_any(ty).unwrap_or(Unit)) == ty;
        let recipe = self.rng.choice(RECIPES.iter().filter(gives).collect::<Vec<_>>())?;
        let any = recipe.result.find_any(ty).or_else(|| self.instance(recipe))?;
        self.follow(recipe, any, depth)
    }

    /// A type for `Any` that makes the recipe's subject the type of some place.
    fn instance(&mut self, recipe: &Recipe) -> Option<Type> {
        let subject = recipe.subject();
        let any = |ty| subject.find_any(ty).unwrap_or(Int);
        // Plain numbers are everywhere, and test the least.
        let is_choosy = subject == Any && self.rng.bool();
        let place = self
            .place(|it| it.ty.serves(subject.with(any(it.ty))) && (it.ty.borrows() || !is_choosy));
        Some(any(place?.ty))
    }

    fn follow(&mut self, recipe: &Recipe, any: Type, depth: u32) -> Option<Value> {
        let mut types: Vec<_> = recipe.operands.iter().map(|it| it.with(any)).collect();
        let (mut values, text);
        if let Some((access, wanted)) = recipe.receiver {
            let wanted = wanted.with(any);
            let place = self.lender(access, |ty| ty.serves(wanted))?;
            // The borrow has two phases: the operands may still read the receiver.
            let waiting = self.scope.declare("", Int, vec![Loan::Of(place.clone(), Access::Read)]);
            values = self.operands(types.clone(), depth)?;
            self.scope.access(&self.scope.whole(waiting), Access::Read);
            self.scope.leave(waiting);
            let shape = recipe.shape.replace('$', place.receiver());
            text = fill(&shape, values.iter().map(|it| &it.text));
            types.insert(0, access.reference(place.ty.interned()));
            values.insert(0, self.borrow(place, access));
        } else {
            values = self.operands(types.clone(), depth)?;
            text = fill(recipe.shape, values.iter().map(|it| &it.text));
        }
        let inputs: Vec<_> = types.into_iter().zip(&values).collect();
        self.mingle(&inputs);
        let loans = inputs.iter().enumerate().flat_map(|(index, (ty, value))| match index {
            0 if recipe.extracts => value.contents(*ty),
            _ => value.loans.clone(),
        });
        let borrows = recipe.result.with(any).borrows();
        Some(Value { text, loans: loans.filter(|_| borrows).collect() })
    }
}
