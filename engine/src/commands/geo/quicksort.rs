//! Bentley and McIlroy's quicksort ("Engineering a Sort Function", 1993). Redis sorts with it when
//! only the first few are wanted, so it decides the order of members that are equally far away.

use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Puts the first `wanted` items in their places.
pub(super) fn sort_first<T>(
    mut items: &mut [T],
    mut wanted: usize,
    compare: &impl Fn(&T, &T) -> Ordering,
) {
    while items.len() >= 7 {
        items.swap(0, pivot(items, compare));
        let (less, greater) = partition(items, compare);
        sort_first(&mut items[..less], wanted, compare);
        let placed = items.len() - greater;
        if wanted <= placed {
            return;
        }
        (items, wanted) = (&mut items[placed..], wanted - placed);
    }
    items.sort_by(compare);
}

fn pivot<T>(items: &[T], compare: &impl Fn(&T, &T) -> Ordering) -> usize {
    let median = |a: usize, b: usize, c: usize| {
        let order = |x: usize, y: usize| compare(&items[x], &items[y]);
        match (order(a, b) == Less, order(b, c), order(a, c) == Less) {
            (true, Less, _) | (false, Greater, _) => b,
            (true, _, true) | (false, _, false) => c,
            _ => a,
        }
    };
    let (middle, last, step) = (items.len() / 2, items.len() - 1, items.len() / 8);
    let around = |at: usize| median(at - step, at, at + step);
    match items.len() {
        ..=7 => middle,
        8..=40 => median(0, middle, last),
        _ => median(around(step), around(middle), around(last - step)),
    }
}

/// Parts the items around the first, and says how many are less and how many are greater.
fn partition<T>(items: &mut [T], compare: &impl Fn(&T, &T) -> Ordering) -> (usize, usize) {
    // While it runs, the items lie as: equal, less (from a), unseen (b to c), greater (to d), equal.
    let len = items.len();
    let (mut a, mut b, mut c, mut d) = (1, 1, len - 1, len - 1);
    while b <= c {
        match (compare(&items[b], &items[0]), compare(&items[c], &items[0])) {
            (Equal, _) => {
                items.swap(a, b);
                (a, b) = (a + 1, b + 1);
            }
            (Less, _) => b += 1,
            (Greater, Equal) => {
                items.swap(c, d);
                (c, d) = (c - 1, d - 1);
            }
            (Greater, Greater) => c -= 1,
            (Greater, Less) => {
                items.swap(b, c);
                (b, c) = (b + 1, c - 1);
            }
        }
    }
    let (front, back) = (a.min(b - a), (d - c).min(len - 1 - d));
    (0..front).for_each(|nth| items.swap(nth, b - front + nth));
    (0..back).for_each(|nth| items.swap(b + nth, len - back + nth));
    (b - a, d - c)
}
