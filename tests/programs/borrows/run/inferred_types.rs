// Types that come from a later branch or from a default, and code that `cfg` leaves out.

#![allow(dead_code, redundant_semicolons)]

fn checked(n: i32) -> Result<i32, String> {
    if n < 0 {
        Err("negative")?;
    }
    Ok(n)
}

fn later_branches(owned: String, numbers: [i32; 3]) {
    let text = if owned.len() > 1 { &owned } else { "short" };
    let part = match numbers[0] {
        0 => &[7],
        1 => &numbers[1..],
        _ => &numbers,
    };
    let size = if numbers[0] == 0 { size_of::<u8> } else { size_of::<u32> };
    println!("{text} {part:?} {}", size());
}

struct Counter {
    #[cfg(test)]
    calls: u32,
    total: u32,
}

fn configured() {
    let mut counter = Counter {
        #[cfg(test)]
        calls: 0,
        total: 1,
    };
    #[cfg(test)]
    let counter = ();
    #[cfg(test)]
    {
        counter.calls += 1;
    }
    #[cfg(test)]
    println!("testing");
    match counter.total {
        #[cfg(test)]
        1 => unreachable!(),
        _ => counter.total += 1,
    }
    println!("{} {}", counter.total, cfg!(test));
}

fn main() {
    struct Unused {};
    println!("{:?} {:?}", checked(1), checked(-1));
    later_branches("a".to_string(), [0, 1, 2]);
    later_branches("ab".to_string(), [1, 2, 3]);
    configured();
}
