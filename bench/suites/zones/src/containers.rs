//! The containers beside std's, whose map gets foldhash, the fastest common hasher.

use std::hint::black_box;

use foldhash::HashMap;
use zonal::{Editor, Empty, Place, Relocatable, Root, Zone};
use zonal_bench::{Report, debian};

/// Races two pieces of work that each start from an empty container, and checks that they agree.
fn race<T: Root<Discipline = Relocatable>, S: Default>(
    report: &mut Report,
    input: &str,
    ours: impl Fn(&mut Editor<'_, T>) -> usize,
    theirs: impl Fn(&mut S) -> usize,
) where
    Empty: for<'z> Place<'z, T>,
{
    let ours = || Zone::<T>::new(Empty).edit(|z| ours(black_box(z)));
    let theirs = || theirs(black_box(&mut S::default()));
    assert_eq!(ours(), theirs(), "{input}");
    report.time("containers", input, "std", ours, theirs);
}

/// Runs the same code on both sides; `$text` turns a `&str` into what each side inserts.
macro_rules! same_code {
    ($report:expr, $input:expr, $ours:ty, $theirs:ty, |$container:ident, $text:ident| $work:block) => {
        race::<$ours, $theirs>(
            $report,
            &$input,
            |$container| {
                let $text = std::convert::identity::<&str>;
                $work
            },
            |$container| {
                let $text = str::to_owned;
                $work
            },
        )
    };
}

pub fn run(report: &mut Report, packages: &[debian::Package<'_>]) {
    for count in [100, 50_000] {
        let names: Vec<&str> = packages.iter().take(count).map(|package| package.name).collect();
        let words: Vec<&str> =
            packages.iter().flat_map(|package| package.description.split(' ')).take(count).collect();
        let mut rng = fastrand::Rng::with_seed(4);
        let numbers: Vec<u64> = (0..count).map(|_| rng.u64(..)).collect();

        same_code!(report, format!("push, pop u64 {count}"), zonal::Vec<u64>, Vec<u64>, |vec, _text| {
            numbers.iter().for_each(|&number| vec.push(number));
            std::iter::from_fn(|| black_box(&mut *vec).pop()).fold(0, |all, number| all ^ number as usize)
        });
        same_code!(
            report,
            format!("push strings {count}"),
            zonal::Vec<zonal::String>,
            Vec<String>,
            |vec, text| {
                names.iter().for_each(|name| vec.push(text(name)));
                vec.len()
            }
        );
        same_code!(
            report,
            format!("sort strings {count}"),
            zonal::Vec<zonal::String>,
            Vec<String>,
            |vec, text| {
                vec.extend(words.iter().map(|word| text(word)));
                vec.sort_unstable();
                vec[count / 2].len()
            }
        );
        same_code!(report, format!("retain u64 {count}"), zonal::Vec<u64>, Vec<u64>, |vec, _text| {
            vec.extend_from_slice(&numbers);
            vec.retain(|number| number % 2 == 0);
            vec.len()
        });
        same_code!(report, format!("push_str {count}"), zonal::String, String, |string, _text| {
            words.iter().for_each(|word| string.push_str(word));
            string.len()
        });
        same_code!(report, format!("map u64 {count}"), zonal::HashMap<u64, u32>, HashMap<u64, u32>, |map, _text| {
            numbers.iter().for_each(|&number| _ = map.insert(number, 1));
            let found = numbers.iter().filter(|&&number| map.contains_key(&(number | 1))).count();
            found + numbers.iter().filter_map(|number| map.remove(number)).count()
        });
        same_code!(report, format!("map names {count}"), zonal::HashMap<zonal::String, u32>, HashMap<String, u32>, |map, text| {
            names.iter().for_each(|name| _ = map.insert(text(name), 1));
            names.iter().chain(&words).filter(|name| map.contains_key(**name)).count()
        });
        same_code!(report, format!("count words {count}"), zonal::HashMap<zonal::String, u32>, HashMap<String, u32>, |map, text| {
            for word in &words {
                match map.get_mut(*word) {
                    Some(count) => *count += 1,
                    None => _ = map.insert(text(word), 1),
                }
            }
            map.len()
        });
    }
}
