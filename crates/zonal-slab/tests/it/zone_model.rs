//! Random graphs in a slab zone, beside a model made of std's collections.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;
use zonal::{Boxed, Editor, Empty, zoned};
use zonal_slab::{Collected, Handle, Ref, Rooted, Slab, Weak, Zone};

#[zoned(in Slab)]
struct Node {
    id: u32,
    text: zonal_slab::String,
    numbers: zonal_slab::Vec<u16>,
    extra: Option<zonal_slab::Box<[u32]>>,
    edges: zonal_slab::Vec<Ref<Node>>,
    watched: Weak<Node>,
}

type Table = zonal_slab::HashMap<u32, Ref<Node>>;

#[derive(Clone, Default)]
struct Twin {
    text: String,
    numbers: Vec<u16>,
    extra: Option<Vec<u32>>,
    edges: Vec<u32>,
    watched: Option<u32>,
}

/// Where a node is held from outside the graph.
#[derive(Clone, Copy)]
struct Path {
    start: u32,
    edge: Option<usize>,
}

/// What the zone should hold, and the source of its next edits.
#[derive(Clone)]
struct Model {
    rng: Rng,
    twins: BTreeMap<u32, Twin>,
    in_table: BTreeSet<u32>,
    rooted: BTreeMap<u32, Rooted<Node>>,
    next_id: u32,
}

fn locate<'z>(z: &Editor<'z, Table>, rooted: &BTreeMap<u32, Rooted<Node>>, path: Path) -> Handle<'z, Node> {
    let start =
        rooted.get(&path.start).map_or_else(|| z.handle(z.get(&path.start).unwrap()), |root| root.handle(z));
    path.edge.map_or(start, |edge| z.handle(&z[start].edges[edge]))
}

impl Model {
    fn starts(&self) -> Vec<u32> {
        self.in_table.iter().chain(self.rooted.keys()).copied().collect()
    }

    fn pick(&mut self) -> (Path, u32) {
        let start = self.rng.choice(self.starts()).unwrap();
        let edges = &self.twins[&start].edges;
        let edge = self.rng.choice(0..edges.len()).filter(|_| self.rng.bool());
        (Path { start, edge }, edge.map_or(start, |edge| edges[edge]))
    }

    fn length(&mut self) -> usize {
        let most = if self.rng.u8(..10) == 0 { 20_000 } else { 60 };
        self.rng.usize(..most)
    }

    fn add(&mut self, z: &mut Editor<'_, Table>) {
        let id = self.next_id;
        self.next_id += 1;
        let (text, extra) = ("é".repeat(self.length()), self.rng.bool().then(|| vec![id; self.length()]));
        let as_root = self.rng.u8(..4) == 0;
        let boxed = extra.as_deref().map(Boxed);
        let node =
            z.add(NewNode { id, text: &*text, numbers: Empty, extra: boxed, edges: Empty, watched: Empty });
        if as_root {
            self.rooted.insert(id, Rooted::new(z, node));
        } else {
            z.insert(id, node);
            self.in_table.insert(id);
        }
        self.twins.insert(id, Twin { text, extra, ..Twin::default() });
    }

    fn mutate(&mut self, z: &mut Editor<'_, Table>) {
        let ((from, from_id), (to, to_id), length) = (self.pick(), self.pick(), self.length());
        let twin = self.twins.get_mut(&from_id).unwrap();
        let (from, to) = (locate(z, &self.rooted, from), locate(z, &self.rooted, to));
        match self.rng.u8(..8) {
            0 | 1 => {
                z[from].edges_mut().insert(0, to);
                twin.edges.insert(0, to_id);
            }
            2 => assert_eq!(z[from].edges_mut().pop().is_some(), twin.edges.pop().is_some()),
            3 => {
                z[from].watched_mut().set(to);
                twin.watched = Some(to_id);
            }
            4 => {
                z[from].text_mut().push_str(&"x".repeat(length));
                twin.text.push_str(&"x".repeat(length));
            }
            5 => {
                (0..length as u16).for_each(|n| z[from].numbers_mut().push(n));
                twin.numbers.extend(0..length as u16);
            }
            6 => {
                z[from].numbers_mut().truncate(length);
                twin.numbers.truncate(length);
            }
            _ => {
                twin.text = "ab".repeat(length / 2);
                z[from].text_mut().set(&*twin.text);
            }
        }
    }

    fn remove(&mut self, z: &mut Editor<'_, Table>) {
        let id = self.pick().0.start;
        if self.rooted.remove(&id).is_none() {
            self.in_table.remove(&id);
            assert!(z.remove(&id).is_some());
        }
    }

    /// Does to the model what a collection does.
    fn forget_garbage(&mut self) {
        let (mut reached, mut work) = (BTreeSet::new(), self.starts());
        while let Some(id) = work.pop() {
            if reached.insert(id) {
                work.extend(&self.twins[&id].edges);
            }
        }
        self.twins.retain(|id, _| reached.contains(id));
        self.twins
            .values_mut()
            .for_each(|twin| twin.watched = twin.watched.filter(|id| reached.contains(id)));
    }

    /// `settled` says that nothing has died since the last collection or copy.
    fn compare(&self, zone: &Zone<Table>, settled: bool) {
        zone.verify().unwrap();
        assert!(zone.keys().copied().collect::<BTreeSet<_>>() == self.in_table);
        let mut work: Vec<&Node> = zone.values().map(|node| &**node).collect();
        work.extend(self.rooted.values().map(|root| root.get(zone)));
        let mut addresses = BTreeMap::new();
        while let Some(node) = work.pop() {
            if let Some(known) = addresses.insert(node.id, std::ptr::from_ref(node)) {
                assert_eq!(known, std::ptr::from_ref(node), "sharing is lost");
                continue;
            }
            let twin = &self.twins[&node.id];
            assert!(node.text == *twin.text && *node.numbers == *twin.numbers);
            assert_eq!(node.extra.as_deref(), twin.extra.as_deref());
            assert!(node.edges.iter().map(|edge| edge.id).eq(twin.edges.iter().copied()));
            if settled || twin.watched.is_some() {
                assert_eq!(node.watched.get().map(|watched| watched.id), twin.watched);
            }
            work.extend(node.edges.iter().map(|edge| &**edge));
        }
        assert_eq!(addresses.len(), self.twins.len());
        let census = zone.census();
        assert_eq!(census.used.total() + census.free_bytes, census.heap_bytes);
        assert!(census.used.live + census.used.rounding <= zone.used_bytes());
    }

    fn edit(&mut self, z: &mut Editor<'_, Table>) {
        let starts = self.starts().len();
        match self.rng.u8(..94) {
            _ if starts < 2 => self.add(z),
            0..20 if starts < 16 => self.add(z),
            0..35 => self.remove(z),
            _ => self.mutate(z),
        }
    }

    /// Some edits in a transaction, which is kept, fails or panics.
    fn transact(&mut self, zone: &mut Zone<Table>) {
        let (mut trial, ending) = (Model { rng: self.rng.fork(), ..self.clone() }, self.rng.u8(..3));
        let edits = |z: &mut Editor<'_, Table>| {
            (0..trial.rng.u8(1..8)).for_each(|_| trial.edit(z));
            match ending {
                0 => Ok(()),
                1 => Err(()),
                _ => resume_unwind(Box::new(())),
            }
        };
        let is_kept = matches!(catch_unwind(AssertUnwindSafe(|| zone.transact(edits))), Ok(Ok(())));
        assert_eq!(is_kept, ending == 0);
        if is_kept {
            *self = trial;
        }
    }

    fn step(&mut self, zone: &mut Zone<Table>, headroom: Option<usize>) {
        let choice = self.rng.u8(..100);
        match choice {
            0..64 => zone.edit(|z| self.edit(z)),
            64..94 => self.transact(zone),
            94 | 95 => zone.collect(),
            96 | 97 => zone.compact(),
            _ => {
                self.rooted.clear();
                *zone = if choice == 98 { zone.clone() } else { Zone::from_bytes(&zone.to_bytes()).unwrap() };
                zone.set_headroom(headroom);
            }
        }
        self.forget_garbage();
        self.compare(zone, choice >= 94);
    }
}

const SEEDS: u64 = if cfg!(zonal_asan) { 1 } else { 4 };

fn run(seed: u64, headroom: Option<usize>) -> u64 {
    let (mut zone, rng) = (Zone::<Table>::new(Empty), Rng::with_seed(seed));
    let mut model =
        Model { rng, twins: BTreeMap::new(), in_table: BTreeSet::new(), rooted: BTreeMap::new(), next_id: 0 };
    zone.set_headroom(headroom);
    let mut most = 0;
    for _ in 0..800 {
        model.step(&mut zone, headroom);
        most = most.max(zone.collections().count);
    }
    most
}

#[test]
fn collecting_before_every_edit() {
    (0..SEEDS).for_each(|seed| assert!(run(seed, Some(0)) > 50));
}

#[test]
fn collecting_now_and_then() {
    (5..5 + SEEDS).for_each(|seed| assert!(run(seed, Some(40_000)) > 5));
}

/// Transactions that the model does not reach: those that fail for room, and the roots of those that are undone.
mod rollback {
    use zonal::PlaceError;
    use zonal_slab::{String, Vec};

    use super::*;

    const TEXT: &str = "a text that needs a block of its own";

    #[test]
    fn a_root_made_in_an_undone_transaction_holds_nothing() {
        let mut zone = Zone::<Vec<String>>::new([TEXT]);
        let older: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(1)));
        // The new object takes over the root's block, which the rollback gives back.
        let undone = zone.transact(|z| {
            let text = z.pop().unwrap();
            Err::<(), Rooted<String>>(Rooted::new(z, z.add(text)))
        });
        let undone = undone.unwrap_err();
        zone.edit(|z| z[0].set("this frees the block"));

        // Its entry must not go to any of these.
        let newer: std::vec::Vec<Rooted<u64>> =
            zone.transact(|z| Ok::<_, ()>((0..100).map(|n| Rooted::new(z, z.add(n))).collect())).unwrap();
        for tidy in [Zone::collect, Zone::compact] {
            tidy(&mut zone);
            zone.verify().unwrap();
            let panic = catch_unwind(AssertUnwindSafe(|| undone.get(&zone).len())).unwrap_err();
            assert!(
                panic.downcast_ref::<std::string::String>().unwrap().contains("transaction that was undone")
            );
            assert_eq!(*older.get(&zone), 1);
            assert!(newer.iter().map(|root| *root.get(&zone)).eq(0..100));
        }
    }

    #[test]
    fn a_transaction_that_meets_the_limit_leaves_its_room_to_the_next() {
        let mut zone = Zone::<Vec<String>>::new([TEXT; 3]);
        zone.set_limit(1 << 20);
        let mut counts = [0; 3];
        for count in &mut counts {
            let outcome: Result<(), PlaceError> = zone.transact(|z| {
                z[1].try_set("replaced, and its block is not reused")?;
                loop {
                    z.try_push(TEXT)?;
                    *count += 1;
                }
            });
            assert_eq!(outcome, Err(PlaceError::Full));
            assert!(zone.len() == 3 && zone.iter().all(|text| *text == TEXT));
            zone.verify().unwrap();
        }
        assert!(counts.iter().all(|&count| count > 8_000), "{counts:?}");
    }

    #[test]
    fn a_rollback_makes_a_revived_object_weakly_held_again() {
        #[zoned(in Slab)]
        struct Cache {
            pinned: Option<Ref<u64>>,
            last: Weak<u64>,
        }
        for is_kept in [true, false] {
            let mut zone = Zone::<Cache>::new(NewCache { pinned: Empty, last: Empty });
            zone.edit(|z| {
                let number = z.add(7);
                z.last_mut().set(number);
            });
            let _ = zone.transact(|z| {
                let number = z.handle(z.last.get().unwrap());
                z.pinned_mut().set(Some(number));
                if is_kept { Ok(()) } else { Err(()) }
            });
            zone.collect();
            assert_eq!(zone.last.get().map(|last| **last), is_kept.then_some(7));
        }
    }
}
