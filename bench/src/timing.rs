//! Times two sides in alternation, so that both meet the same machine.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// A shorter sample would mostly measure the caches that the other side left cold.
const SAMPLE: Duration = Duration::from_millis(10);
const RACE: Duration = Duration::from_millis(300);
const FEWEST_ROUNDS: usize = 7;

/// The median seconds that one call of each side takes, dropping its result included.
pub fn race<A, B>(mut zonal: impl FnMut() -> A, mut peer: impl FnMut() -> B) -> (f64, f64) {
    race_samplers(|calls| sample(&mut zonal, calls), |calls| sample(&mut peer, calls))
}

/// Like [`race`], for sides that take their own [samples](sample), as one in another process must.
pub fn race_samplers(mut zonal: impl FnMut(u32) -> f64, mut peer: impl FnMut(u32) -> f64) -> (f64, f64) {
    let (zonal_calls, peer_calls) = (calls_per_sample(&mut zonal), calls_per_sample(&mut peer));
    let (mut zonal_times, mut peer_times) = (Vec::new(), Vec::new());
    let start = Instant::now();
    while zonal_times.len() < FEWEST_ROUNDS || start.elapsed() < RACE {
        zonal_times.push(zonal(zonal_calls));
        peer_times.push(peer(peer_calls));
    }
    (median(zonal_times), median(peer_times))
}

/// Also warms the side up.
fn calls_per_sample(side: &mut impl FnMut(u32) -> f64) -> u32 {
    let mut calls = 1;
    while side(calls) * f64::from(calls) < SAMPLE.as_secs_f64() {
        calls *= 2;
    }
    calls
}

/// The mean seconds of that many calls.
pub fn sample<T>(side: &mut impl FnMut() -> T, calls: u32) -> f64 {
    let start = Instant::now();
    for _ in 0..calls {
        black_box(side());
    }
    start.elapsed().as_secs_f64() / f64::from(calls)
}

/// The middle one of some figures.
pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
