fn sift<T, F: Fn(&T, &T) -> bool>(heap: &mut [T], mut at: usize, less: &F) {
    loop {
        let mut top = at;
        for child in [2 * at + 1, 2 * at + 2] {
            if child < heap.len() && less(&heap[top], &heap[child]) {
                top = child;
            }
        }
        if top == at {
            return;
        }
        heap.swap(at, top);
        at = top;
    }
}

fn sort<T>(items: &mut [T], less: impl Fn(&T, &T) -> bool) {
    for at in (0..items.len() / 2).rev() {
        sift(items, at, &less);
    }
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sift(&mut items[..end], 0, &less);
    }
}

fn main() {
    let weights = [31, 4, 15, 92, 65, 35, 8, 97, 23];
    let mut order: Vec<usize> = (0..weights.len()).collect();
    sort(&mut order, |&a, &b| weights[a] < weights[b]);
    println!("{:?}", order);
    let mut copy = weights;
    sort(&mut copy, |a, b| a > b);
    println!("{:?} {:?}", copy, weights);
}
