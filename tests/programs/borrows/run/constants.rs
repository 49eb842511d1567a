#[derive(Clone, Copy)]
enum Light {
    Red,
    Amber,
    Green,
}

const CYCLE: u8 = 2 * HALF + 1;
const HALF: u8 = 3;
const START: (Light, u8) = (Light::Red, HALF);

#[inline]
fn advance(light: &mut Light) {
    *light = match *light {
        Light::Red => Light::Green,
        Light::Green => Light::Amber,
        Light::Amber => Light::Red,
    };
}

fn main() {
    let mut state = START;
    for i in 0..=CYCLE {
        advance(&mut state.0);
        match i {
            HALF => state.1 += 10,
            _ => state.1 += state.0 as u8,
        }
    }
    println!("{} {} {{done}}", state.1, START.1);
    assert!(state.1 > HALF);
    assert_eq!(CYCLE, 7);
}
