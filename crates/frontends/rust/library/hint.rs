//! Advice for an optimiser.

pub fn black_box<T>(value: T) -> T {
    value
}
