//! Limits hold, tail calls and garbage take no space, and depth costs no Rust stack.

use midspan::Limits;

use crate::{assert_gives, hosts};

fn tight() -> Limits {
    let mut limits = Limits::default();
    (limits.heap, limits.stack) = (1 << 16, 1 << 12);
    limits
}

#[test]
fn each_limit_is_a_fault_that_names_it() {
    let mut fuel = Limits::default();
    fuel.fuel = Some(1000);
    for body in ["(while 1 0)", "(letrec ((t (lazy t))) (apply t 0))"] {
        assert_gives(&hosts(), fuel, body, "error: the fuel limit of 1000 steps was passed");
    }

    let stack = "error: stack overflow: the stack limit of 4096 bytes was passed";
    for call in ["(tag (apply f x))", "(apply f x x)"] {
        assert_gives(
            &hosts(),
            tight(),
            &format!("(letrec ((f (fn (x) {call}))) (apply f 0))"),
            stack,
        );
    }
    let heap = "error: the heap limit of 65536 bytes was passed; `Limits::heap` sets it";
    for body in [
        "(let ((:mut list 0)) (while 1 (set list (block.0 list))))",
        "(array.new.value 4611686018427387903 0)",
    ] {
        assert_gives(&hosts(), tight(), body, heap);
    }
}

#[test]
fn tail_calls_and_cyclic_garbage_take_no_space() {
    for next in [
        "(apply :returns int f m)",
        "(apply (fn (a) f) 0 m)",
        "(apply (apply (fn (a b) (apply f b)) 0) m)",
        "(catch (try (raise m) (with e (apply f e))) (with k () 0))",
        "(region (apply :close-region f (field.0 (block.0 :local m))))",
        "(region (catch (exclave (apply f m)) (with k () 0)))",
        "(letrec ((ring (block.0 m ring))) (apply f (field.0 ring)))",
    ] {
        let body = format!(
            "(letrec ((f (fn :returns int (n) (let ((m (int.sub n 1))) (if n {next} 7)))))
               (apply f 20000))"
        );
        assert_gives(&hosts(), tight(), &body, "7");
    }
}

#[test]
fn depth_and_length_need_little_rust_stack() {
    let count = 100_000;
    let lets: String = (0..count).map(|n| format!("(v{} (int.add v{n} 1))", n + 1)).collect();
    let bodies = [
        format!(
            "(letrec ((build (fn (n) (if n (block.0 (apply build (int.sub n 1))) 0)))
                      (length (fn (l) (if l (int.add 1 (apply length (field.0 l))) 0))))
               (apply length (apply build {count})))"
        ),
        format!(
            "(let ((:mut t 0))
               (for i 1 to {count} (let ((u t)) (set t (lazy (int.add 1 (force u))))))
               (force t))"
        ),
        format!("(let ((v0 0) {lets}) v{count})"),
        format!(
            "(let ((n {count})) (apply {}n{}{}))",
            "(fn (a) ".repeat(2000),
            ")".repeat(2000),
            " 0".repeat(2000)
        ),
    ];
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
        for body in bodies {
            assert_gives(&hosts(), Limits::default(), &body, &count.to_string());
        }
    });
    thread.unwrap().join().unwrap();
}
