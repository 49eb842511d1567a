fn eat(b: Box<u32>) -> u32 {
    *b
}

fn run(n: u32) -> u32 {
    let mut b = Box::new(n);
    let late;
    let mut sum = 0;
    if n % 2 == 0 {
        late = eat(b);
    } else {
        late = 0;
    }
    b = Box::new(late + 1);
    for i in 0..n {
        sum += eat(b);
        b = Box::new(i * i);
    }
    let last = loop {
        if sum % 4 == 0 {
            break b;
        }
        sum += 1;
    };
    sum + *last
}

fn main() {
    for n in 0..5 {
        println!("{}", run(n));
    }
}
