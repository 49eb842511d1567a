fn aim_at_larger<'a>(aim: &mut &'a mut i32, other: &'a mut i32) {
    if *other > **aim {
        **aim = -**aim;
        *aim = other;
    }
}

fn inner<'s>(outer: &'s mut &mut i32) -> &'s mut i32 {
    outer
}

fn through<'a>(outer: &&'a i32) -> &'a i32 {
    *outer
}

fn write(out: &mut &mut [u8], bytes: &[u8]) {
    let (head, tail) = std::mem::take(out).split_at_mut(bytes.len());
    head.copy_from_slice(bytes);
    *out = tail;
}

fn main() {
    let (mut x, mut y, mut z) = (3, 8, 5);
    let mut aim = &mut x;
    aim_at_larger(&mut aim, &mut y);
    aim_at_larger(&mut aim, &mut z);
    *inner(&mut aim) += 100;
    let mut twice = &mut aim;
    let thrice = &mut twice;
    ***thrice *= 2;
    let kept = {
        let short = &y;
        through(&short)
    };
    println!("{x} {kept} {z}");

    let mut buffer = [0; 7];
    let mut out = &mut buffer[1..];
    write(&mut out, &[1, 2]);
    write(&mut out, &[7, 8, 9]);
    println!("{} left", out.len());
    println!("{:?}", buffer);
}
