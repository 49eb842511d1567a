//! The sizes past which conversion changes representation, so that its output stays linear.

/// See the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thresholds {
    /// A branch, loop or handler may always pass this many words of mutables along its paths.
    pub(crate) passed_words: usize,
    /// It may pass more words if words times paths is within this limit. Past both limits, the
    /// mutables that it assigns become frame variables.
    pub(crate) arguments: usize,
    /// A closure may always copy this many words from the closure around it.
    pub(crate) copied_words: usize,
    /// This many nested closures in a row may copy more than `copied_words`. The next closure uses
    /// a shared environment.
    pub(crate) copies: usize,
    /// Replaces `copied_words` for a closure that already has an environment.
    pub(crate) words_beside: usize,
}

impl Thresholds {
    pub(crate) const USUAL: Self =
        Self { passed_words: 32, arguments: 4096, copied_words: 48, copies: 8, words_beside: 8 };

    /// So low that small programs have both representations.
    pub(crate) const LOW: Self =
        Self { passed_words: 1, arguments: 0, copied_words: 1, copies: 0, words_beside: 0 };
}
