fn counter(step: u32) -> impl FnMut() -> u32 {
    let mut total = 0;
    move || {
        total += step;
        total
    }
}

fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| g(f(x))
}

fn logger<'a>(log: &'a mut Vec<u32>) -> impl FnMut(u32) + 'a {
    move |x| log.push(x)
}

fn twice(mut f: impl FnMut()) {
    f();
    f();
}

fn once<T>(f: impl FnOnce() -> T) -> T {
    f()
}

fn main() {
    let mut next = counter(3);
    let mut log = Vec::new();
    {
        let mut note = logger(&mut log);
        let mut both = || note(next());
        twice(&mut both);
        both();
    }
    let label = compose(|i: usize| log[i] * 2, |n| format!("<{n}>"));
    println!("{} {}", label(0), label(2));
    drop(label);
    let mut copied = 1;
    twice(move || {
        copied *= 5;
        println!("{copied}");
    });
    let owned = once(|| {
        log.push(next());
        log
    });
    println!("{copied} {owned:?}");
}
