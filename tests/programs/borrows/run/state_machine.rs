use std::mem;

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    Filling(Vec<String>),
    Paying { basket: Vec<String>, due: u32 },
}

enum Event<'a> {
    Add(&'a str),
    Checkout,
    Coin(u32),
}

fn step(state: &mut State, event: &Event, sold: &mut Vec<String>) {
    *state = match (mem::take(state), event) {
        (State::Idle, Event::Add(name)) => State::Filling(vec![name.to_string()]),
        (State::Filling(mut basket), Event::Add(name)) => {
            basket.push(name.to_string());
            State::Filling(basket)
        }
        (State::Filling(basket), Event::Checkout) => State::Paying { due: 3 * basket.len() as u32, basket },
        (State::Paying { basket, due }, &Event::Coin(n)) if n < due => State::Paying { basket, due: due - n },
        (State::Paying { basket, .. }, Event::Coin(_)) => {
            sold.extend(basket);
            State::Idle
        }
        (same, _) => same,
    };
}

fn main() {
    use Event::*;
    let mut state = State::default();
    let mut sold = Vec::new();
    for event in &[Coin(1), Add("tea"), Add("bun"), Checkout, Add("jam"), Coin(2), Coin(5)] {
        step(&mut state, event, &mut sold);
        println!("{:?}", state);
    }
    println!("{:?}", sold);
}
