//! The input: some copies of Debian's package graph, and the changes that every side makes to it.

use fastrand::Rng;
use zonal_bench::debian::{self, Package};

/// A package's position in the graph. Added ones continue the count.
pub type Id = u32;

/// One package, with all that a side may need to store it.
pub struct Record<'a> {
    pub id: Id,
    pub name: String,
    pub fields: &'a Package<'a>,
    pub depends: Vec<Id>,
}

/// Every change names its records, as a program's user would.
pub enum Change<'a> {
    Upgrade {
        name: String,
        version: String,
        size: u64,
    },
    /// The record, and the names of its dependencies.
    Add(Record<'a>, Vec<String>),
    Remove {
        name: String,
    },
}

impl Change<'_> {
    pub fn name(&self) -> &str {
        let (Change::Upgrade { name, .. } | Change::Add(Record { name, .. }, _) | Change::Remove { name }) =
            self;
        name
    }
}

/// Each edge leads to its package in a random copy, so the copies make one graph.
pub struct Graph<'a> {
    packages: &'a [Package<'a>],
    edges: Vec<Vec<Id>>,
    copies: usize,
}

impl<'a> Graph<'a> {
    pub fn new(packages: &'a [Package<'a>], copies: usize) -> Graph<'a> {
        Graph { packages, edges: debian::edges(packages), copies }
    }

    pub fn len(&self) -> Id {
        (self.packages.len() * self.copies).try_into().expect("too many copies")
    }

    pub fn name(&self, id: Id) -> String {
        let (copy, name) = (id as usize / self.packages.len(), self.fields(id).name);
        if copy == 0 { name.into() } else { format!("{name}~{copy}") }
    }

    fn fields(&self, id: Id) -> &'a Package<'a> {
        &self.packages[id as usize % self.packages.len()]
    }

    pub fn depends(&self, id: Id) -> impl Iterator<Item = Id> {
        let mut rng = Rng::with_seed(id.into());
        let edges = self.edges[id as usize % self.packages.len()].iter();
        edges.map(move |edge| edge + (rng.usize(..self.copies) * self.packages.len()) as Id)
    }

    pub fn record(&self, id: Id) -> Record<'a> {
        Record { id, name: self.name(id), fields: self.fields(id), depends: self.depends(id).collect() }
    }

    /// Every package once, in a random order.
    pub fn shuffled(&self, seed: u64) -> Vec<Id> {
        let mut ids: Vec<Id> = (0..self.len()).collect();
        Rng::with_seed(seed).shuffle(&mut ids);
        ids
    }
}

/// A seeded source of changes, spread over the whole graph.
pub struct Changes<'g, 'a> {
    graph: &'g Graph<'a>,
    rng: Rng,
    /// Packages that nothing depends on, so that removing one leaves no edge dangling on any side.
    removable: Vec<Id>,
    removed: Vec<bool>,
    next: Id,
}

impl<'g, 'a> Changes<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        let mut needed = vec![false; graph.packages.len()];
        graph.edges.iter().flatten().for_each(|&edge| needed[edge as usize] = true);
        let mut removable = graph.shuffled(1);
        removable.retain(|&id| !needed[id as usize % needed.len()]);
        let removed = vec![false; graph.len() as usize];
        Changes { graph, rng: Rng::with_seed(2), removable, removed, next: graph.len() }
    }

    pub fn upgrade(&mut self) -> Change<'a> {
        let mut ids = std::iter::repeat_with(|| self.rng.u32(..self.graph.len()));
        let id = ids.find(|&id| !self.removed[id as usize]).unwrap();
        let version = format!("{}+deb{}", self.graph.fields(id).version, self.rng.u8(..100));
        Change::Upgrade { name: self.graph.name(id), version, size: self.rng.u64(..1 << 24) }
    }

    fn add(&mut self) -> Change<'a> {
        let like = self.graph.record(self.rng.u32(..self.graph.len()));
        let names = like.depends.iter().map(|&id| self.graph.name(id)).collect();
        self.next += 1;
        Change::Add(
            Record { id: self.next - 1, name: format!("{}~new{}", like.name, self.next), ..like },
            names,
        )
    }

    fn remove(&mut self) -> Change<'a> {
        let id = self.removable.pop().expect("too many removals for this graph");
        self.removed[id as usize] = true;
        Change::Remove { name: self.graph.name(id) }
    }

    /// Upgrades, additions and removals in turn.
    pub fn batch(&mut self, count: usize) -> Vec<Change<'a>> {
        let makers = [Self::upgrade, Self::add, Self::remove];
        (0..count).map(|index| makers[index % 3](self)).collect()
    }
}
