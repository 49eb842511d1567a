fn ordered<'a>(pair: (&'a mut i32, &'a mut i32)) -> (&'a mut i32, &'a mut i32) {
    if *pair.0 <= *pair.1 {
        pair
    } else {
        (pair.1, pair.0)
    }
}

fn main() {
    let mut a = 84;
    let mut b = 30;
    loop {
        let (low, high) = ordered((&mut a, &mut b));
        if *low == 0 {
            break;
        }
        *high -= *low;
    }
    println!("{} {}", a, b);
    let step = 5;
    let mut mixed = (&mut a, (&step, 1));
    *mixed.0 += *mixed.1.0;
    mixed.0 = &mut b;
    *mixed.0 += mixed.1.1;
    println!("{} {}", a, b);
}
