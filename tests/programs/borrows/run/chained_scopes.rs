enum Term<'s> {
    Number(i32),
    Name(&'s str),
    Sum(&'s [Term<'s>]),
    Let(&'s str, &'s Term<'s>, &'s Term<'s>),
}

struct Scope<'p, 's> {
    name: &'s str,
    value: i32,
    parent: Option<&'p Scope<'p, 's>>,
}

fn evaluate<'s>(term: &Term<'s>, scope: Option<&Scope<'_, 's>>) -> Result<i32, &'s str> {
    match *term {
        Term::Number(n) => Ok(n),
        Term::Name(name) => {
            let mut at = scope;
            while let Some(found) = at {
                if found.name == name {
                    return Ok(found.value);
                }
                at = found.parent;
            }
            Err(name)
        }
        Term::Sum(terms) => {
            let mut total = 0;
            for term in terms {
                total += evaluate(term, scope)?;
            }
            Ok(total)
        }
        Term::Let(name, bound, body) => {
            let inner = Scope { name, value: evaluate(bound, scope)?, parent: scope };
            evaluate(body, Some(&inner))
        }
    }
}

fn main() {
    let parts = [Term::Name("x"), Term::Name("y"), Term::Number(1)];
    let sum = Term::Sum(&parts);
    let shadow = Term::Let("x", &sum, &sum);
    let with_y = Term::Let("y", &Term::Number(20), &shadow);
    let with_x = Term::Let("x", &Term::Number(300), &with_y);
    for term in [&sum, &with_y, &with_x] {
        println!("{:?}", evaluate(term, None));
    }
}
