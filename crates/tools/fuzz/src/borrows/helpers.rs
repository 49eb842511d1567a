//! The fixed items that generated programs use. A program gets only those that it names.

use std::collections::BTreeSet;

use super::syntax::words;

/// Each item, after the words that must all be in a program for the item to be needed.
const ITEMS: &[(&str, &str)] = &[
    ("show", "fn show(n: i32) { println!(\"{}\", n); }"),
    ("slot", "fn slot(n: i32) -> usize { (n & 1) as usize }"),
    ("Pair", "struct Pair { a: i32, b: Box<i32> }"),
    ("add", "impl Pair { fn add(&mut self, n: i32) { self.a += n; } }"),
    (
        "smaller",
        "impl Pair {
    fn smaller(&mut self) -> &mut i32 { if self.a < *self.b { &mut self.a } else { &mut *self.b } }
}",
    ),
    (
        "larger",
        "impl Pair { fn larger(&self) -> &i32 { if self.a < *self.b { &*self.b } else { &self.a } } }",
    ),
    (
        "view",
        "impl Pair { fn view(&mut self) -> View<'_, '_> { View { m: &mut self.a, s: &*self.b } } }",
    ),
    ("Node", "struct Node { value: i32, next: Option<Box<Node>> }"),
    (
        "sum",
        "fn sum(list: &Option<Box<Node>>) -> i32 {
    match list { Some(node) => node.value + 2 * sum(&node.next), None => 0 }
}",
    ),
    ("View", "struct View<'a, 'b> { m: &'a mut i32, s: &'b i32 }"),
    ("seen", "impl<'a, 'b> View<'a, 'b> { fn seen(&self) -> &'b i32 { self.s } }"),
    ("peek", "impl<'a, 'b> View<'a, 'b> { fn peek(&self) -> &i32 { &*self.m } }"),
    (
        "edit",
        "impl<'a, 'b> View<'a, 'b> { fn edit(&mut self) -> &mut i32 { *self.m += *self.s; self.m } }",
    ),
    ("aim", "impl<'a, 'b> View<'a, 'b> { fn aim(&mut self, m: &'a mut i32) { self.m = m; } }"),
    ("Either", "enum Either<'a> { Unique(&'a mut i32), Common(&'a i32), Plain(i32) }"),
    (
        "read",
        "impl<'a> Either<'a> {
    fn read(&self) -> &i32 {
        match self { Either::Unique(r) => &**r, Either::Common(r) => *r, Either::Plain(n) => n }
    }
}",
    ),
    (
        "unique",
        "fn unique<'a>(it: Either<'a>) -> Option<&'a mut i32> {
    match it { Either::Unique(r) => Some(r), _ => None }
}",
    ),
    ("Holder", "struct Holder<'a, T> { r: &'a mut T }"),
    ("held", "impl<'a, T> Holder<'a, T> { fn held(&self) -> &T { &*self.r } }"),
    ("release", "fn release<'a, T>(it: Holder<'a, T>) -> &'a mut T { it.r }"),
    (
        "Walk",
        "struct Walk<'a> { at: Option<&'a mut Node> }
impl<'a> Iterator for Walk<'a> {
    type Item = &'a mut i32;
    fn next(&mut self) -> Option<&'a mut i32> {
        let node = self.at.take()?;
        *self = walk(&mut node.next);
        Some(&mut node.value)
    }
}",
    ),
    (
        "walk",
        "fn walk(list: &mut Option<Box<Node>>) -> Walk<'_> {
    Walk { at: match list { Some(node) => Some(&mut **node), None => None } }
}",
    ),
    (
        "Steps",
        "struct Steps<'a> { total: &'a mut i32, left: i32 }
impl<'a> Iterator for Steps<'a> {
    type Item = i32;
    fn next(&mut self) -> Option<i32> {
        if self.left == 0 { None } else { *self.total += self.left; self.left -= 1; Some(self.left) }
    }
}",
    ),
    ("choose", "fn choose<T>(n: i32, a: T, b: T) -> T { if n % 2 == 0 { a } else { b } }"),
    ("store", "fn store<T>(place: &mut T, value: T) { *place = value; }"),
    ("inside", "fn inside<'a, 'b, T>(r: &'a mut &'b mut T) -> &'a mut T { &mut **r }"),
    ("through", "fn through<'a, 'b, T>(r: &'a &'b T) -> &'b T { *r }"),
    (
        "present",
        "fn present<T>(it: &mut Option<T>) -> Option<&mut T> {
    match it { Some(r) => Some(r), None => None }
}",
    ),
    (
        "both",
        "fn both<'a>(a: Option<&'a mut i32>, b: Option<&i32>) -> Option<&'a mut i32> {
    let r = a?; *r += 1; *r += *b?; Some(r)
}",
    ),
    (
        "Source",
        "trait Source {
    type Item;
    fn part(&mut self) -> &mut Self::Item;
    fn renew(&mut self, new: Self::Item) -> Self::Item { std::mem::replace(self.part(), new) }
}",
    ),
    (
        "Source Pair",
        "impl Source for Pair { type Item = i32; fn part(&mut self) -> &mut i32 { &mut *self.b } }",
    ),
    (
        "Source View",
        "impl<'a, 'b> Source for View<'a, 'b> {
    type Item = &'b i32;
    fn part(&mut self) -> &mut &'b i32 { &mut self.s }
    fn renew(&mut self, new: &'b i32) -> &'b i32 { *self.m += 1; std::mem::replace(&mut self.s, new) }
}",
    ),
    (
        "Source Holder",
        "impl<'a, T> Source for Holder<'a, T> { type Item = T; fn part(&mut self) -> &mut T { self.r } }",
    ),
    ("part_of", "fn part_of<S: Source>(it: &mut S) -> &mut S::Item { it.part() }"),
    (
        "renewed",
        "fn renewed<S: Source>(it: &mut S, new: S::Item) -> S::Item { it.renew(new) }",
    ),
    (
        "trade",
        "fn trade<A: Source, B: Source<Item = A::Item>>(a: &mut A, b: &mut B) {
    std::mem::swap(a.part(), b.part());
}",
    ),
    ("call", "fn call<R, F: Fn(i32) -> R>(f: F, n: i32) -> R { let r = f(n); f(1); r }"),
    ("call_mut", "fn call_mut<R, F: FnMut(i32) -> R>(mut f: F, n: i32) -> R { f(1); f(n) }"),
    ("call_once", "fn call_once<R, F: FnOnce(i32) -> R>(f: F, n: i32) -> R { f(n) }"),
    ("bound", "fn bound<R, F: Fn(i32) -> R>(f: F) -> F { f }"),
    ("bound_mut", "fn bound_mut<R, F: FnMut(i32) -> R>(f: F) -> F { f }"),
    ("bound_once", "fn bound_once<R, F: FnOnce(i32) -> R>(f: F) -> F { f }"),
    (
        "each",
        "fn each<F: FnMut(&mut i32)>(items: &mut [i32], mut f: F) { for r in items.iter_mut() { f(r); } }",
    ),
    (
        "project",
        "fn project<F: FnOnce(&mut Pair) -> &mut i32>(p: &mut Pair, f: F) -> &mut i32 { f(p) }",
    ),
];

/// The items that `program` needs, directly or through other items.
pub(super) fn needed_by(program: &str) -> String {
    let mut named: BTreeSet<_> = words(program).collect();
    let is_needed = |keys: &str, named: &BTreeSet<&str>| words(keys).all(|it| named.contains(it));
    loop {
        let count = named.len();
        if named.contains("part") || named.contains("renew") {
            named.insert("Source");
        }
        for (keys, item) in ITEMS {
            if is_needed(keys, &named) {
                named.extend(words(item));
            }
        }
        if named.len() == count {
            let needed = ITEMS.iter().filter(|(keys, _)| is_needed(keys, &named));
            return needed.flat_map(|(_, item)| [item, "\n"]).collect();
        }
    }
}
