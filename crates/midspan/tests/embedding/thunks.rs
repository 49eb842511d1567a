//! Speculative thunks give what ordinary ones would.

use crate::check;

#[test]
fn a_thunk_in_a_recursive_block_waits_until_the_block_is_filled() {
    check(
        "(let ((make (fn :inline never (n)
                 (letrec ((b (block.0 (lazy :speculative (field.0 (field.1 b))) (block.0 n)))) b))))
           (force (field.0 (apply make (opaque.value 5)))))",
        "5",
    );
}

#[test]
fn an_argument_is_not_forced_early_for_a_later_round_of_a_loop() {
    check(
        "(letrec ((x (lazy (raise 1)))
                  (f (fn :inline never (c a b) (force a) (force b) (apply f c x c))))
           (apply f (lazy :speculative (raise 2)) (opaque.value 0) (opaque.value 0)))",
        "raise 1",
    );
}
