struct Body {
    position: (i32, i32),
    speed: (i32, i32),
}

fn step(position: &mut i32, speed: &mut i32) {
    *position += *speed;
    if *position < 0 || *position > 9 {
        *speed = -*speed;
        *position += 2 * *speed;
    }
}

fn main() {
    let mut body = Box::new(Body { position: (1, 8), speed: (4, 3) });
    for _ in 0..5 {
        step(&mut body.position.0, &mut body.speed.0);
        let Body { position: (_, y), speed: (_, dy) } = &mut *body;
        step(y, dy);
        println!("{} {}", body.position.0, body.position.1);
    }
}
