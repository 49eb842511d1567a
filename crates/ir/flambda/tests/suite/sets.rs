//! Shared sets, held against those of the standard library.

use std::collections::{BTreeSet, HashMap};

use midspan_flambda::{Set, Sets};

fn numbers(sets: &Sets, set: Set) -> Vec<u64> {
    match sets.halves(set) {
        Some(halves) => halves.into_iter().flat_map(|half| numbers(sets, half)).collect(),
        None => set.only().into_iter().collect(),
    }
}

#[test]
fn random_operations_give_the_right_set_in_its_one_form() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut sets, mut forms) = (Sets::default(), HashMap::new());
    let mut made = vec![(Set::EMPTY, BTreeSet::new())];
    for _ in 0..10_000 {
        let number = rng.u64(..40) * 7 + [0, 1 << 32, u64::MAX - 273][rng.usize(..3)];
        let [(a, mut expected), (b, other)] =
            [(); 2].map(|()| made[rng.usize(..made.len())].clone());
        let found = match rng.u8(..8) {
            0..3 => {
                expected.insert(number);
                sets.union(a, Set::of(number))
            }
            3..6 => {
                expected.extend(other);
                sets.union(a, b)
            }
            6 => {
                let number = rng.choice(&expected).map_or(number, |&present| present);
                expected.remove(&number);
                sets.without(a, number)
            }
            _ => {
                expected.retain(|&kept| kept < number);
                sets.below(a, number)
            }
        };
        assert_eq!(numbers(&sets, found), Vec::from_iter(expected.clone()));
        assert_eq!(*forms.entry(expected.clone()).or_insert(found), found);
        made.push((found, expected));
    }
}
