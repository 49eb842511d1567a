fn positive(x: &mut i32) -> Option<&mut i32> {
    if *x > 0 {
        Some(x)
    } else {
        None
    }
}

fn either<'a>(a: Option<&'a mut i32>, b: Option<&'a mut i32>) -> Option<&'a mut i32> {
    match a {
        Some(r) => Some(r),
        None => b,
    }
}

fn drain(target: Option<&mut i32>) {
    if let Some(r) = target {
        *r -= 2;
    }
}

fn main() {
    let mut x = 3;
    let mut y = 2;
    for _ in 0..4 {
        drain(either(positive(&mut x), positive(&mut y)));
        println!("{} {}", x, y);
    }
    let mut held = None;
    if x < y {
        held = Some(&mut x);
    }
    if let Some(r) = &mut held {
        **r = 40;
    }
    if let Some(r) = held {
        *r += 2;
    }
    println!("{}", x);
}
