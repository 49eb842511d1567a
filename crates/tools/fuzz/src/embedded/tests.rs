//! The programs and the probes can show what they are for.

use midspan::Level;

use super::hosts::{Census, Host};
use super::*;
use crate::behaviour::{Engine, Outcome};

const PROGRAMS: u64 = 100;

#[test]
fn the_programs_that_show_each_kind_of_leak_have_none() {
    for text in crate::source::programs("leaks") {
        Property::NoLeaks.check_text(&text).unwrap_or_else(|report| panic!("{text}\n{report}"));
    }
}

fn scripts(property: Property) -> Vec<Script> {
    (0..PROGRAMS).map(|seed| Script::parse(&property.generate(seed)).unwrap()).collect()
}

/// What unoptimised code leaves alive, with each unit compiled alone.
fn censuses(script: &Script) -> Vec<Census> {
    let session = Session::new(script, Linking::Apart, 1).unwrap();
    let programs = session.compile(Level::O0, Target::Bytecode).unwrap();
    session.run(("O0", &[&programs]), Engine::CheckedVm, false).unwrap()
}

#[test]
fn a_ballast_that_is_held_over_a_probe_is_named() {
    let run = |rest: &str| {
        let text = format!("(unit a (let ((x (host ballast 7)) (y (host ballast 8))) {rest} 0))");
        censuses(&Script::parse(&text).unwrap())
    };
    let early = run("(host weigh y) (host probe 1) (host weigh x)");
    let late = run("(host probe 1) (host weigh y) (host weigh x)");
    assert_eq!(leaks::first_leak(&late, &early), None);
    assert_eq!(
        leaks::first_leak(&early, &late).unwrap(),
        "ballast 8 (number 1 of the run) is alive at probe 1 at O2, and not at O0"
    );
}

#[test]
fn most_programs_let_go_of_a_ballast_that_a_probe_has_seen() {
    let lets_go = |script: &&Script| {
        censuses(script).windows(2).any(|pair| !pair[0].alive.is_subset(&pair[1].alive))
    };
    let count = scripts(Property::NoLeaks).iter().filter(lets_go).count() as u64;
    assert!(count > PROGRAMS * 2 / 3, "only {count}");
}

#[test]
fn every_heap_function_has_a_model_and_is_called() {
    let (host, mut modelled) = (Host::default(), models::names());
    let leaves = host.trace().hosts();
    let names =
        host.functions().declarations().map(|(name, _)| name.to_string()).collect::<Vec<_>>();
    let mut names: Vec<_> = names.into_iter().filter(|it| leaves.effects(it).is_none()).collect();
    names.sort();
    modelled.sort();
    assert_eq!(names, modelled);
    let all = [Property::Agreement, Property::NoLeaks].into_iter().flat_map(scripts);
    let all = Tree::List(all.map(|script| script.tree()).collect());
    names.retain(|name| !all.contains(&|it| it.named("host") == Some(name)));
    assert_eq!(names, [""; 0]);
}

#[test]
fn every_use_of_c_is_generated() {
    let text: String = (0..PROGRAMS).map(|seed| Property::Agreement.generate(seed)).collect();
    let prims = midspan::lambda::Prim::all()
        .into_iter()
        .map(|it| it.to_string())
        .filter(|it| it.starts_with("memory."));
    let forms = ["c.call", "c.leaf_call", "c.callback", "c.release"].map(String::from);
    assert_eq!(prims.chain(forms).filter(|it| !text.contains(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn units_are_linked_in_each_way_and_most_run_to_their_end() {
    let scripts = scripts(Property::Agreement);
    for linking in [Linking::Closed, Linking::Internal, Linking::Batched] {
        assert!(scripts.iter().any(|script| script.linkings().contains(&linking)));
    }
    let runs = scripts.iter().flat_map(|it| Session::new(it, Linking::Apart, 1).unwrap().runs);
    let outcomes: Vec<_> = runs.map(|(_, run)| run.outcome).collect();
    let count = |wanted: fn(&&Outcome) -> bool| outcomes.iter().filter(wanted).count();
    assert!(count(|it| matches!(it, Outcome::Export(_))) > outcomes.len() * 2 / 3);
    assert!(count(|it| matches!(it, Outcome::Raise(_))) > outcomes.len() / 50);
}

#[test]
fn a_program_with_undefined_behaviour_is_refused_before_an_engine_runs_it() {
    let report = Property::NoLeaks.check_text("(unit a (host weigh (block.0 1)))").unwrap_err();
    assert!(report.starts_with("the Lambda evaluator ends in Fault"), "{report}");
}
