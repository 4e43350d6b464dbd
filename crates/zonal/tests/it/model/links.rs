//! Exports, nested zones, boxes and options.

use fastrand::Rng;
use zonal::{Boxed, Editor, Empty, Error, Link, LinkError, Nested, Ref, Region, Zone, ZoneId, zoned};

use super::{Model, random_text};

type Page = zonal::Vec<zonal::String>;

#[zoned]
pub struct Stored<D: Region> {
    /// The last object that was exported or withdrawn. Only their exports keep the others alive.
    latest: Option<Ref<zonal::String<D>, D>>,
    pages: zonal::Vec<Nested<Page, D>, D>,
    note: zonal::Option<zonal::Box<zonal::String<D>, D>>,
}

#[derive(Clone, Default)]
pub struct Links {
    /// The number of every export ever made, with its object's text until it is withdrawn or undone.
    exports: Vec<(u64, Option<String>)>,
    latest: Option<String>,
    pages: Vec<Vec<String>>,
    note: Option<String>,
}

fn id() -> ZoneId {
    ZoneId::new(7).unwrap()
}

impl Links {
    fn change_exports<D: Region>(&mut self, z: &mut Editor<'_, Stored<D>>, rng: &mut Rng) {
        let link = |number: u64| Link::<zonal::String<D>>::new(id(), number);
        let text = random_text(rng);
        let live = self.exports.iter_mut().filter(|(_, text)| text.is_some()).collect::<Vec<_>>();
        match (rng.u8(..5), rng.choice(live)) {
            (0 | 1, Some((number, expected))) => {
                let object = z.withdraw(link(*number)).unwrap();
                z.latest_mut().set(Some(object));
                self.latest = expected.take();
                // An object that is exported again gets a new number.
                if rng.u8(..3) == 0 {
                    self.exports.push((z.export(object).unwrap().number(), self.latest.clone()));
                }
            }
            (2, Some((number, Some(expected)))) => {
                let object = z.follow(link(*number)).unwrap();
                assert_eq!(z.export(object), Ok(link(*number)));
                z[object].push_str(&text);
                expected.push_str(&text);
                z.latest_mut().set(Some(object));
                self.latest = Some(expected.clone());
            }
            _ => {
                let object = z.add::<zonal::String<D>>(&text);
                self.exports.push((z.export(object).unwrap().number(), Some(text)));
            }
        }
        for (number, expected) in &self.exports {
            let found = z.follow(link(*number)).map(|object| z[object].to_string());
            assert_eq!(found, expected.clone().ok_or(LinkError::Withdrawn), "export {number}");
        }
    }
}

impl<D: Region> Model<D> for Links {
    type Root = Stored<D>;

    fn empty_zone() -> Zone<Stored<D>> {
        let mut zone = Zone::new(NewStored { latest: Empty, pages: Empty, note: Empty });
        zone.set_id(id());
        zone
    }

    fn step(&mut self, z: &mut Editor<'_, Stored<D>>, rng: &mut Rng) {
        self.change_exports(z, rng);
        let text = random_text(rng);
        match (rng.u8(..10), rng.choice(0..self.pages.len())) {
            (0, Some(page)) => {
                z.pages_mut().remove(page);
                self.pages.remove(page);
            }
            (1, _) | (_, None) => {
                z.pages_mut().insert(0, Zone::<Page>::new([&text]));
                self.pages.insert(0, vec![text]);
            }
            (2, _) => {
                z.note_mut().get_or_insert(Boxed("")).as_mut().push_str(&text);
                self.note.get_or_insert_default().push_str(&text);
            }
            (3, _) => assert_eq!(z.note_mut().take().is_some(), self.note.take().is_some()),
            (_, Some(page)) => {
                let kept = rng.usize(..8);
                let edited = z.pages_mut()[page].edit(|lines| {
                    lines.truncate(kept);
                    lines.try_push(&text).map_err(Error::from)
                });
                edited.unwrap();
                self.pages[page].truncate(kept);
                self.pages[page].push(text);
            }
        }
    }

    fn compare(&self, root: &Stored<D>) {
        assert_eq!(root.latest.as_ref().map(|text| text.as_str()), self.latest.as_deref());
        assert_eq!(root.note.as_ref().map(|text| text.as_str()), self.note.as_deref());
        assert!(root.pages.iter().map(|page| &**page).eq(&self.pages));
    }

    fn after_rollback(&mut self, attempt: Links) {
        let undone = &attempt.exports[self.exports.len()..];
        self.exports.extend(undone.iter().map(|&(number, _)| (number, None)));
    }
}
