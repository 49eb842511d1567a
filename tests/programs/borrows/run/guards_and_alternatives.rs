enum Token {
    Number(i32),
    Minus(i32),
    Letter(char),
}

fn weigh(token: &mut Token) -> i32 {
    match token {
        Token::Number(n) | Token::Minus(n) if *n > 9 => {
            *n /= 10;
            1
        }
        Token::Number(0 | 1) => 2,
        Token::Number(_) | Token::Minus(-5..=5) => 3,
        Token::Letter('a'..='z') => 4,
        _ => 5,
    }
}

fn main() {
    let mut t = Token::Number(150);
    for _ in 0..3 {
        println!("{}", weigh(&mut t));
    }
    println!("{} {}", weigh(&mut Token::Minus(-5)), weigh(&mut Token::Minus(7)));
    println!("{} {}", weigh(&mut Token::Letter('q')), weigh(&mut Token::Letter('é')));
}
