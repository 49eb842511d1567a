//! Random programs, and the properties that Midspan must have on them.

/// The `.lam` text of a well-behaved unit called `main`.
pub fn generate(seed: u64) -> String {
    let n = seed % 1000;
    format!(
        "(unit main (let ((f (fn (a b) (block.0 a b))) (:mut m {n}))
           (try (region (set m (field.0 (apply f m 2))) (raise m)) (with e (int.add e m)))))"
    )
}
