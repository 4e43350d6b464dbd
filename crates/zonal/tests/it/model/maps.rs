//! Hash maps and sets. The model keeps a list too, since the order of iteration is promised.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use zonal::{Discipline, Editor, Empty, Zone, zoned};

use super::Model;

#[zoned]
pub struct Stored<D: Discipline> {
    map: zonal::HashMap<zonal::String<D>, zonal::Vec<u32, D>, D>,
    set: zonal::HashSet<u64, D>,
}

#[derive(Clone, Default)]
pub struct Maps {
    map: HashMap<String, Vec<u32>>,
    order: Vec<String>,
    set: HashSet<u64>,
}

impl Maps {
    fn value(&mut self, key: &str) -> &mut Vec<u32> {
        self.map.entry(key.into()).or_insert_with(|| {
            self.order.push(key.into());
            Vec::new()
        })
    }
}

impl<D: Discipline> Model<D> for Maps {
    type Root = Stored<D>;

    fn empty_zone() -> Zone<Stored<D>> {
        Zone::new(NewStored { map: Empty, set: Empty })
    }

    fn step(&mut self, z: &mut Editor<'_, Stored<D>>, rng: &mut Rng) {
        let (key, number) =
            (format!("{:x<width$}", rng.u8(..12), width = 4 * rng.usize(..10)), rng.u32(..300));
        let map = z.map_mut();
        match rng.u8(..100) {
            0 => {
                map.clear();
                (self.map, self.order) = Default::default();
            }
            1..3 => {
                map.retain(|key, _| key.len() % 3 != 0);
                self.map.retain(|key, _| key.len() % 3 != 0);
                self.order.retain(|key| key.len() % 3 != 0);
            }
            3 => map.reserve(number as usize),
            4..40 => {
                assert_eq!(map.remove(&key).is_some(), self.map.remove(&key).is_some());
                self.order
                    .iter()
                    .position(|known| *known == key)
                    .map(|position| self.order.swap_remove(position));
            }
            40..70 => {
                assert_eq!(map.insert(&key, [number]).is_some(), self.map.contains_key(&key));
                *self.value(&key) = vec![number];
            }
            _ => {
                map.entry(key.as_str()).or_insert(Empty).push(number);
                self.value(&key).push(number);
            }
        }
        // Long runs of insertions and of removals, so that the index grows, fills with erased slots and shrinks.
        let (set, run) = (z.set_mut(), (0..rng.u64(..60)).map(|offset| u64::from(number) + offset));
        if rng.bool() {
            run.for_each(|member| assert_eq!(set.insert(member), self.set.insert(member)));
        } else {
            run.for_each(|member| assert_eq!(set.remove(&member), self.set.remove(&member)));
        }
    }

    fn compare(&self, root: &Stored<D>) {
        assert_eq!(root.map, self.map);
        assert!(root.map.keys().eq(&self.order));
        assert_eq!(root.set, self.set);
        assert!((0..400).all(|number| root.set.contains(&number) == self.set.contains(&number)));
    }
}
