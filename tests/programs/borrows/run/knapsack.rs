struct Item {
    name: String,
    weight: usize,
    worth: u32,
}

fn pack(items: &[Item], limit: usize) -> (u32, Vec<&str>) {
    let mut table = vec![vec![0; limit + 1]; items.len() + 1];
    for (i, item) in items.iter().enumerate() {
        let (done, todo) = table.split_at_mut(i + 1);
        let above = &done[i];
        for (room, cell) in todo[0].iter_mut().enumerate() {
            *cell = match room.checked_sub(item.weight) {
                Some(left) => above[room].max(above[left] + item.worth),
                None => above[room],
            };
        }
    }
    let mut room = limit;
    let mut names = Vec::new();
    for (i, item) in items.iter().enumerate().rev() {
        if table[i + 1][room] != table[i][room] {
            names.push(item.name.as_str());
            room -= item.weight;
        }
    }
    (table[items.len()][limit], names)
}

fn main() {
    let mut items = Vec::new();
    for (name, weight, worth) in [("tent", 6, 30), ("rope", 2, 9), ("stove", 4, 22), ("map", 1, 7)] {
        items.push(Item { name: name.into(), weight, worth });
    }
    println!("{:?}", pack(&items, 9));
    println!("{:?}", pack(&items[1..], 5));
}
