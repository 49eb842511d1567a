enum Expr {
    Number(i64),
    Variable,
    Add(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
}
use Expr::*;

impl Expr {
    fn fold(&mut self) {
        match self {
            Add(a, b) => {
                a.fold();
                b.fold();
                if let (Number(x), Number(y)) = (&**a, &**b) {
                    *self = Number(*x + *y);
                }
            }
            Negate(a) => {
                a.fold();
                if let Number(x) = **a {
                    *self = Number(-x);
                }
            }
            _ => {}
        }
    }

    fn size(&self) -> usize {
        match self {
            Add(a, b) => 1 + a.size() + b.size(),
            Negate(a) => 1 + a.size(),
            _ => 1,
        }
    }

    fn eval(self, at: i64) -> i64 {
        match self {
            Number(n) => n,
            Variable => at,
            Add(a, b) => a.eval(at) + b.eval(at),
            Negate(a) => -a.eval(at),
        }
    }
}

fn main() {
    let sum = Add(Box::new(Number(2)), Box::new(Number(40)));
    let mut e = Add(Box::new(Variable), Box::new(Negate(Box::new(sum))));
    println!("{}", e.size());
    e.fold();
    println!("{} {}", e.size(), e.eval(5));
}
