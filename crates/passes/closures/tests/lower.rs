//! One snapshot for each representation, and the limits of size.

use midspan_base::Sources;
use midspan_flambda::{Program, parse, validate};

/// Lowers `text`, checks that the result is valid, reads back and stays as it is, and prints it.
fn lower(text: &str) -> String {
    let read = |text: &str| {
        let (mut sources, mut program) = (Sources::new(), Program::new());
        let file = sources.add("test.fl", text);
        parse(&sources, file, &mut program).unwrap_or_else(|e| panic!("{}", e.render(&sources)));
        program
    };
    let mut program = read(text);
    midspan_closures::lower(&mut program);
    assert_eq!(validate(&program), Ok(()));
    let printed = program.to_string();
    let mut again = read(&printed);
    midspan_closures::lower(&mut again);
    assert!(again.to_string() == printed);
    printed
}

macro_rules! snapshots {
    ($($name:ident: $text:literal,)+) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(format!("{}\n----\n{}", $text.trim(), lower($text)));
            });
        }
    )+};
}

snapshots! {
    static_group_reuses_its_symbol: "
static $f = closure @f
group &0 = @f, @g
function @f (value) -> value closure self {
k0(x):
  g = sibling @g of @f(self)
  %0 = block.0(self, g, $f)
  tail call @g[g](%0)
}
function @g (value) -> value closure self {
k0(x):
  f = closures &0
  tail apply f(self)
}",

    unboxed_captures_come_first: "
group &0 = @f captures (value, f64, value, i32)
function @make (value) -> value {
k0(x):
  f = closures &0(x, 1.5, 7, 2i32)
  tail call @f[f](0)
}
function @f (value) -> value closure self {
k0(y):
  a = slot.0 of @f(self)
  b: f64 = slot.1 of @f(self)
  c = slot.2 of @f(self)
  d: i32 = slot.3 of @f(self)
  return a
}",

    recursive_group_shares_one_record: "
group &0 = @f, @g, @h captures (value)
function @make (value) -> value {
k0(x):
  f = closures &0(x)
  h = sibling @h of @f(f)
  return h
}
function @f (value) -> value closure self {
k0(y):
  f = sibling @f of @f(self)
  return f
}
function @g (value) -> value closure self {
k0(y):
  x = slot.0 of @g(self)
  f = sibling @f of @g(self)
  h = sibling @h of @g(self)
  tail call @h[h](f)
}
function @h (value) -> value closure self {
k0(y):
  if y then k1 else k2
k1:
  a = slot.0 of @h(self)
  return a
k2:
  b = slot.0 of @h(self)
  return b
}",

    closure_in_a_closure: "
group &outer = @outer captures (value)
group &inner = @inner captures (value, value)
function @outer (value) -> value closure self {
k0(y):
  x = slot.0 of @outer(self)
  inner = closures &inner(x, self)
  return inner
}
function @inner (value) -> value closure self {
k0(z):
  outer = slot.1 of @inner(self)
  x = slot.0 of @outer(outer)
  return x
}",

    local_group_stays_in_its_region: "
group &0 = @f, @g captures (value)
function @make (value) -> value {
k0(x):
  r = begin_region
  f = closures &0(x) in r
  end_region(r)
  return 0
}
function @f (value) -> value closure self {
k0(y):
  return y
}
function @g (value) -> value closure self {
k0(y):
  return y
}",
}

#[test]
fn numbers_past_the_limit_of_a_record_are_boxed() {
    let printed = lower(&format!(
        "group &0 = @f captures (value, {}i32)
function @f (value) -> value closure self {{
k0(x):
  last: f64 = slot.65000 of @f(self)
  past: i32 = slot.65001 of @f(self)
  f = closures &0(x, {}past)
  return f
}}",
        "f64, ".repeat(65_000),
        "last, ".repeat(65_000),
    ));
    let expected = "
  last = word.f64.64999(self)
  %0 = word.value.65001(self)
  past = unbox.i32(%0)
  %1: value = box.i32(past)
  f = record @f(last, ";
    assert!(printed.contains(expected));
    assert!(printed.contains("last, x, %1)\n"));
}

#[test]
fn deeply_nested_closures() {
    const DEPTH: usize = 10_000;
    let level = |i| {
        let next = (i + 1) % DEPTH;
        format!(
            "group &{i} = @{i} captures (value)\nfunction @{i} (value) -> value closure self {{
k0(y):\nx = slot.0 of @{i}(self)\nf = closures &{next}(x)\nreturn f\n}}\n"
        )
    };
    let printed = lower(&(0..DEPTH).map(level).collect::<String>());
    assert_eq!(printed.matches("f = record @").count(), DEPTH);
}
