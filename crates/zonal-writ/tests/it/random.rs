//! Seeded random JSON, biased toward what is stored in special ways.

use fastrand::Rng;
use serde_json::{Value, json};

pub fn key(rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => ["", "a/b", "~", "é", "0", "seven77", "eight888", "a\"\n"][rng.usize(..8)].into(),
        1 => format!("a longer key {}", rng.u8(..9)),
        _ => format!("k{}", rng.u8(..12)),
    }
}

pub fn number(rng: &mut Rng, family: u8) -> Value {
    match family {
        0 => json!(rng.u8(..)),
        1 => json!(rng.i64(..) >> rng.u32(..64)),
        2 => json!(f64::from(rng.i8(..)) / 4.0),
        3 => json!(rng.f64() * 100.0),
        4 => json!(Some(f64::from_bits(rng.u64(..))).filter(|float| float.is_finite()).unwrap_or(0.0)),
        5 => json!(rng.u64(..)),
        _ => {
            let family = [0, 0, 1, 2, 3, 3][rng.usize(..6)];
            number(rng, family)
        }
    }
}

pub fn value(rng: &mut Rng, levels: u8) -> Value {
    let (family, len) = (rng.u8(..8), [0, 1, 2, 3, 8, 9, 20][rng.usize(..7)]);
    match rng.u8(..if levels == 0 { 4 } else { 10 }) {
        0 => [json!(null), json!(true), json!(false)][rng.usize(..3)].clone(),
        1 | 2 => number(rng, family),
        3 => (0..len * rng.usize(1..4))
            .map(|_| ['a', 'b', 'c', 'é', '😀', '"', '\\', '\n', '\0'][rng.usize(..=family as usize + 1)])
            .collect::<String>()
            .into(),
        4 => (0..len).map(|_| number(rng, family)).collect(),
        5 => {
            let width = [1, 2, 3, 62, 63][rng.usize(..5)];
            let mut row = || match rng.u8(..12) {
                0 => value(rng, levels - 1),
                _ => (0..width).map(|_| number(rng, family)).collect(),
            };
            (0..len.min(4)).map(|_| row()).collect()
        }
        6 => (0..len).map(|_| value(rng, levels - 1)).collect(),
        _ => Value::Object((0..len).map(|_| (key(rng), value(rng, levels - 1))).collect()),
    }
}
