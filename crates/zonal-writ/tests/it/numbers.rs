//! Which JSON numbers become floats, and which keep their digits.

use fastrand::Rng;
use zonal_writ::Kind;

use crate::{json, reopened, text};

/// The float that `number` is parsed to, or `None` if it keeps its digits. Near the end of a text the parser takes
/// another path, which must agree.
fn parsed(number: &str) -> Option<f64> {
    let (doc, at_end) = (json(&format!("{number}{:32}", "")), json(number));
    assert!(
        doc == at_end && text(&doc.to_string()) == doc && json(&doc.to_json().unwrap()) == doc,
        "{number}"
    );
    match doc.kind() {
        Kind::Float(float) => Some(float),
        _ => {
            assert_eq!((doc.as_decimal(), &*doc.to_json().unwrap()), (Some(number), number));
            None
        }
    }
}

#[test]
fn numbers_that_a_float_would_change_come_back_exactly() {
    let huge = format!("-{}", "1234567890".repeat(430));
    let exact = [
        &huge,
        "18446744073709551616",
        "-9223372036854775809",
        "0.123456789012345678",
        "90071992547409.93",
        "-9007199254740993.0",
        "9.007199254740993e15",
        "4503599627370496.5",
        "0.10000000000000002000",
        "0.30000000000000003",
        "562949953421312.3",
        "1.7976931348623158e308",
        "3e-324",
        "1e400",
        "-1E-400",
        "1.2345e-322",
        "1e99999999999999999999",
        "100000000000000000000",
    ];
    for number in exact {
        let doc = reopened(&json(&format!("{number}{:32}", "")));
        assert_eq!((doc.as_decimal(), &*doc.to_json().unwrap()), (Some(number), number));
    }
    assert!(matches!(json("18446744073709551615").kind(), Kind::Uint(u64::MAX)));
    assert!(matches!(json("-9223372036854775808").kind(), Kind::Int(i64::MIN)));
    assert_eq!(
        json("[-0, 0e999, 5e-324, 1E2, 0.00000000000000000000001]").to_json().unwrap(),
        "[-0.0,0.0,5e-324,100.0,1e-23]"
    );
}

#[test]
fn a_float_comes_back_however_it_was_printed() {
    let mut rng = Rng::with_seed(1);
    let edges =
        [f64::MAX, f64::MIN_POSITIVE, 5e-324, 2_f64.powi(-44), 1e23, 0.1, -0.0, 2_f64.powi(49) + 0.25];
    let random = (0..3000).map(|round| match round % 3 {
        0 => f64::from_bits(rng.u64(..)),
        1 => f64::from_bits(rng.u64(..1 << 52) >> rng.u32(..52)),
        _ => (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-3..18)),
    });
    for (round, float) in edges.into_iter().chain(random).filter(|float| float.is_finite()).enumerate() {
        let whole_digits = format!("{:.0}", float.abs()).len();
        let mut printed =
            vec![serde_json::to_string(&float).unwrap(), format!("{float:.0$e}", 16 + round % 9)];
        printed.extend((round % 50 < 8).then(|| format!("{float:.800e}")));
        printed.extend(
            (float.abs() >= 1.0)
                .then(|| format!("{float:.0$}", (17 + round % 3).saturating_sub(whole_digits).max(1))),
        );
        for number in printed {
            assert_eq!(parsed(&number).map(f64::to_bits), Some(float.to_bits()), "{number}");
        }
    }
    assert_eq!(parsed("100000000000000000000000.0"), Some(1e23));
}

#[test]
fn other_digits_are_a_float_only_if_it_rounds_to_them() {
    let (mut rng, mut decimals) = (Rng::with_seed(2), 0);
    for _ in 0..15_000 {
        let len = rng.u32(13..22);
        let digits = rng.u128(10_u128.pow(len - 1)..10_u128.pow(len)).to_string();
        let (whole, fraction) = digits.split_at(rng.usize(..digits.len()));
        let zeros = if whole.is_empty() { "0".repeat(rng.usize(..4)) } else { String::new() };
        let number = format!("{}.{zeros}{fraction}", if whole.is_empty() { "0" } else { whole });
        let nearest: f64 = number.parse().unwrap();
        let is_rounding = format!("{nearest:.0$}", zeros.len() + fraction.len()) == number;
        let shortest = serde_json::to_string(&nearest).unwrap();
        let is_shortest = fraction == "0" && json(&shortest).as_f64().unwrap().to_string() == whole;
        assert_eq!(parsed(&number), (is_rounding || is_shortest).then_some(nearest), "{number}");
        decimals += usize::from(!is_rounding);
    }
    assert!((5000..10_000).contains(&decimals), "{decimals}");
}

#[test]
fn an_amount_keeps_its_digits_among_floats_and_reads_as_the_nearest() {
    let amounts = json("[0.1, 90071992547409.93, 90071992547409.94]");
    assert_eq!(reopened(&amounts).to_json().unwrap(), "[0.1,90071992547409.93,90071992547409.94]");
    assert!(amounts[1] != amounts[2] && amounts[1].as_f64() == amounts[2].as_f64());
    assert_eq!(amounts[1].read::<&str>().unwrap(), "90071992547409.93");
    assert_eq!(amounts.read::<Vec<f64>>().unwrap(), [0.1, 90_071_992_547_409.94, 90_071_992_547_409.94]);
}
