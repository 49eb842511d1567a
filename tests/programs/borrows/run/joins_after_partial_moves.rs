enum E { A(Box<i32>, i32), B(i32) }
struct S { p: Box<i32>, q: Box<i32>, n: i32 }

fn eat(b: Box<i32>) -> i32 { *b }

fn twice(e: E) -> i32 {
    let first = match e { E::A(b, _) => eat(b), E::B(_) => 0 };
    first + 1
}

fn refill(c: bool) -> i32 {
    let mut s = S { p: Box::new(1), q: Box::new(2), n: 3 };
    let mut other = 0;
    let r;
    if c { other = eat(s.p); r = &mut s.n; } else { r = &mut other; }
    s.p = Box::new(50);
    *r += 7;
    let t = s;
    *t.p + *t.q + t.n + other
}

fn apart(mut e: E) -> i32 {
    let d = 0;
    let r = match e { E::A(_, ref n) => n, E::B(_) => &d };
    if let E::A(ref mut b, _) = e { **b += 1; }
    *r + twice_ref(&e)
}

fn twice_ref(e: &E) -> i32 { match e { E::A(b, _) => **b, E::B(n) => *n } }

fn main() {
    println!("{} {}", twice(E::A(Box::new(1), 20)), twice(E::B(5)));
    println!("{} {}", refill(true), refill(false));
    println!("{} {}", apart(E::A(Box::new(1), 20)), apart(E::B(5)));
}
