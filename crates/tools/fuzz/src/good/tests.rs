//! The generator reaches all that it should, and a failure is told and shrunk well.

use std::collections::BTreeSet;

use midspan::lambda::{Arity, Expr, Layout, Prim, Tag};
use midspan_lambda::{Data, Form, Pattern, Place};

use super::*;
use crate::behaviour::Outcome;

const PROGRAMS: u64 = 300;

fn programs(count: u64) -> impl Iterator<Item = Vec<Unit>> {
    (0..count).map(|seed| units(seed).iter().map(|text| parse(text).unwrap()).collect())
}

#[test]
fn every_way_of_running_a_program_agrees() {
    for seed in 0..PROGRAMS {
        check(seed).unwrap_or_else(|report| panic!("seed {seed}:\n{report}"));
    }
}

#[test]
fn most_programs_show_much_and_run_to_their_end() {
    let runs: Vec<_> =
        programs(PROGRAMS).map(|units| evaluate(|it| it.run_lambda(&units))).collect();
    let count = |wanted: fn(&Behaviour) -> bool| runs.iter().filter(|run| wanted(run)).count();
    assert!(count(|run| matches!(run.outcome, Outcome::Export(_))) > runs.len() * 2 / 3);
    assert!(count(|run| matches!(run.outcome, Outcome::Raise(_))) > 0);
    assert!(count(|run| run.trace.len() >= 10) > runs.len() * 2 / 3);
}

#[test]
fn a_difference_names_the_first_event_or_the_outcome() {
    let run = |body: &str| {
        let unit = parse(&format!("(unit main (host trace_int 1) {body})")).unwrap();
        evaluate(|it| it.run_lambda([&unit]))
    };
    let difference = |body| run(body).difference(&run("0"));
    assert_eq!(difference("(int.sub 1 1)"), None);
    assert_eq!(difference("(raise 0)").unwrap(), r#"ends in Raise("0"), not Export("0")"#);
    assert_eq!(
        difference("(host trace_int 2)").unwrap(),
        r#"event 1 is Int(2), not the end, Export("0")"#
    );
}

#[test]
fn a_failing_program_shrinks() {
    let judge = |units: &[String]| match units.concat().contains("(exclave") {
        true => Err("it has an exclave".to_owned()),
        false => Ok(()),
    };
    let (mut before, mut after) = (0, 0);
    for seed in (0..).filter(|&seed| judge(&units(seed)).is_err()).take(2) {
        let (least, report) = shrink(seed, ordinary, judge);
        assert_eq!(judge(&least), Err(report));
        assert_eq!(verdict(&least), Ok(()));
        before += units(seed).concat().len();
        after += least.concat().len();
    }
    assert!(after * 4 < before, "from {before} bytes to {after}");
}

/// The name of a form, and then its options.
fn features(unit: &Unit, form: &Form) -> (String, Vec<String>) {
    let flags = |flags: &[(bool, &str)]| -> Vec<String> {
        flags.iter().filter(|(set, _)| *set).map(|(_, name)| name.to_string()).collect()
    };
    let local = |place| (place == Place::Local, "local");
    let is_product = |layout: &Layout| (matches!(layout, Layout::Product(_)), "product");
    let (name, options) = match form {
        Form::Prim(prim, _, place) => {
            let prim = match *prim {
                Prim::MakeBlock(_, how) => Prim::MakeBlock(Tag(0), how),
                Prim::Field(_, how) => Prim::Field(0, how),
                Prim::SetField(_) => Prim::SetField(0),
                other => other,
            };
            return (prim.to_string(), flags(&[local(*place)]));
        }
        Form::Var(_) => ("variable", vec![]),
        Form::Literal(literal) => ("literal", vec![literal.num_type().to_string()]),
        Form::Data(Data::Bytes(_)) => ("string", vec![]),
        Form::Data(Data::Keys(_)) => ("const-keys", vec![]),
        Form::Data(Data::Boxed(..)) => ("const-box", vec![]),
        Form::Data(Data::Floats(_)) => ("const-floats", vec![]),
        Form::Data(Data::Block(..)) => ("const-block", vec![]),
        Form::Import(_) => ("import", vec![]),
        Form::Let(var, ..) => ("let", flags(&[is_product(&unit[*var].layout)])),
        Form::LetRec(bindings, _) => {
            ("letrec", bindings.iter().map(|&(_, it)| features(unit, &unit[it].form).0).collect())
        }
        Form::Assign(var, _) => ("set", flags(&[is_product(&unit[*var].layout)])),
        Form::Seq(..) => ("seq", vec![]),
        Form::Function(it) => {
            let (exact, rest) =
                ((it.arity == Arity::Exact, "exact"), (it.arity == Arity::Rest, "rest"));
            let (nullary, inline) = ((it.params.is_empty(), "nullary"), (true, it.inline.name()));
            ("fn", flags(&[local(it.place), is_product(&it.result), inline, exact, rest, nullary]))
        }
        Form::Apply(it) => {
            let (closes, inline) = ((it.closes_region, "close-region"), (true, it.inline.name()));
            (
                "apply",
                flags(&[
                    local(it.place),
                    is_product(&it.result),
                    closes,
                    inline,
                    (it.spreads, "spread"),
                ]),
            )
        }
        Form::Host(..) => ("host", vec![]),
        Form::If(..) => ("if", vec![]),
        Form::Switch(switch) => {
            let patterns = switch.cases.iter().flat_map(|case| &case.patterns);
            let sorts = patterns.map(|pattern| match pattern {
                Pattern::Ints(_) => (true, "ints"),
                Pattern::Tags(_) => (true, "tags"),
                Pattern::Bytes(_) => (true, "strings"),
            });
            let all: Vec<_> = sorts.chain([(switch.default.is_none(), "complete")]).collect();
            ("switch", flags(&all))
        }
        Form::Catch { handlers, recursive, .. } => {
            ("catch", flags(&[(*recursive, "rec"), (*recursive && handlers.len() > 1, "mutual")]))
        }
        Form::Exit(..) => ("exit", vec![]),
        Form::Try(..) => ("try", vec![]),
        Form::Raise(_) => ("raise", vec![]),
        Form::While(..) => ("while", vec![]),
        Form::For { direction, .. } => ("for", vec![format!("{direction:?}")]),
        Form::Lazy(_, timing) => ("lazy", vec![format!("{timing:?}")]),
        Form::Effect(op, _) => (op.name(), vec![]),
        Form::Force(_) => ("force", vec![]),
        Form::Product(all) => ("product", flags(&[(all.is_empty(), "empty")])),
        Form::Project(..) => ("project", vec![]),
        Form::Region(_) => ("region", vec![]),
        Form::Exclave(_) => ("exclave", vec![]),
        Form::Invalid(_) => ("invalid", vec![]),
    };
    (name.into(), options)
}

/// Notes `form`, `form:option`, and `outer>form` for each form that it stands within.
fn survey(unit: &Unit, expr: Expr, outer: &mut Vec<String>, reached: &mut BTreeSet<String>) {
    let (name, options) = features(unit, &unit[expr].form);
    reached.extend(options.iter().map(|option| format!("{name}:{option}")));
    reached.extend(outer.iter().map(|outer| format!("{outer}>{name}")));
    reached.insert(name.clone());
    let depth = outer.len();
    if !outer.contains(&name) {
        outer.push(name);
    }
    unit[expr].form.for_each_child(|child| survey(unit, child, outer, reached));
    outer.truncate(depth);
}

#[test]
fn every_form_option_and_primitive_is_reached() {
    const FORMS: &str = "variable literal:int literal:i32 literal:i64 literal:f64 string const-box \
        const-floats const-block import let:product letrec:fn letrec:lazy letrec:block.0 \
        letrec:block.mut.0 set:product seq fn:local fn:product fn:always fn:never apply:local \
        apply:product apply:close-region apply:always apply:never host switch:ints switch:tags \
        switch:strings switch:complete catch:rec catch:mutual for:Up for:Down force product:empty \
        product>product project invalid block.0:local block.mut.0:local floats:local box.f64:local \
        handle perform forward resume resume_raise rehandle step fn:exact fn:rest fn:nullary \
        apply:spread lazy:Speculative const-keys";
    const CROSSING: &str = "fn lazy letrec apply set if switch catch exit try raise while for \
        region exclave product";
    let mut reached = BTreeSet::new();
    // Enough that the rarest crossing does not hang on a lucky seed.
    for unit in programs(4 * PROGRAMS).flatten() {
        survey(&unit, unit.body(), &mut Vec::new(), &mut reached);
    }
    let crossings = CROSSING.split(' ').flat_map(|outer| {
        ["set", "exit", "raise", "apply", "try", "region"].map(|inner| format!("{outer}>{inner}"))
    });
    // Only embedded programs use C.
    let prims = Prim::all()
        .into_iter()
        .map(|prim| prim.to_string())
        .filter(|it| !it.starts_with("memory."));
    let wanted = FORMS.split(' ').map(String::from).chain(crossings).chain(prims);
    assert_eq!(wanted.filter(|it| !reached.contains(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_transformation_of_the_optimiser_is_reached() {
    let reached: BTreeSet<_> =
        (0..4 * PROGRAMS).flat_map(|seed| super::check_optimised(seed).unwrap()).collect();
    let compiler = midspan::Compiler::new(midspan::Options::new());
    let all = compiler.transformations().map(|(name, _)| name);
    assert_eq!(all.filter(|it| !reached.contains(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_engine_agrees_on_programs_with_handlers() {
    for seed in 0..PROGRAMS {
        check_effects(seed).unwrap_or_else(|report| panic!("seed {seed}:\n{report}"));
    }
}
