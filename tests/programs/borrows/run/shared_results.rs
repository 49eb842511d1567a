struct Point {
    x: i32,
    y: i32,
}

fn larger<'a>(a: &'a i32, b: &'a i32) -> &'a i32 {
    if *a > *b {
        a
    } else {
        b
    }
}

fn bump_and_view(p: &mut Point) -> &i32 {
    p.x += 5;
    larger(&p.x, &p.y)
}

fn inner<'a>(r: &&'a Point) -> &'a i32 {
    &r.y
}

fn main() {
    let mut p = Point { x: 0, y: 7 };
    for _ in 0..3 {
        let v = bump_and_view(&mut p);
        println!("{}", v);
    }
    let y;
    {
        let r = &p;
        y = inner(&r);
    }
    println!("{} {}", y, larger(y, &100));
}
