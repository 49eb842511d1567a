//! Sorting: a stable merge sort, and an in-place quicksort that falls back on heapsort.

use crate::intrinsics;

/// Runs this short are left to insertion sort.
const SHORT: usize = 12;

fn stable<T, F: FnMut(&T, &T) -> bool>(v: &mut [T], less: &mut F) {
    let len = v.len();
    let mut scratch = intrinsics::allocate::<T>(len / 2);
    merge_sort(v, 0, len, &mut *scratch, less);
}

fn unstable<T, F: FnMut(&T, &T) -> bool>(v: &mut [T], less: &mut F) {
    let len = v.len();
    quicksort(v, 0, len, 2 * crate::num::width(len as u64), less);
}

fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(v: &mut [T], low: usize, high: usize, less: &mut F) {
    let mut next = low + 1;
    while next < high {
        let held = v[next];
        let mut hole = next;
        while hole > low && less(&held, &v[hole - 1]) {
            v[hole] = v[hole - 1];
            hole -= 1;
        }
        v[hole] = held;
        next += 1;
    }
}

fn merge_sort<T, F: FnMut(&T, &T) -> bool>(
    v: &mut [T],
    low: usize,
    high: usize,
    scratch: &mut [T],
    less: &mut F,
) {
    if high - low <= SHORT {
        return insertion_sort(v, low, high, less);
    }
    let mid = low + (high - low) / 2;
    merge_sort(v, low, mid, scratch, less);
    merge_sort(v, mid, high, scratch, less);
    if less(&v[mid], &v[mid - 1]) {
        merge(v, low, mid, high, scratch, less);
    }
}

fn merge<T, F: FnMut(&T, &T) -> bool>(
    v: &mut [T],
    low: usize,
    mid: usize,
    high: usize,
    scratch: &mut [T],
    less: &mut F,
) {
    let count = mid - low;
    let mut left: usize = 0;
    while left < count {
        scratch[left] = v[low + left];
        left += 1;
    }
    left = 0;
    let mut right = mid;
    let mut hole = low;
    while left < count {
        if right < high && less(&v[right], &scratch[left]) {
            v[hole] = v[right];
            right += 1;
        } else {
            v[hole] = scratch[left];
            left += 1;
        }
        hole += 1;
    }
}

fn quicksort<T, F: FnMut(&T, &T) -> bool>(
    v: &mut [T],
    mut low: usize,
    high: usize,
    mut depth: u32,
    less: &mut F,
) {
    while high - low > SHORT {
        if depth == 0 {
            return heapsort(&mut v[low..high], less);
        }
        depth -= 1;
        let chosen = choose_pivot(v, low, high, less);
        v.swap(low, chosen);
        // Nothing here is less than the element before it. If the pivot equals that one, all its
        // equals are put in place at once, which keeps many repeats from being slow.
        if low > 0 && !less(&v[low - 1], &v[low]) {
            low += partition::<T, F, true>(&mut v[low..high], less) + 1;
            continue;
        }
        let mid = low + partition::<T, F, false>(&mut v[low..high], less);
        quicksort(v, low, mid, depth, less);
        low = mid + 1;
    }
    insertion_sort(v, low, high, less);
}

/// The position of the median of the three quartile elements.
fn choose_pivot<T, F: FnMut(&T, &T) -> bool>(
    v: &[T],
    low: usize,
    high: usize,
    less: &mut F,
) -> usize {
    let quarter = (high - low) / 4;
    let (a, b, c) = (low + quarter, low + 2 * quarter, low + 3 * quarter);
    let rising = less(&v[a], &v[b]);
    if rising == less(&v[b], &v[c]) {
        b
    } else if rising == less(&v[a], &v[c]) {
        c
    } else {
        a
    }
}

/// Splits around `v[0]` and returns where that lands. Its equals go before it if `EQUALS`. Every
/// element is exchanged, so that no branch depends on a comparison.
fn partition<T, F: FnMut(&T, &T) -> bool, const EQUALS: bool>(v: &mut [T], less: &mut F) -> usize {
    let pivot = v[0];
    let mut split: usize = 1;
    for next in 1..intrinsics::length(v) {
        let held = v[next];
        let goes_before = if EQUALS { !less(&pivot, &held) } else { less(&held, &pivot) };
        v[next] = v[split];
        v[split] = held;
        split = intrinsics::wrapping_add(split, goes_before as usize);
    }
    v[0] = v[split - 1];
    v[split - 1] = pivot;
    split - 1
}

fn heapsort<T, F: FnMut(&T, &T) -> bool>(v: &mut [T], less: &mut F) {
    let len = v.len();
    for root in (0..len / 2).rev() {
        sift_down(v, root, len, less);
    }
    for end in (1..len).rev() {
        v.swap(0, end);
        sift_down(v, 0, end, less);
    }
}

fn sift_down<T, F: FnMut(&T, &T) -> bool>(v: &mut [T], mut root: usize, end: usize, less: &mut F) {
    while 2 * root + 1 < end {
        let mut child = 2 * root + 1;
        if child + 1 < end && !less(&v[child + 1], &v[child]) {
            child += 1;
        }
        if !less(&v[root], &v[child]) {
            return;
        }
        v.swap(root, child);
        root = child;
    }
}
