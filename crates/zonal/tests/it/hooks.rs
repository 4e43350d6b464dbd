//! When `validate` hooks run, and in which order.

use std::cell::RefCell;

use zonal::image::{self, Checksum};
use zonal::{
    BTreeSet, Box, Boxed, Empty, ErrorKind, Image, Nested, PlaceError, Ref, Vec, Zone, ZoneId, zoned,
};

thread_local!(static CALLS: RefCell<std::vec::Vec<u32>> = const { RefCell::new(std::vec::Vec::new()) });

/// The ids of the values whose hooks `call` runs, in order.
fn calls_of<R>(call: impl FnOnce() -> R) -> std::vec::Vec<u32> {
    CALLS.take();
    call();
    CALLS.take()
}

fn note(id: u32) -> Result<(), &'static str> {
    CALLS.with_borrow_mut(|calls| calls.push(id));
    assert!(id != PANICS, "a forged id");
    if id == REFUSED { Err("its id is refused") } else { Ok(()) }
}

const REFUSED: u32 = 1 << 30;
const PANICS: u32 = 1 << 31;

#[zoned(validate = Self::check)]
struct Leaf {
    id: u32,
    bytes: Vec<u8>,
}

#[zoned(validate = Self::check)]
struct Edges {
    id: u32,
    to: Vec<Ref<Node>>,
}

#[zoned(validate = Self::check)]
struct Node {
    id: u32,
    edges: Edges,
    leaf: Option<Ref<Leaf>>,
}

#[zoned(validate = Self::check)]
struct Chain {
    id: u32,
    next: Option<Box<Chain>>,
    child: Option<Nested<Chain>>,
}

macro_rules! noted {
    ($($ty:ty),*) => {$(
        impl $ty {
            fn check(&self) -> Result<(), &'static str> {
                note(self.id)
            }
        }
    )*};
}
noted!(Leaf, Edges, Node, Chain);

type Graph = Vec<Ref<Node>>;

/// Node `n` has the id `3 * n`, its edges the next, and its leaf the one after that. The root has only the first node.
fn graph(edges: &[std::vec::Vec<usize>]) -> Zone<Graph> {
    let mut zone = Zone::<Graph>::new(Empty);
    zone.edit(|z| {
        let nodes: std::vec::Vec<_> = (0..edges.len() as u32)
            .map(|n| {
                let leaf = Some(z.add(NewLeaf { id: 3 * n + 2, bytes: [1] }));
                z.add(NewNode { id: 3 * n, edges: NewEdges { id: 3 * n + 1, to: Empty }, leaf })
            })
            .collect();
        for (&node, targets) in nodes.iter().zip(edges) {
            z[node].edges_mut().to_mut().extend(targets.iter().map(|&target| nodes[target]));
        }
        z.push(nodes[0]);
    });
    zone
}

#[test]
fn a_hook_runs_after_that_of_every_value_that_it_reaches_and_that_does_not_reach_it() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let count = rng.usize(1..8);
        let edges: std::vec::Vec<std::vec::Vec<usize>> =
            (0..count).map(|_| (0..rng.usize(..3)).map(|_| rng.usize(..count)).collect()).collect();
        let ids = 3 * count;
        let mut reaches = vec![vec![false; ids]; ids];
        for (n, targets) in edges.iter().enumerate() {
            (reaches[3 * n][3 * n + 1], reaches[3 * n][3 * n + 2]) = (true, true);
            targets.iter().for_each(|target| reaches[3 * n + 1][3 * target] = true);
        }
        let pairs = || (0..ids).flat_map(|from| (0..ids).map(move |to| (from, to)));
        for via in 0..ids {
            pairs().for_each(|(from, to)| reaches[from][to] |= reaches[from][via] && reaches[via][to]);
        }

        let zone = graph(&edges);
        let image = zone.to_bytes();
        for calls in
            [calls_of(|| Zone::<Graph>::view(&image).unwrap()), calls_of(|| zone.try_to_bytes().unwrap())]
        {
            let turn = |id: usize| calls.iter().position(|&call| call as usize == id);
            assert_eq!(calls.len(), (0..ids).filter(|&id| id == 0 || reaches[0][id]).count());
            for (from, to) in pairs().filter(|&(from, to)| turn(from).is_some() && reaches[from][to]) {
                // Even within a cycle, all edges are checked before any node.
                let must_wait = !reaches[to][from] || (from % 3 == 0 && to % 3 == 1);
                assert!(!must_wait || turn(to) < turn(from), "{edges:?}: {from} before {to} in {calls:?}");
            }
        }
    }
}

#[test]
fn a_long_chain_of_refs_is_checked_from_its_end() {
    let edges: std::vec::Vec<_> = (1..20_000).map(|next| vec![next]).chain([vec![]]).collect();
    let image = graph(&edges).to_bytes();
    let calls = calls_of(|| Zone::<Graph>::from_bytes(&image).unwrap());
    assert!(calls.into_iter().filter(|id| id % 3 == 0).eq((0..20_000).rev().map(|n| 3 * n)));
}

/// Links with the ids from `first` on, of which the last holds `child`.
fn chain(first: u32, len: u32, child: Option<Zone<Chain>>) -> Zone<Chain> {
    let last = Zone::<Chain>::new(NewChain { id: first + len - 1, next: Empty, child });
    (first..first + len - 1)
        .rev()
        .fold(last, |next, id| Zone::new(NewChain { id, next: Some(Boxed(&*next)), child: Empty }))
}

#[test]
fn hooks_run_from_the_inside_out_through_deep_boxes_and_nested_zones() {
    let image = chain(0, 70, Some(chain(70, 40, Some(chain(110, 2, None))))).to_bytes();
    assert!(calls_of(|| Zone::<Chain>::view(&image).unwrap()).into_iter().eq((0..112).rev()));
}

#[test]
fn an_ordered_map_compares_only_keys_that_have_passed() {
    #[zoned(validate = Self::check)]
    #[derive(PartialEq, Eq)]
    struct Key {
        id: u32,
        bytes: Vec<u8>,
    }
    noted!(Key);

    impl Ord for Key {
        fn cmp(&self, other: &Key) -> std::cmp::Ordering {
            CALLS.with_borrow_mut(|calls| calls.push(0));
            self.id.cmp(&other.id)
        }
    }

    impl PartialOrd for Key {
        fn partial_cmp(&self, other: &Key) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }

    let keys = [1, 2].map(|id| Zone::<Key>::new(NewKey { id, bytes: [1] }));
    let image = Zone::<BTreeSet<Key>>::new([&*keys[0], &*keys[1]]).to_bytes();
    assert_eq!(calls_of(|| Zone::<BTreeSet<Key>>::view(&image).unwrap()), [1, 2, 0]);
}

#[test]
fn a_hook_that_panics_gives_an_error() {
    let leaf = Zone::<Leaf>::new(NewLeaf { id: PANICS, bytes: [1] });
    let errors = [
        Zone::<Leaf>::from_bytes(&leaf.to_bytes()).err(),
        Zone::<Chain>::from_bytes(&chain(PANICS, 1, None).to_bytes()).err(),
        leaf.try_to_bytes().err(),
    ];
    assert!(errors.iter().all(|error| error.as_ref().unwrap().to_string().contains("panicked: a forged id")));
}

#[test]
fn nothing_is_written_that_would_not_open() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut zone) = (folder.path().join("zone"), graph(&[vec![]]));
    zone.set_id(ZoneId::new(1).unwrap());
    zone.save(&path).unwrap();
    let (saved, mut image, mut stream) = (std::fs::read(&path).unwrap(), zone.to_bytes(), vec![]);

    // Garbage is in no image, but an export is.
    zone.edit(|z| _ = z.add(NewLeaf { id: REFUSED, bytes: Empty }));
    assert_eq!(zone.try_to_bytes().unwrap(), saved);
    zone.edit(|z| z.export::<Leaf>(z.add(NewLeaf { id: REFUSED, bytes: Empty }))).unwrap();
    let errors = [
        zone.save(&path),
        zone.overwrite(&path),
        zone.write_to(&mut stream),
        zone.write_into(&mut image),
        zone.try_to_bytes().map(drop),
        image::write(&zone, &mut Image::new(), Checksum::Skip),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.to_string().contains("Leaf`: its id is refused"), "{error}");
    }
    assert!(std::fs::read(&path).unwrap() == saved && image == saved && stream.is_empty());
    assert_eq!(Zone::<Nested<Graph>>::try_new(&zone).err(), Some(PlaceError::InvalidChild));
}

#[test]
#[allow(unsafe_code)]
fn repair_leaves_out_only_the_users_hooks() {
    type Leaves = zonal::HashMap<u32, Leaf>;

    let zone = Zone::<Leaves>::new((0..9).map(|id| (id, NewLeaf { id: REFUSED - id, bytes: Empty })));
    let mut image = zone.to_bytes();
    // SAFETY: no `unsafe` code relies on a leaf's hook.
    let repair = |image: &Image| unsafe { Zone::<Leaves>::from_image_for_repair(image.clone()) };
    let mut opened = repair(&image).unwrap();
    assert_eq!(opened.try_to_bytes().unwrap_err().kind(), ErrorKind::Invalid);
    opened.edit(|z| assert!(z.remove(&0).is_some()));
    assert_eq!(Zone::<Leaves>::from_bytes(&opened.try_to_bytes().unwrap()).unwrap().len(), 8);

    // The image ends with the map's index.
    let end = image.len();
    image[end - 40..].fill(0xff);
    image::seal(&mut image);
    assert!(repair(&image).err().unwrap().to_string().contains("its index"));
}
