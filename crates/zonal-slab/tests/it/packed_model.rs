//! Random graphs in a packed heap, beside a model made of std's collections.

use fastrand::Rng;
use std::collections::{HashMap, HashSet};
use zonal_slab::packed::{Config, Geometry, Heap, Narrow, Subtype, Tag, Value, Wide};

enum Object<G: Geometry> {
    Pair([Value<G>; 2]),
    Binding([Value<G>; 1]),
    Closure(usize, Vec<Value<G>>),
    Raw(Subtype, Vec<u8>),
    Traced(Subtype, Vec<Value<G>>),
}

impl<G: Geometry> Object<G> {
    fn fields(&self) -> &[Value<G>] {
        match self {
            Self::Pair(fields) => fields,
            Self::Binding(fields) => fields,
            Self::Closure(_, fields) | Self::Traced(_, fields) => fields,
            Self::Raw(..) => &[],
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Pair(_) => 2 * G::WORD + 1,
            Self::Binding(_) => G::WORD + 1,
            Self::Closure(_, bindings) => (1 + bindings.len()) * G::WORD + 1,
            Self::Raw(_, bytes) => G::WORD + 1 + bytes.len(),
            Self::Traced(_, elements) => (1 + elements.len()) * (G::WORD + 1),
        }
    }
}

struct Model<G: Geometry> {
    heap: Heap<G>,
    rng: Rng,
    roots: Vec<Value<G>>,
    /// Exactly what the roots reach, after `forget_garbage`.
    objects: HashMap<Value<G>, Object<G>>,
    constant: Value<G>,
}

impl<G: Geometry> Model<G> {
    fn new(seed: u64, config: Config) -> Self {
        let mut heap = Heap::new(config).unwrap();
        let constant = heap.constant_raw(Subtype::STRING, b"constant").unwrap();
        Self { heap, rng: Rng::with_seed(seed), roots: Vec::new(), objects: HashMap::new(), constant }
    }

    fn value(&mut self) -> Value<G> {
        match self.rng.u8(..8) {
            0 => self.constant,
            3.. if !self.roots.is_empty() => self.roots[self.rng.usize(..self.roots.len())],
            // Bits that look like an address must not keep anything alive.
            _ => {
                let bits = self.roots.last().map_or(7, |root| root.bits());
                Value::new(Tag::from_bits(self.rng.u8(..3)), bits)
            }
        }
    }

    fn length(&mut self, unit: usize) -> usize {
        let bytes = if self.rng.u8(..12) == 0 { 3 * G::PAGE } else { 12 * G::WORD };
        self.rng.usize(..bytes) / unit
    }

    fn allocate(&mut self) {
        let (a, b) = (self.value(), self.value());
        let (made, object) = match self.rng.u8(..8) {
            0..3 => (self.heap.cons(a, b, &self.roots), Object::Pair([a, b])),
            3 | 4 => (self.heap.binding(a, &self.roots), Object::Binding([a])),
            5 => {
                let (count, descriptor) = (self.length(G::WORD), self.rng.usize(..0xFFFF));
                let bindings =
                    self.roots.iter().filter(|root| matches!(self.objects[root], Object::Binding(_)));
                let bindings: Vec<_> = bindings.copied().cycle().take(count).collect();
                let made = self.heap.closure(descriptor, bindings.len(), &self.roots).inspect(|&closure| {
                    bindings.iter().enumerate().for_each(|(at, &to)| self.heap.set_captured(closure, at, to));
                });
                (made, Object::Closure(descriptor, bindings))
            }
            6 => {
                let subtype = Subtype::raw(self.rng.u8(..3));
                let bytes: Vec<u8> = (0..self.length(1)).map(|_| self.rng.u8(..)).collect();
                let made = self.heap.raw(subtype, bytes.len(), &self.roots);
                (
                    made.inspect(|&raw| self.heap.bytes_mut(raw).copy_from_slice(&bytes)),
                    Object::Raw(subtype, bytes),
                )
            }
            _ => {
                let subtype = Subtype::traced(self.rng.u8(..3) * 15);
                let elements: Vec<_> = (0..self.length(G::CELL)).map(|_| self.value()).collect();
                (self.heap.traced_from(subtype, &elements, &self.roots), Object::Traced(subtype, elements))
            }
        };
        match made {
            Ok(value) => {
                assert!(self.objects.insert(value, object).is_none(), "a live slot was given out again");
                self.roots.push(value);
            }
            Err(_) => self.roots.truncate(self.roots.len() / 4),
        }
    }

    fn mutate(&mut self) {
        let (target, value) = (self.value(), self.value());
        match self.objects.get_mut(&target) {
            Some(Object::Pair([car, _])) if self.rng.bool() => {
                self.heap.set_car(target, value);
                *car = value;
            }
            Some(Object::Pair([_, cdr])) => {
                self.heap.set_cdr(target, value);
                *cdr = value;
            }
            Some(Object::Binding([bound])) => {
                self.heap.set_bound(target, value);
                *bound = value;
            }
            Some(Object::Traced(_, elements)) => {
                let index = self.rng.usize(..=elements.len());
                let expected = elements.get_mut(index).map(|element| *element = value);
                assert_eq!(self.heap.set_element(target, index, value), expected);
            }
            _ => {}
        }
    }

    fn forget_garbage(&mut self) {
        let (mut reached, mut work) = (HashSet::new(), self.roots.clone());
        while let Some(value) = work.pop() {
            if self.objects.contains_key(&value) && reached.insert(value) {
                work.extend(self.objects[&value].fields());
            }
        }
        self.objects.retain(|value, _| reached.contains(value));
    }

    fn compare(&self) {
        let heap = &self.heap;
        heap.verify().unwrap();
        for (&value, object) in &self.objects {
            assert!(heap.is_valid(value));
            match object {
                Object::Pair(fields) => assert_eq!([heap.car(value), heap.cdr(value)], *fields),
                Object::Binding([bound]) => assert_eq!(heap.bound(value), *bound),
                Object::Closure(descriptor, bindings) => {
                    assert_eq!(heap.descriptor(value), *descriptor);
                    assert!((0..).zip(bindings).all(|(at, &binding)| heap.captured(value, at) == binding));
                }
                Object::Raw(subtype, bytes) => {
                    assert_eq!((heap.subtype(value), heap.bytes(value)), (*subtype, &bytes[..]))
                }
                Object::Traced(subtype, elements) => {
                    assert_eq!(heap.subtype(value), *subtype);
                    assert!((0..).map_while(|at| heap.element(value, at)).eq(elements.iter().copied()));
                }
            }
        }
        assert_eq!(heap.bytes(self.constant), b"constant");
    }

    fn compare_census(&mut self) {
        self.heap.collect(&self.roots);
        let census = self.heap.census();
        assert_eq!(census.used.live, self.objects.values().map(Object::size).sum());
        assert_eq!(census.classes.iter().map(|class| class.objects).sum::<usize>(), self.objects.len());
        assert_eq!(census.used.total() + census.free_bytes + census.stack_bytes, census.heap_bytes);
    }

    fn run(mut self, steps: usize) {
        for _ in 0..steps {
            match self.rng.u8(..100) {
                0..45 if self.roots.len() < 24 => self.allocate(),
                0..70 if !self.roots.is_empty() => {
                    self.roots.swap_remove(self.rng.usize(..self.roots.len()));
                }
                70..97 => self.mutate(),
                97 => drop(self.heap.set_stack(self.rng.usize(..4 * G::PAGE), &self.roots)),
                98 => self.compare_census(),
                _ => assert_eq!(
                    Heap::<G>::open(self.heap.memory(), self.heap.base()).unwrap().census().pages,
                    self.heap.census().pages
                ),
            }
            self.forget_garbage();
            self.compare();
        }
        assert!(self.heap.collections().count > 0);
    }
}

#[test]
fn narrow_heap_collecting_at_every_allocation() {
    for seed in 0..if cfg!(zonal_asan) { 1 } else { 8 } {
        Model::<Narrow>::new(seed, Config { collect_every: Some(1), ..Config::default() }).run(1500);
    }
}

#[test]
fn narrow_heap_that_keeps_filling_up() {
    for seed in 0..if cfg!(zonal_asan) { 1 } else { 12 } {
        let classes = [None, Some(vec![]), Some(vec![5, 8, 16, 64])][seed as usize % 3].clone();
        Model::<Narrow>::new(seed, Config { size: Some(4096), classes, ..Config::default() }).run(2500);
    }
}

#[test]
fn wide_heap_collecting_at_every_allocation() {
    let steps = if cfg!(zonal_asan) { 40 } else { 400 };
    Model::<Wide>::new(1, Config { collect_every: Some(1), ..Config::default() }).run(steps);
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn wide_heap_that_keeps_filling_up() {
    Model::<Wide>::new(2, Config { size: Some(20 * Wide::PAGE), ..Config::default() }).run(600);
}
