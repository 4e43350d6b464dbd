//! Picks one route of each choice, and finishes the plan or lists its problems.
//!
//! An image does not say which release wrote it, so its types must tell. A route that takes exactly the stored type is
//! right. Failing that, a route is right if no other could convert that type. Anything else would be a guess: a stored
//! `u32` fits both a new `u64` of cents and an old `f64` of euros.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::routes::{Choice, Route};
use super::{Node, Planner};
use crate::Error;
use crate::migrate::operations::{Id, Plan};
use crate::migrate::refusal;
use crate::schema::Hint;

/// How well a route fits the stored type. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It starts from that very type, and then takes this many conversions. The names of types only break ties.
    Exact {
        is_renamed: bool,
        hops: usize,
    },
    /// It converts that type.
    Loose,
    /// It converts that type, but for some of its variants.
    Partly,
    Not,
}

enum Decision<'n> {
    Take(&'n Route),
    /// The routes that fit equally well.
    Tie(Vec<&'n Route>),
    NoneFits,
}

pub(super) struct Verdict<'n> {
    nodes: &'n [Node],
    /// For each operation: whether it cannot be done, whether it may meet a variant that is gone, and whether its two types
    /// differ. Each implies the next.
    fails: Vec<bool>,
    loses: Vec<bool>,
    differs: Vec<bool>,
    /// How well each choice fits, once that has been asked.
    fits: Vec<core::cell::Cell<Option<Fit>>>,
}

/// Marks the nodes that `is_marked` accepts, and all that cannot avoid one: a choice can, while it has another route.
fn spread(nodes: &[Node], is_marked: impl Fn(Id, &Node) -> bool) -> Vec<bool> {
    let mut users = vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        node.parts.iter().for_each(|&part| users[part].push(id));
    }
    let lives = |node: &Node| if node.choice.is_some() { node.parts.len() } else { 1 };
    let mut lives: Vec<usize> = nodes
        .iter()
        .enumerate()
        .map(|(id, node)| if is_marked(id, node) { 0 } else { lives(node) })
        .collect();
    let mut pending: Vec<Id> = (0..nodes.len()).filter(|&id| lives[id] == 0).collect();
    while let Some(id) = pending.pop() {
        for &user in &users[id] {
            pending.extend((lives[user] == 1).then_some(user));
            lives[user] = lives[user].saturating_sub(1);
        }
    }
    lives.into_iter().map(|lives| lives == 0).collect()
}

impl<'n> Verdict<'n> {
    fn fit_of_input(&self, id: Id, has_same_name: bool) -> Fit {
        match &self.nodes[id].choice {
            // A chain of these is no longer than `MOST_STALLS`.
            Some(choice) => self.fits[id].get().unwrap_or_else(|| {
                let best = choice.routes.iter().map(|route| self.fit(route)).min().unwrap_or(Fit::Not);
                self.fits[id].set(Some(best));
                best
            }),
            None if self.differs[id] => Fit::Loose,
            None => Fit::Exact { is_renamed: !has_same_name, hops: 0 },
        }
    }

    fn fit(&self, route: &Route) -> Fit {
        if self.loses[route.operation] {
            return if self.fails[route.operation] { Fit::Not } else { Fit::Partly };
        }
        let inputs = route.inputs.iter().map(|input| self.fit_of_input(input.operation, input.has_same_name));
        match inputs.max() {
            Some(Fit::Exact { is_renamed, hops }) => {
                Fit::Exact { is_renamed, hops: hops + usize::from(!route.is_direct) }
            }
            _ => Fit::Loose,
        }
    }

    fn decide(&self, choice: &'n Choice) -> Decision<'n> {
        let best = choice.routes.iter().map(|route| self.fit(route)).min().unwrap_or(Fit::Not);
        // A type of another name with the present shape may as well be an old one that had that shape.
        let is_unsure = best == Fit::Exact { is_renamed: true, hops: 0 };
        let ties = |fit: Fit| fit == best || (is_unsure && matches!(fit, Fit::Exact { .. }));
        let routes: Vec<&Route> = choice.routes.iter().filter(|route| ties(self.fit(route))).collect();
        match routes[..] {
            _ if best == Fit::Not => Decision::NoneFits,
            [route] => Decision::Take(route),
            _ => Decision::Tie(routes),
        }
    }

    /// The operations that the root and the exports lead to, in order. Where no route fits, all of them count.
    pub(super) fn used(&self) -> BTreeSet<Id> {
        let (mut used, mut pending) = (BTreeSet::from([0]), vec![0]);
        while let Some(id) = pending.pop() {
            let parts = match self.nodes[id].choice.as_ref().map(|choice| self.decide(choice)) {
                Some(Decision::Take(route)) => core::slice::from_ref(&route.operation),
                Some(Decision::Tie(_)) => &[],
                Some(Decision::NoneFits) | None => &self.nodes[id].parts,
            };
            pending.extend(parts.iter().filter(|&&part| used.insert(part)));
        }
        used
    }
}

/// The types that some routes start from, as in "`u64` or `f64`".
fn listed<'n>(routes: impl IntoIterator<Item = &'n Route>) -> String {
    let names = |route: &Route| route.inputs.iter().map(|input| &*input.name).collect::<Vec<_>>().join(", ");
    routes.into_iter().map(|route| format!("`{}`", names(route))).collect::<Vec<_>>().join(" or ")
}

fn without_repeats(lines: Vec<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    lines.into_iter().filter(|line| seen.insert(line.clone())).collect()
}

impl Planner<'_> {
    pub(super) fn verdict(&self) -> Verdict<'_> {
        let nodes = &self.nodes;
        let fails = spread(nodes, |_, node| !node.problems.is_empty());
        let loses = spread(nodes, |id, node| fails[id] || node.loses_variant || !node.skipped.is_empty());
        let differs = spread(nodes, |id, node| loses[id] || node.alters || node.differs);
        Verdict { nodes, fails, loses, differs, fits: vec![Default::default(); nodes.len()] }
    }

    fn problem_of(&self, choice: &Choice, decision: &Decision<'_>) -> Option<String> {
        let (place, old, _) = self.describe_site(choice.site);
        match decision {
            Decision::Take(_) => None,
            Decision::Tie(routes) => Some(format!(
                "{place} is `{old}` in the image, which could be read as {}: add a conversion from exactly that type, \
                 and under that name",
                listed(routes.iter().copied())
            )),
            Decision::NoneFits => Some(format!(
                "{place} is `{old}` in the image, which cannot be read as {}",
                listed(&choice.routes)
            )),
        }
    }

    pub(super) fn finish(mut self) -> Result<Plan, Error> {
        let (verdict, mut problems, mut skipped, mut taken) =
            (self.verdict(), Vec::new(), Vec::new(), Vec::new());
        let used = verdict.used();
        // The first operation has the problems of the exports, which follow those of the root.
        for &id in used.iter().skip(1).chain(&[0]) {
            let node = &self.nodes[id];
            problems.extend_from_slice(&node.problems);
            skipped.extend_from_slice(&node.skipped);
            let Some(choice) = &node.choice else { continue };
            match verdict.decide(choice) {
                Decision::Take(route) => taken.push((id, route.operation)),
                other => problems.extend(self.problem_of(choice, &other)),
            }
        }
        if !problems.is_empty() {
            return Err(refusal(
                without_repeats(problems).iter().flat_map(|line| ["\n  ", line]).collect::<String>(),
            ));
        }
        self.plan.skipped = without_repeats(skipped);
        for (id, route) in taken {
            self.plan.operations[id] = self.plan.operations[route].clone();
            self.nodes[id] = Node { parts: vec![route], ..Node::default() };
        }
        let alters = spread(&self.nodes, |_, node| node.alters);
        for id in used {
            if let Some((_, rebuilt)) = self.nodes[id].rebuilt.filter(|&(key, _)| alters[key]) {
                self.plan.operations[id] = self.plan.operations[rebuilt].clone();
            }
            if let Some(hint) = self.nodes[id].default
                && let Hint::Added(_, make) = self.goals.hints[hint]
            {
                self.plan.defaults.insert(hint, make);
            }
        }
        Ok(self.plan)
    }
}
