//! Generates programs that are each large in one dimension, for the scale tests and their
//! benchmark.

/// One way to be large.
pub struct Case {
    /// What is counted.
    pub name: &'static str,
    /// How many of them Midspan promises to take in its stride.
    pub size: usize,
    /// A function of the unknown int 1, called `one`, and the int that it gives.
    body: fn(usize) -> (String, usize),
}

impl Case {
    /// The `.lam` text at `size`, and the int that its unit `main` exports.
    pub fn program(&self, size: usize) -> (String, usize) {
        let (body, result) = (self.body)(size);
        (format!("(unit main (apply (opaque.value (fn (one) {body})) 1))"), result)
    }
}

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn triangle(n: usize) -> usize {
    n * (n - 1) / 2
}

fn sum(count: usize, term: impl Fn(usize) -> String) -> String {
    each(count, |i| format!("(int.add {} ", term(i))) + "0" + &")".repeat(count)
}

/// `body`, among `n` mutables that start at 1, and then their sum.
fn with_mutables(n: usize, body: &str) -> String {
    let declared = each(n, |i| format!("(:mut m{i} one)"));
    let total = sum(n, |i| format!("m{i}"));
    format!("(let ((same (opaque.value (fn (x) x))) {declared}) {body} {total})")
}

/// Sets a mutable to one more than the next. If each does that in turn, they sum to `2 * n + 1`.
fn step(i: usize, n: usize) -> String {
    format!("(set m{i} (int.add m{} one))", (i + 1) % n)
}

/// `core` within `n` levels, each of which gives the text before and after what it holds.
fn nest(n: usize, level: impl Fn(usize) -> [String; 2], core: &str) -> String {
    let (before, after): (String, Vec<_>) = (0..n).map(|i| level(i).into()).unzip();
    before + core + &after.into_iter().rev().collect::<String>()
}

fn with_bind(body: &str) -> String {
    format!("(let ((bind (opaque.value (fn (m k) (apply k m))))) {body})")
}

/// A level of a nest of closures of every sort, which binds `v{i}` to the unboxed number `i`.
fn mixed_closure(i: usize) -> [String; 2] {
    let bound = format!("(let ((v{i} i64 (int.to.i64 (int.mul one {i}))))");
    let (before, after) = match i % 3 {
        0 => ("(force (lazy", ")))"),
        1 => ("(region (apply bind 0 (fn :local (x)", "))))"),
        _ => (
            "(letrec ((f (fn (x) (apply g x))) (g (fn (x) (if x (apply f 0) ",
            ")))) (apply bind one f)))",
        ),
    };
    [format!("{bound} {before}"), after.into()]
}

/// All the ways.
pub const CASES: &[Case] = &[
    Case { name: "nested operators", size: 100_000, body: |n| (sum(n, |_| "one".into()), n) },
    Case {
        name: "`let`s",
        size: 100_000,
        body: |n| {
            (
                format!(
                    "(let ((x 0)) {}x{})",
                    "(let ((x (int.add x one))) ".repeat(n),
                    ")".repeat(n)
                ),
                n,
            )
        },
    },
    Case {
        name: "nested closures",
        size: 10_000,
        body: |n| {
            let open = each(n, |i| format!("(apply (fn (x{}) ", i + 1));
            let close = each(n, |i| format!(") (int.add x{} one))", n - 1 - i));
            (format!("(let ((x0 0)) {open}x{n}{close})"), n)
        },
    },
    Case {
        name: "cases of a switch",
        size: 20_000,
        body: |n| {
            let cases = each(n, |i| format!("(case {} (int.mul one {i}))", i * i));
            let step = format!("(set total (int.add total (switch (int.mul i i) {cases})))");
            (format!("(let ((:mut total 0)) (for i 0 to {} {step}) total)", n - 1), triangle(n))
        },
    },
    Case {
        name: "live variables",
        size: 70_000,
        body: |n| {
            let bindings = each(n, |i| format!("(x{i} (if one (apply wrap {i}) 0))"));
            let total = sum(n, |i| format!("(field.0 x{i})"));
            (
                format!("(let ((wrap (opaque.value (fn (x) (block.0 x)))) {bindings}) {total})"),
                triangle(n),
            )
        },
    },
    Case {
        name: "mutables in a switch in a loop",
        size: 10_000,
        body: |n| {
            let cases = each(n, |i| format!("(case {i} {})", step(i, n)));
            (with_mutables(n, &format!("(for i 0 to {} (switch i {cases}))", n - 1)), 2 * n + 1)
        },
    },
    Case {
        name: "mutables in nested `try`s",
        size: 10_000,
        body: |n| {
            let level = |i| {
                let handler = format!(") (with e (set m{i} (int.add m{i} e))))");
                [format!("(try (seq (apply same 0) {}", step(i, n)), handler]
            };
            (with_mutables(n, &nest(n, level, "(raise 5)")), 2 * n + 6)
        },
    },
    Case {
        name: "mutables in nested loops",
        size: 10_000,
        body: |n| {
            let level = |i| match i % 2 {
                0 => [format!("(for i 1 to one {}", step(i, n)), ")".into()],
                _ => [format!("(while (int.eq m{i} 1) {}", step(i, n)), ")".into()],
            };
            (with_mutables(n, &nest(n, level, "0")), 2 * n + 1)
        },
    },
    Case {
        name: "unboxed mutables in a state machine",
        size: 3_000,
        body: |n| {
            let declared = each(n, |i| format!("(:mut m{i} (product f64 value) (product 0.0 0))"));
            let states = each(n, |i| {
                let set = format!("(set m{i} (product (int.to.f64 one) (block.0 {i})))");
                format!(
                    "(with k{i} () (if (project 1 m{i}) 0 (seq {set} (exit k{}))))",
                    (i + 1) % n
                )
            });
            let total = sum(n, |i| {
                format!("(int.add (f64.to.int (project 0 m{i})) (field.0 (project 1 m{i})))")
            });
            (format!("(let ({declared}) (catch :rec (exit k0) {states}) {total})"), n + triangle(n))
        },
    },
    Case {
        name: "binds whose results are all used",
        size: 10_000,
        body: |n| {
            let level = |i| [format!("(apply bind {i} (fn (v{i}) "), "))".into()];
            (with_bind(&nest(n, level, &sum(n, |i| format!("v{i}")))), triangle(n))
        },
    },
    Case {
        name: "binds that each use up a variable",
        size: 3_000,
        body: |n| {
            let bound = each(n, |i| format!("(v{i} (int.mul one {i}))"));
            // A prime stride takes each variable once, in an order unlike that of their bindings.
            let used = |i| i * 7919 % n;
            let level = |i| [format!("(apply bind (int.add t v{}) (fn (t) ", used(i)), "))".into()];
            (with_bind(&format!("(let ((t 0) {bound}) {})", nest(n, level, "t"))), triangle(n))
        },
    },
    Case {
        name: "nested lazies, local and recursive closures",
        size: 3_000,
        body: |n| {
            let total = sum(n, |i| format!("(i64.to.int v{i})"));
            (with_bind(&nest(n, mixed_closure, &total)), triangle(n))
        },
    },
    Case {
        name: "loop variables that are divided",
        size: 10_000,
        body: |n| {
            let (params, zeros) = (each(n, |i| format!("(v{i} int)")), " 0".repeat(n));
            let next = each(n, |i| format!(" (int.add v{} 1)", (i + 1) % n));
            let total = sum(n, |i| format!("(int.div v{i} 2)"));
            let body = format!("(if (int.le v0 one) (exit again{next}) {total})");
            (format!("(catch :rec (exit again{zeros}) (with again ({params}) {body}))"), n)
        },
    },
    Case {
        name: "functions whose argument has an unused field",
        size: 10_000,
        body: |n| {
            let bound = each(n, |i| format!("(v{i} (int.mul one {i}))"));
            let wide = format!("(fn (x) {})", sum(n, |i| format!("v{i}")));
            let first = "(fn :inline never (pair) (field.mut.0 pair))";
            let total = sum(n, |_| format!("(apply {first} (block.mut.0 one wide))"));
            let total = format!("(int.add (apply :inline never wide 0) {total})");
            (format!("(let ({bound} (wide {wide})) {total})"), triangle(n) + n)
        },
    },
    Case {
        name: "calls that a few functions reach",
        size: 10_000,
        body: |n| {
            let long = format!("(fn (x) {} x)", "(opaque.value x)".repeat(n));
            let stores = "(set_field.0 c (opaque.value 0)) (set_field.0 c (fn (x) one))";
            let total = sum(n, |_| "(apply (field.mut.0 c) 0)".into());
            let change = format!("(apply :inline never (fn (c) {stores}) c)");
            (format!("(let ((c (block.mut.0 {long}))) {change} {total})"), n)
        },
    },
    Case {
        name: "arguments",
        size: 300,
        body: |n| {
            let (params, args) =
                (each(n, |i| format!("x{i} ")), each(n, |i| format!(" (int.mul one {i})")));
            let function = format!("(fn ({params}) {})", sum(n, |i| format!("x{i}")));
            (format!("(apply (opaque.value {function}){args})"), triangle(n))
        },
    },
    Case {
        name: "unboxed results",
        size: 75,
        body: |n| {
            let layout = format!("(product{})", " i64".repeat(n));
            let results = each(n, |i| format!(" (int.to.i64 (int.mul x {i}))"));
            let call = format!(
                "(apply :returns {layout} (opaque.value (fn :returns {layout} (x) (product{results}))) one)"
            );
            let total = sum(n, |i| format!("(i64.to.int (project {i} all))"));
            (format!("(let ((all {layout} {call})) {total})"), triangle(n))
        },
    },
    Case {
        name: "nested calls that allocate",
        size: 5_000_000,
        body: |n| {
            let step = "(let ((cell (opaque.value (block.0 one)))) (int.add (apply deep (int.sub n 1)) (field.0 cell)))";
            (format!("(letrec ((deep (fn (n) (if n {step} 0)))) (apply deep {n}))"), n)
        },
    },
];
