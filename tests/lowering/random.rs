//! Random crossings of mutables, loops, exits, `try` and regions. Each program is made together
//! with its meaning, as a Rust closure.

use fastrand::Rng;

use crate::run::assert_result;

const MUTABLES: usize = 3;
/// How many jumps back a program may take, so that it ends.
const FUEL: i64 = 20;

struct State {
    mutables: [i64; MUTABLES],
    fuel: i64,
}

impl State {
    fn burn(&mut self) -> bool {
        self.fuel -= 1;
        self.fuel > 0
    }
}

enum Escape {
    Exit(usize, i64),
    Raise(i64),
}

type Outcome = Result<i64, Escape>;

struct Term {
    text: String,
    run: Box<dyn Fn(&mut State) -> Outcome>,
}

fn term(text: String, run: impl Fn(&mut State) -> Outcome + 'static) -> Term {
    Term { text, run: Box::new(run) }
}

impl std::fmt::Display for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

const BURN: &str = "(seq (set fuel (int.sub fuel 1)) (int.gt fuel 0))";

struct Generator {
    rng: Rng,
    /// How many labels are in scope. A label is named by its position.
    labels: usize,
}

impl Generator {
    fn term(&mut self, depth: u32) -> Term {
        let m = self.rng.usize(..MUTABLES);
        let Some(depth) = depth.checked_sub(1) else {
            let number = self.rng.i64(0..3);
            return match self.rng.bool() {
                true => term(format!("m{m}"), move |s| Ok(s.mutables[m])),
                false => term(number.to_string(), move |_| Ok(number)),
            };
        };
        match self.rng.u8(..12) {
            0 => self.term(0),
            1 => self.catch(depth),
            2 => self.region(depth),
            3..=6 => self.unary(m, depth),
            _ => self.binary(m, depth),
        }
    }

    fn unary(&mut self, m: usize, depth: u32) -> Term {
        let a = self.term(depth);
        match self.rng.u8(..8) {
            0 => term(format!("(raise {a})"), move |s| Err(Escape::Raise((a.run)(s)?))),
            1 => term(format!("(apply check {a})"), move |s| check((a.run)(s)?)),
            2 => term(format!("(same {a} 0)"), move |s| Ok(((a.run)(s)? == 0).into())),
            3 | 4 if self.labels > 0 => {
                let label = self.rng.usize(..self.labels);
                term(format!("(if {BURN} (exit k{label} {a}) 1)"), move |s| match s.burn() {
                    true => Err(Escape::Exit(label, (a.run)(s)?)),
                    false => Ok(1),
                })
            }
            _ => term(format!("(seq (set m{m} (int.add {a} 1)) m{m})"), move |s| {
                s.mutables[m] = (a.run)(s)? + 1;
                Ok(s.mutables[m])
            }),
        }
    }

    fn binary(&mut self, m: usize, depth: u32) -> Term {
        let (a, b) = (self.term(depth), self.term(depth));
        match self.rng.u8(..7) {
            0 => term(format!("(seq {a} {b})"), move |s| (a.run)(s).and_then(|_| (b.run)(s))),
            1 => term(format!("(int.xor {a} {b})"), move |s| Ok((a.run)(s)? ^ (b.run)(s)?)),
            2 => term(format!("(while (if {BURN} {a} 0) {b})"), move |s| {
                while s.burn() && (a.run)(s)? != 0 {
                    (b.run)(s)?;
                }
                Ok(0)
            }),
            3 => term(format!("(try {a} (with e (int.xor e {b})))"), move |s| match (a.run)(s) {
                Err(Escape::Raise(exception)) => Ok(exception ^ (b.run)(s)?),
                other => other,
            }),
            4 => term(format!("(switch m{m} (case 1..2 {a}) (default {b}))"), move |s| {
                if (1..=2).contains(&s.mutables[m]) { (a.run)(s) } else { (b.run)(s) }
            }),
            _ => {
                let c = self.term(depth);
                term(format!("(if {c} {a} {b})"), move |s| {
                    if (c.run)(s)? != 0 { (a.run)(s) } else { (b.run)(s) }
                })
            }
        }
    }

    fn region(&mut self, depth: u32) -> Term {
        let (a, b) = (self.term(depth), self.term(depth));
        let open = format!("(region (let ((cell (block.0 :local {a})))");
        let both = format!("(int.xor {b} (field.0 cell))");
        match self.rng.u8(..3) {
            0 => term(format!("{open} {both}))"), move |s| Ok((a.run)(s)? ^ (b.run)(s)?)),
            1 => term(format!("{open} (apply :close-region check {both})))"), move |s| {
                check((a.run)(s)? ^ (b.run)(s)?)
            }),
            _ => term(format!("{open} (if (field.0 cell) (exclave {b}) 2)))"), move |s| {
                if (a.run)(s)? != 0 { (b.run)(s) } else { Ok(2) }
            }),
        }
    }

    fn catch(&mut self, depth: u32) -> Term {
        let (first, count, recursive) = (self.labels, self.rng.usize(1..=3), self.rng.bool());
        self.labels = first + count;
        let body = self.term(depth);
        self.labels = if recursive { first + count } else { first };
        let handlers: Vec<_> = (0..count).map(|_| self.term(depth)).collect();
        self.labels = first;
        let with = |(label, body)| format!("(with k{label} (n) (set m0 (int.xor m0 n)) {body})");
        let text: String = (first..).zip(&handlers).map(with).collect();
        term(format!("(catch {} {body} {text})", if recursive { ":rec" } else { "" }), move |s| {
            let mut outcome = (body.run)(s);
            while let Err(Escape::Exit(label, n)) = outcome
                && label >= first
            {
                s.mutables[0] ^= n;
                outcome = (handlers[label - first].run)(s);
            }
            outcome
        })
    }
}

fn check(number: i64) -> Outcome {
    if number & 1 == 1 { Err(Escape::Raise(number)) } else { Ok(number) }
}

/// The text of a program, and its result, which mixes in the last value of each mutable.
fn program(seed: u64) -> (String, i64) {
    let body = Generator { rng: Rng::with_seed(seed), labels: 0 }.term(6);
    let text = format!(
        "(unit main
           (let ((check (fn (n) (if (int.and n 1) (raise n) n)))
                 (:mut fuel {FUEL}) (:mut m0 0) (:mut m1 1) (:mut m2 2)
                 (r (try {body} (with e (int.add e 100)))))
             (int.add (int.add r (int.shl m0 10)) (int.add (int.shl m1 20) (int.shl m2 30)))))"
    );
    let mut state = State { mutables: [0, 1, 2], fuel: FUEL };
    let result = match (body.run)(&mut state) {
        Ok(result) => result,
        Err(Escape::Raise(exception)) => exception + 100,
        Err(Escape::Exit(..)) => unreachable!("each exit is within its catch"),
    };
    let [m0, m1, m2] = state.mutables;
    (text, result + (m0 << 10) + (m1 << 20) + (m2 << 30))
}

#[test]
fn random_programs_compute_what_they_mean() {
    for seed in 0..2000 {
        let (text, result) = program(seed);
        assert_result(&text, &text, result);
    }
}
