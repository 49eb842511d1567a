//! Programs that are large in one direction each, for the scale tests and their benchmark.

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
