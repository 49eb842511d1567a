#[derive(Debug)]
enum Expr {
    Number(i64),
    Binary(Box<Expr>, char, Box<Expr>),
}

#[derive(Debug)]
enum Error {
    End,
    Unexpected(char),
    ByZero,
}

fn atom(input: &mut &[u8]) -> Result<Expr, Error> {
    let (&first, rest) = input.split_first().ok_or(Error::End)?;
    *input = rest;
    match first {
        b'(' => {
            let inner = expression(input, 1)?;
            let [b')', rest @ ..] = *input else {
                return Err(Error::End);
            };
            *input = rest;
            Ok(inner)
        }
        b'0'..=b'9' => Ok(Expr::Number((first - b'0') as i64)),
        other => Err(Error::Unexpected(other as char)),
    }
}

fn expression(input: &mut &[u8], least: u8) -> Result<Expr, Error> {
    let mut left = atom(input)?;
    while let Some(&op) = input.first() {
        let power = match op {
            b'+' | b'-' => 1,
            b'*' | b'/' => 2,
            _ => 0,
        };
        if power < least {
            break;
        }
        *input = &input[1..];
        let right = expression(input, power + 1)?;
        left = Expr::Binary(Box::new(left), op as char, Box::new(right));
    }
    Ok(left)
}

fn value(expr: &Expr) -> Result<i64, Error> {
    match expr {
        Expr::Number(n) => Ok(*n),
        Expr::Binary(a, op, b) => match (value(a)?, op, value(b)?) {
            (a, '+', b) => Ok(a + b),
            (a, '-', b) => Ok(a - b),
            (a, '*', b) => Ok(a * b),
            (_, _, 0) => Err(Error::ByZero),
            (a, _, b) => Ok(a / b),
        },
    }
}

fn main() {
    println!("{:?}", expression(&mut "1+2*3".as_bytes(), 1));
    for text in ["9-3-2", "(1+2)*(8-3)/4", "7/(2-2)", "4*", "2+x"] {
        let result = expression(&mut text.as_bytes(), 1).and_then(|expr| value(&expr));
        println!("{text:>14} = {result:?}");
    }
}
