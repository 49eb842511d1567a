enum Shape {
    Dot,
    Circle { radius: u32 },
    Frame(u32, Option<(u32, bool)>),
}

fn grow(shape: &mut Shape) {
    match shape {
        Shape::Dot => *shape = Shape::Circle { radius: 1 },
        Shape::Circle { radius: 2 } => *shape = Shape::Frame(2, None),
        Shape::Circle { radius } => *radius += 1,
        Shape::Frame(w, Some((h, true))) => *w += *h,
        Shape::Frame(_, Some((_, open))) => *open = true,
        Shape::Frame(w, rest) => *rest = Some((*w + 1, false)),
    }
}

fn area(shape: &Shape) -> u32 {
    match *shape {
        Shape::Dot => 0,
        Shape::Circle { ref radius } => 3 * *radius * *radius,
        Shape::Frame(w, Some((h, _))) => w * h,
        Shape::Frame(w, None) => w,
    }
}

fn main() {
    let mut shape = Shape::Dot;
    for _ in 0..7 {
        grow(&mut shape);
        println!("{}", area(&shape));
    }
    if let Shape::Frame(ref mut w, _) = shape {
        *w = 1;
    }
    let &(a, b) = &(area(&shape), 'x');
    println!("{} {}", a, b);
}
