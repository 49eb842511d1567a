fn show(x: i64) {
    println!("{} {} {} {} {} {}", x as i8, x as u8, x as i16, x as u16, x as i32, x as u32);
    println!("{} {} {}", x as u64, x as usize, x as isize);
    println!("{} {} {}", x as i8 as u64, x as u32 as i64, x as i16 as u32);
}

fn main() {
    show(-1);
    show(128);
    show(0x1234_5678_9abc_def0);
    show(-9223372036854775808);
    show(4294967295);
    println!("{} {} {} {}", true as i8, 'λ' as u32, 'λ' as u8, 233u8 as char);
}
