#[derive(Debug)]
enum Refusal {
    NoSuchSeat(usize),
    Taken { by: String },
}

fn book<'a>(seats: &'a mut [Option<String>], seat: usize, name: &str) -> Result<&'a mut String, Refusal> {
    match seats.get_mut(seat).ok_or(Refusal::NoSuchSeat(seat))? {
        Some(holder) => Err(Refusal::Taken { by: holder.clone() }),
        free => {
            *free = Some(name.to_string());
            Ok(free.as_mut().unwrap())
        }
    }
}

fn show(seats: &[Option<String>]) {
    for seat in seats {
        match seat {
            Some(name) => print!("[{name:<5}]"),
            None => print!("[     ]"),
        }
    }
    println!();
}

fn main() {
    let mut seats = vec![None; 3];
    println!("{:?}", book(&mut seats, 3, "Eli"));
    for (seat, name) in [(2, "Ravi"), (0, "Jo"), (2, "Lena"), (1, "Sam")] {
        book(&mut seats, seat, name).unwrap().push('*');
        show(&seats);
    }
}
