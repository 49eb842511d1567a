//! A lazy configuration language. A record's fields may use each other in any order, only what is
//! shown is evaluated, and fuel stops a file that would never end.
//!
//! ```text
//! term := NUMBER | NAME | { NAME = term ... } | ( fn NAME term ) | ( + term term )
//!       | ( . term INDEX ) | ( term term )
//! ```
//!
//! To call a record is to call its first field with the record and then the argument.

use std::error::Error;

use midspan::host::{Hosts, Redirect};
use midspan::lambda::{Builder, Expr, IntOp, Layout, Tag, Var};
use midspan::{Compiler, Limits, Options, Runtime, RuntimeOptions, descend};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FUEL: u64 = 100_000;

/// Builds terms. Each gives a value that is no thunk; variables and fields hold thunks.
struct Reader<'s> {
    b: Builder,
    tokens: &'s [&'s str],
    scope: Vec<(&'s str, Var)>,
}

impl<'s> Reader<'s> {
    fn next(&mut self) -> Result<&'s str> {
        Ok(self.tokens.split_off_first().ok_or("the text ends too soon")?)
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.next()? == token { Ok(()) } else { Err(format!("expected `{token}`").into()) }
    }

    fn declare(&mut self, name: &'s str) -> Var {
        self.scope.push((name, self.b.var(name, Layout::VALUE)));
        self.scope[self.scope.len() - 1].1
    }

    fn term(&mut self) -> Result<Expr> {
        let (b, outer) = (self.b.clone(), self.scope.len());
        let term = descend(|| match self.next()? {
            "{" => self.record(&b),
            "(" => self.form(&b).and_then(|form| self.expect(")").map(|()| form)),
            word => match (word.parse(), self.scope.iter().rfind(|known| known.0 == word)) {
                (Ok(number), _) => Ok(b.int(number)),
                (_, Some(&(_, var))) => Ok(b.force(b.get(var))),
                _ => Err(format!("`{word}` is not defined").into()),
            },
        });
        self.scope.truncate(outer);
        term
    }

    fn form(&mut self, b: &Builder) -> Result<Expr> {
        let keyword = self
            .tokens
            .first()
            .is_some_and(|it| ["fn", "+", "."].contains(it))
            .then(|| self.next());
        Ok(match keyword.transpose()? {
            Some("fn") => b.function([self.next().map(|name| self.declare(name))?], self.term()?),
            Some("+") => b.arithmetic(IntOp::Add, self.term()?, self.term()?),
            Some(_) => b.force(b.field(self.term()?, self.next()?.parse()?)),
            None => b.apply(self.term()?, [b.lazy(self.term()?)]),
        })
    }

    fn record(&mut self, b: &Builder) -> Result<Expr> {
        // The names come first, since any field may use any other.
        let (mut depth, mut vars) = (0, Vec::new());
        for pair in self.tokens.windows(2) {
            match *pair {
                ["{", _] => depth += 1,
                ["}", _] if depth == 0 => break,
                ["}", _] => depth -= 1,
                [name, "="] if depth == 0 => vars.push(self.declare(name)),
                _ => {}
            }
        }
        let field = |&var: &Var| {
            self.next()
                .and_then(|_| self.expect("="))
                .and_then(|()| Ok((var, b.lazy(self.term()?))))
        };
        let fields = vars.iter().map(field).collect::<Result<Vec<_>>>()?;
        self.expect("}")?;
        Ok(b.let_rec(fields, b.block(Tag(0), vars.iter().map(|&var| b.get(var)))))
    }
}

/// The whole value of `text`. The checked VM turns any misuse of a value into an error.
fn evaluate(text: &str) -> Result<String> {
    let spaced = ["(", ")", "{", "}"]
        .iter()
        .fold(text.to_owned(), |text, it| text.replace(it, &format!(" {it} ")));
    let tokens: Vec<_> = spaced.split_whitespace().collect();
    let mut reader = Reader { b: Builder::new(), tokens: &tokens, scope: Vec::new() };
    let term = reader.term()?;
    if let [extra, ..] = reader.tokens {
        return Err(format!("`{extra}` is after the end").into());
    }
    let mut compiler = Compiler::new(Options::new().level(midspan::Level::O0));
    compiler.add(&reader.b.finish("config", term)?)?;

    let mut hosts = Hosts::new();
    hosts.on_apply(|cx, record| {
        Ok(cx.field(record, 0).ok().map(|first| Redirect::new(first, [record])))
    });
    let mut limits = Limits::default();
    limits.fuel = Some(FUEL);
    let mut runtime = Runtime::checked(hosts, RuntimeOptions::new().limits(limits));
    runtime.run(&compiler.compile()?)?;
    runtime.enter(|cx| {
        let value = cx.export("config")?;
        cx.force_deep(value)?;
        Ok(cx.get(value).to_string())
    })
}

fn main() -> Result<()> {
    println!("{}", evaluate(&std::io::read_to_string(std::io::stdin())?)?);
    Ok(())
}

#[test]
fn only_what_is_shown_is_evaluated_and_nothing_runs_for_ever() {
    let endless = "(fn x (x x))";
    for (text, expected) in [
        ("{ url = (+ port 1) port = 8080 }".to_owned(), "(block.0 8081 8080)"),
        (format!("(. {{ bad = ({endless} {endless}) good = 2 }} 1)"), "2"),
        ("({ call = (fn self (fn x (+ x (. self 1)))) step = 10 } 5)".to_owned(), "15"),
        ("{ a = b b = a }".to_owned(), "a lazy value depends on itself"),
        (format!("({endless} {endless})"), "the fuel limit of 100000 steps was passed"),
        ("(1 2)".to_owned(), "cannot call an int"),
        ("{ a = c }".to_owned(), "`c` is not defined"),
    ] {
        assert_eq!(evaluate(&text).unwrap_or_else(|error| error.to_string()), expected, "{text}");
    }
}
