mod stock {
    use std::collections::BTreeMap;

    pub const LOW: u32 = 3;

    #[derive(Default)]
    pub struct Store {
        shelves: BTreeMap<String, u32>,
    }

    impl Store {
        pub fn shelf(&mut self, name: &str) -> &mut u32 {
            self.shelves.entry(name.to_string()).or_insert(0)
        }
    }

    pub mod report {
        use super::{Store, LOW};

        pub fn low(store: &Store) -> impl Iterator<Item = &str> + '_ {
            store.shelves.iter().filter(|(_, count)| **count < LOW).map(|(name, _)| name.as_str())
        }
    }
}

mod orders {
    use crate::stock::Store;

    pub fn ship(store: &mut Store, name: &str, count: u32) -> Result<u32, u32> {
        let shelf = store.shelf(name);
        *shelf = shelf.checked_sub(count).ok_or(*shelf)?;
        Ok(*shelf)
    }
}

use stock::report::low as running_low;

fn main() {
    let mut store = stock::Store::default();
    *store.shelf("nails") += 10;
    *store.shelf("glue") += stock::LOW + 1;
    for (name, count) in [("glue", 2), ("nails", 11), ("tape", 1), ("nails", 4)] {
        println!("{name}: {:?}", orders::ship(&mut store, name, count));
    }
    println!("{:?}", running_low(&store).collect::<Vec<_>>());
}
