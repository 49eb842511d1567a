use std::collections::BTreeMap;

fn main() {
    let mut stock = BTreeMap::new();
    stock.insert('a', 0);
    for (key, count) in stock.iter() {
        if *count == 0 {
            stock.remove(key);
        }
    }
}
