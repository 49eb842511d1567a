//! Programs that no text spells, and damaged text: each gets an error, and none a panic.

use midspan_base::{Arena, Boxed, Id, Kind, Signature, Span};
use midspan_flambda::*;

use crate::{LOWERED, TYPED, accept, link};

const FAR: usize = 999;

fn main(program: &mut Program) -> &mut Function {
    let init = program.units[0].init;
    &mut program[init]
}

fn entry(program: &mut Program) -> &mut Continuation {
    &mut main(program)[Cont::ENTRY]
}

fn add(program: &mut Program, data: Static) {
    program.statics.alloc(data);
}

#[test]
fn broken_tables_are_refused() {
    type Damage = fn(&mut Program);
    let damages: [(&str, Damage); 24] = [
        ("init", |p| p.units[0].init = Code::new(FAR)),
        ("unit name", |p| p.units[0].name = NameId::new(FAR)),
        ("signature", |p| main(p).signature = Sig::new(FAR)),
        ("function name", |p| main(p).name = Some(NameId::new(FAR))),
        ("function group", |p| main(p).group = Some(Group::new(FAR))),
        ("no entry", |p| main(p).conts = Arena::new()),
        ("result", |p| entry(p).bindings[0].var = Var::new(FAR)),
        ("defined twice", |p| entry(p).bindings[2].var = entry(p).bindings[0].var),
        ("origin", |p| entry(p).bindings[0].origin = Origin::new(FAR)),
        ("cell", |p| entry(p).bindings[0].op = Op::Load(Symbol::new(FAR))),
        ("operand", |p| entry(p).bindings[1].args[0] = Var::new(FAR).into()),
        ("wide operand", |p| entry(p).bindings[1].args[0] = Simple::int(i64::MAX)),
        ("group", |p| entry(p).bindings[3].op = Op::Closures(Group::new(FAR))),
        ("region", |p| entry(p).bindings[3].region = Some(Var::new(FAR))),
        ("slot", |p| entry(p).bindings[4].op = Op::Slot(Code::new(FAR), 0)),
        ("target", |p| {
            entry(p).terminator = Terminator::If(Simple::UNIT, Cont::new(FAR), Cont::ENTRY);
        }),
        ("wide arm", |p| {
            let arms = vec![Arm { low: 0, high: i64::MAX, to: Cont::new(1) }];
            let (scrutinee, origin) = (Simple::UNIT, Origin::NONE);
            let switch = Switch { scrutinee, arms, default: None, origin };
            entry(p).terminator = Terminator::Switch(Box::new(switch));
        }),
        ("empty group", |p| p[Group::new(0)].members.clear()),
        ("member", |p| p[Group::new(0)].members.push(Code::new(FAR))),
        ("static closure", |p| add(p, Static::Closure(Code::new(FAR)))),
        ("wide box", |p| add(p, Static::Boxed(Boxed::I32, 1 << 40))),
        ("export", |p| add(p, Static::Export(NameId::new(FAR)))),
        ("unused signature", |p| _ = p.signature(Signature::new([[Kind::Region]], []))),
        ("origin cycle", |p| {
            let inlined = Some(Inlined { callee: None, call: Origin::new(1) });
            p[Origin::new(1)] = OriginInfo { span: Span::NONE, inlined };
        }),
    ];
    let report = damages.map(|(what, damage)| {
        let mut program = accept(TYPED);
        damage(&mut program);
        format!("{what}\n  {}", validate(&program).expect_err(what))
    });
    insta::with_settings!({ omit_expression => true }, {
        insta::assert_snapshot!(report.join("\n"));
    });
}

#[test]
fn errors_fall_at_the_origin_of_the_operation() {
    let mut program = accept(TYPED);
    entry(&mut program).bindings[1].args.clear();
    let span = validate(&program).unwrap_err().span();
    assert_eq!(&TYPED[span.range()], "store $0(other)");
}

#[test]
fn damaged_text_is_refused_or_reads_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for text in [TYPED, LOWERED] {
        let pieces: Vec<_> = text.split_inclusive([' ', '\n', '(', ')', ',', ':']).collect();
        for _ in 0..5000 {
            let mut damaged = pieces.clone();
            let at = random.usize(..pieces.len());
            damaged[at] = if random.u8(..4) == 0 { "" } else { random.choice(&pieces).unwrap() };
            match link(&[&damaged.concat()]) {
                Ok(program) => {
                    let printed = program.to_string();
                    assert_eq!(accept(&printed).to_string(), printed);
                    accepted += 1;
                }
                Err(error) => assert!(error.contains("--> test.fl:"), "{error}"),
            }
        }
    }
    assert!(accepted > 100, "only {accepted} texts reached the printer");
}
