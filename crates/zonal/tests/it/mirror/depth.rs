//! Deep values, on a small stack.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use zonal::{Mirror, Zone};

use super::sharing::{Node, ZonedNode};

const DEPTH: usize = 6000;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    on_a_stack_of(2 * crate::SMALL_STACK, test);
}

fn on_a_stack_of(bytes: usize, test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(bytes).spawn(test).unwrap().join().unwrap();
}

#[derive(Mirror)]
enum Chain<'a> {
    End(&'a str),
    Boxed(Box<Chain<'a>>),
    Listed(Vec<(Vec<Chain<'a>>, Option<Chain<'a>>)>),
    Mapped(BTreeMap<u8, [Result<Chain<'a>, u8>; 1]>),
}

/// Takes the chain apart without recursing, and gives its kinds of link and its end.
fn unwind(mut chain: Chain<'_>) -> (Vec<usize>, &str) {
    let mut kinds = Vec::new();
    loop {
        let (kind, next) = match chain {
            Chain::End(end) => return (kinds, end),
            Chain::Boxed(next) => (0, *next),
            Chain::Listed(mut list) => (1, list.swap_remove(1).1.unwrap()),
            Chain::Mapped(mut map) => (2, map.remove(&1).unwrap().into_iter().next().unwrap().ok().unwrap()),
        };
        kinds.push(kind);
        chain = next;
    }
}

#[test]
fn a_long_chain_comes_back() {
    on_a_small_stack(|| {
        let end = String::from("the end of it");
        let chain = (0..DEPTH).fold(Chain::End(&end), |next, level| match level % 3 {
            0 => Chain::Boxed(Box::new(next)),
            1 => Chain::Listed(vec![(vec![], None), (vec![], Some(next)), (vec![Chain::End("twig")], None)]),
            _ => Chain::Mapped(BTreeMap::from([(1, [Ok(next)]), (2, [Err(0)])])),
        });
        let bytes = zonal::to_bytes(&chain).unwrap();
        let back = Chain::from_zoned(Zone::<ZonedChain>::view(&bytes).unwrap()).unwrap();
        assert_eq!(*zonal::to_bytes(&back).unwrap(), *bytes);
        assert_eq!(unwind(back), unwind(chain));
    });
}

/// It has 2 to the power of its depth paths.
#[derive(Mirror)]
struct Ladder(Option<[Rc<Ladder>; 2]>);

fn height(mut ladder: Ladder) -> usize {
    let mut height = 0;
    while let Some([left, right]) = ladder.0 {
        assert!(Rc::ptr_eq(&left, &right));
        drop(right);
        (ladder, height) = (Rc::into_inner(left).unwrap(), height + 1);
    }
    height
}

#[test]
fn a_deep_shared_graph_is_converted_once() {
    on_a_small_stack(|| {
        let ladder = (0..DEPTH).fold(Ladder(None), |next, _| {
            let next = Rc::new(next);
            Ladder(Some([next.clone(), next]))
        });
        let back: Ladder = zonal::from_bytes(&zonal::to_bytes(&ladder).unwrap()).unwrap();
        assert_eq!((height(back), height(ladder)), (DEPTH, DEPTH));
    });
}

#[test]
fn depth_through_cells_is_refused_at_its_limit() {
    // Half of what a thread gets by default.
    on_a_stack_of(4 * crate::SMALL_STACK, || {
        let nodes: Vec<Rc<RefCell<Node>>> = (0..DEPTH).map(|_| Rc::default()).collect();
        nodes.windows(2).for_each(|pair| pair[0].borrow_mut().next.push(pair[1].clone()));
        assert!(zonal::to_bytes(&*nodes[DEPTH - 60].borrow()).is_ok());
        let error = zonal::to_bytes(&*nodes[0].borrow()).unwrap_err().to_string();
        assert!(error.contains("levels deep through adapters") && error.len() < 400, "{error}");
    });
}

#[test]
fn a_cycle_of_any_length_is_refused() {
    on_a_small_stack(|| {
        for length in [1, DEPTH] {
            let zone = Zone::<ZonedNode>::build(|root| {
                let first = root.scope().add(&Node::default());
                root.put(super::sharing::NewZonedNode { next: [first], visits: 0 })
            });
            let mut zone = zone;
            zone.edit(|z| {
                let first = z.handle(&z.next[0]);
                let last = (1..length)
                    .fold(first, |next, _| z.add(super::sharing::NewZonedNode { next: [next], visits: 0 }));
                z[first].next_mut().push(last);
            });
            let error = Node::from_zoned(&zone).err().unwrap().to_string();
            assert!(error.contains("cannot be built in a cycle"), "{error}");
        }
    });
}
