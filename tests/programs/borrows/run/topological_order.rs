use std::collections::{BTreeMap, VecDeque};

fn order<'a>(rules: &[(&'a str, &'a str)]) -> Result<Vec<&'a str>, Vec<&'a str>> {
    let mut waiting: BTreeMap<&str, usize> = BTreeMap::new();
    let mut after: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &(first, second) in rules {
        waiting.entry(first).or_insert(0);
        *waiting.entry(second).or_insert(0) += 1;
        after.entry(first).or_default().push(second);
    }
    let mut ready: VecDeque<&str> = waiting.iter().filter(|(_, n)| **n == 0).map(|(job, _)| *job).collect();
    let mut done = Vec::new();
    while let Some(job) = ready.pop_front() {
        waiting.remove(job);
        done.push(job);
        for next in after.remove(job).unwrap_or_default() {
            let count = waiting.get_mut(next).unwrap();
            *count -= 1;
            if *count == 0 {
                ready.push_back(next);
            }
        }
    }
    if waiting.is_empty() {
        Ok(done)
    } else {
        Err(waiting.keys().copied().collect())
    }
}

fn main() {
    let mut rules = vec![("mix", "knead"), ("knead", "bake"), ("heat", "bake"), ("weigh", "mix")];
    println!("{:?}", order(&rules));
    rules.push(("bake", "knead"));
    println!("{:?}", order(&rules));
}
