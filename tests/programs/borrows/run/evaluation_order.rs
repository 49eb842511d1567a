fn tick(clock: &mut i32) -> i32 {
    *clock += 1;
    *clock
}

fn digits(a: i32, b: i32, c: i32) -> i32 {
    a * 100 + b * 10 + c
}

struct Two {
    first: i32,
    second: i32,
}

fn main() {
    let mut t = 0;
    println!("{}", digits(t, tick(&mut t), t));
    let sum =
        t + {
            t = 5;
            t
        } + t;
    println!("{}", sum);
    t += {
        t = 1;
        2
    };
    let two = Two { second: tick(&mut t), first: tick(&mut t) };
    println!("{} {}", two.first, two.second);
    let lazy = tick(&mut t) > 100 && tick(&mut t) > 0 || tick(&mut t) > 0 || tick(&mut t) > 0;
    let eager = (tick(&mut t) > 100) & (tick(&mut t) > 0);
    println!("{} {} {}", lazy, eager, t);
}
