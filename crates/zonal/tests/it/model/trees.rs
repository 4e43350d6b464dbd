//! Seeded edits of an ordered map, checked against std's.

use std::collections::BTreeMap as StdMap;
use std::ops::Bound;

use fastrand::Rng;
use zonal::{Discipline, Editor, Empty, Mut, Region, Zone};

use super::Model;

type Map<D> = zonal::BTreeMap<zonal::String<D>, u64, D>;
type Expected = StdMap<String, u64>;

/// Keys of several lengths, so that some are inline, some point, and some share their first eight bytes.
fn key_of(number: u64) -> String {
    format!("{}{number:05}", ["", "a", "a longer key "][number as usize % 3])
}

fn bound(rng: &mut Rng, keys: u64) -> Bound<String> {
    match rng.u8(..5) {
        0 => Bound::Unbounded,
        1 | 2 => Bound::Included(key_of(rng.u64(..keys))),
        _ => Bound::Excluded(key_of(rng.u64(..keys))),
    }
}

/// One edit of both. `growth` is the percentage of edits that add keys.
fn step<D: Discipline>(
    map: &mut Mut<'_, Map<D>, D>,
    model: &mut Expected,
    rng: &mut Rng,
    keys: u64,
    growth: u8,
) {
    let (number, value) = (rng.u64(..keys), rng.u64(..1000));
    let key = key_of(number);
    match (rng.u8(..100) < growth, rng.u16(..1000)) {
        (true, 0..600) => assert_eq!(map.insert(&key, value), model.insert(key, value)),
        (true, 600..990) => {
            *map.entry(&key).and_modify(|old| *old *= 2).or_insert(value) %= 999;
            *model.entry(key).and_modify(|old| *old *= 2).or_insert(value) %= 999;
        }
        (true, _) => {
            let run = (number..number + rng.u64(..300)).step_by(3).map(|number| (key_of(number), value));
            let mut run: Vec<_> = run.collect();
            if rng.bool() {
                run.reverse();
            }
            map.extend(run.iter().map(|(key, value)| (key, *value)));
            model.extend(run);
        }
        (false, 0..100) => assert_eq!(map.remove(&key), model.remove(&key)),
        (false, 100..700) => {
            let present = model.range(key.clone()..).next().map_or(key, |(key, _)| key.clone());
            assert_eq!(map.remove(present.as_str()), model.remove(&present));
        }
        (false, 700..999) => {
            let (taken, expected) = if rng.bool() {
                (map.pop_first(), model.pop_first())
            } else {
                (map.pop_last(), model.pop_last())
            };
            assert_eq!(taken.map(|(mut key, value)| (key.open(map).to_string(), value)), expected);
        }
        (false, _) => {
            let (modulus, gone) = (rng.u64(2..30), key..key_of(rng.u64(..keys)));
            let keep =
                |key: &str, value: u64| !value.is_multiple_of(modulus) && !gone.contains(&key.to_owned());
            map.retain(|key, value| keep(key, *value));
            model.retain(|key, value| keep(key, *value));
        }
    }
    assert_eq!(map.len(), model.len());
    let key = key_of(rng.u64(..keys));
    assert_eq!(map.get(&key), model.get(&key));
}

/// Reads a random range from both ends at once, then edits it.
fn check_range<D: Discipline>(map: &mut Mut<'_, Map<D>, D>, model: &mut Expected, rng: &mut Rng, keys: u64) {
    use std::ops::RangeBounds;
    let range = (bound(rng, keys), bound(rng, keys));
    let mut expected =
        model.iter().filter(|(key, _)| range.contains(*key)).map(|(key, value)| (&**key, value));
    let mut found = map.range(range.clone()).map(|(key, value)| (key.as_str(), value));
    let forward = rng.u8(..=4);
    for _ in 0..if rng.bool() { 70 } else { model.len() + 2 } {
        if rng.u8(..4) < forward {
            assert_eq!(found.next(), expected.next());
        } else {
            assert_eq!(found.next_back(), expected.next_back());
        }
    }
    let mut rest = Vec::new();
    found.for_each(|entry| rest.push(entry));
    assert_eq!(rest, expected.collect::<Vec<_>>());
    map.for_each_mut_in(range.clone(), |value| *value += 1);
    model.iter_mut().filter(|(key, _)| range.contains(*key)).for_each(|(_, value)| *value += 1);
}

/// A map that grows to three levels and drains, over and over.
#[derive(Clone, Default)]
pub struct Trees {
    expected: Expected,
    is_draining: bool,
}

impl<D: Discipline> Model<D> for Trees {
    type Root = Map<D>;

    fn empty_zone() -> Zone<Map<D>> {
        Zone::new(Empty)
    }

    fn step(&mut self, z: &mut Editor<'_, Map<D>>, rng: &mut Rng) {
        const KEYS: u64 = 3000;
        self.is_draining = self.expected.len() > if self.is_draining { 0 } else { 1000 };
        let growth = if self.is_draining { 5 } else { 95 };
        (0..rng.u8(..50)).for_each(|_| step(z, &mut self.expected, rng, KEYS, growth));
        if rng.u8(..8) == 0 {
            check_range(z, &mut self.expected, rng, KEYS);
        }
    }

    fn compare(&self, root: &Map<D>) {
        assert_eq!(*root, self.expected);
    }
}

/// Grows and drains maps of one to three levels, calling `between` after each batch of edits.
pub fn edits_match_std<D: Discipline>(mut between: impl FnMut(&mut Zone<Map<D>>, &mut Rng)) {
    for (seed, keys) in [(1, 40), (2, 300), (3, 3000), (4, 9000)] {
        let (mut zone, mut model, mut rng) =
            (Zone::<Map<D>>::new(Empty), Expected::new(), Rng::with_seed(seed));
        for growth in [95, 50, 5, 80, 0].into_iter().flat_map(|growth| [growth; 12]) {
            zone.edit(|map| {
                (0..keys / 20).for_each(|_| step(map, &mut model, &mut rng, keys, growth));
                (0..3).for_each(|_| check_range(map, &mut model, &mut rng, keys));
            });
            between(&mut zone, &mut rng);
            assert_eq!(*zone, model);
            assert_eq!(zone.first_key_value().map(|entry| entry.1), model.values().next());
            assert_eq!(zone.last_key_value().map(|entry| entry.1), model.values().next_back());
        }
    }
}

/// The same, while the zone is compacted and reopened, which leaves every node without spare room.
pub fn edits_match_std_through_images<D: Region>() {
    edits_match_std::<D>(|zone, rng| {
        let reopened = Zone::from_bytes(&zone.to_bytes()).unwrap();
        match rng.u8(..4) {
            0 => *zone = reopened,
            1 => zone.compact(),
            _ => {}
        }
    });
}
