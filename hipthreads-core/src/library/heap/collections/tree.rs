//! An ordered map's store. Its index is a binary tree of positions, balanced by weight.
//!
//! Each node knows the size of its subtree, so a range is a pair of ranks, and cannot reach a pair
//! twice even if `Ord` is inconsistent. A side is 0 for the left and 1 for the right.

use hipthreads_macros::library;

use super::{MOST_PAIRS, NONE, keep_apart, short_loop, short_round};
use crate::library::builtin::needs_drop;
use crate::library::slice::element;

/// What the tree knows of the pair at the same position.
#[library(no_capture)]
pub struct Node {
    children: [u32; 2],
    parent: u32,
    size: u32,
}

#[library(no_capture)]
pub struct Shape {
    nodes: Vec<Node>,
    root: u32,
}

#[library(both)]
fn middle(start: u32, end: u32) -> u32 {
    if start < end { start.wrapping_add(end) / 2 } else { NONE }
}

#[library]
impl Shape {
    /// That of so many pairs that are in order.
    #[both]
    pub fn balanced(count: usize) -> Shape {
        assert!(count <= MOST_PAIRS, "capacity overflow");
        let mut nodes = Vec::with_capacity(count);
        for node in 0..count as u32 {
            let (mut start, mut end, mut parent) = (0, count as u32, NONE);
            while middle(start, end) != node {
                parent = middle(start, end);
                if node < parent { end = parent } else { start = parent + 1 }
            }
            let children = [middle(start, node), middle(node + 1, end)];
            nodes.push(Node { children, parent, size: end - start });
        }
        Shape { nodes, root: middle(0, count as u32) }
    }

    pub fn balanced_apart(count: usize) -> Shape {
        keep_apart();
        Shape::balanced(count)
    }

    pub fn empty() -> Shape {
        Shape { nodes: Vec::new(), root: NONE }
    }

    /// Whether `std`'s map would have a root, without which it does not check a range.
    pub fn has_memory(&self) -> bool {
        self.nodes.capacity() != 0
    }

    fn at<'a>(&self, node: u32) -> &'a mut Node {
        element(&self.nodes, node as usize)
    }

    fn child(&self, node: u32, side: usize) -> u32 {
        *element(&self.at(node).children, side)
    }

    fn size(&self, node: u32) -> u32 {
        if node == NONE { 0 } else { self.at(node).size }
    }

    fn side_of(&self, node: u32) -> usize {
        let parent = self.at(node).parent;
        (parent != NONE && self.child(parent, 1) == node) as usize
    }

    /// The node that has so many before it.
    pub fn select(&self, mut rank: u32) -> u32 {
        keep_apart();
        let mut node = self.root;
        short_loop();
        loop {
            short_round();
            let before = self.size(self.child(node, 0));
            if rank == before {
                return node;
            }
            node = self.child(node, (rank > before) as usize);
            if rank > before {
                rank = rank.wrapping_sub(before).wrapping_sub(1);
            }
        }
    }

    /// The neighbour in order on that side, if there is one.
    pub fn step(&self, mut node: u32, side: usize) -> u32 {
        let mut below = self.child(node, side);
        if below == NONE {
            short_loop();
            while self.at(node).parent != NONE && self.side_of(node) == side {
                short_round();
                node = self.at(node).parent;
            }
            return self.at(node).parent;
        }
        short_loop();
        while below != NONE {
            short_round();
            (node, below) = (below, self.child(below, side ^ 1));
        }
        node
    }

    fn attach(&mut self, parent: u32, side: usize, child: u32) {
        match parent {
            NONE => self.root = child,
            _ => *element(&self.at(parent).children, side) = child,
        }
        if child != NONE {
            self.at(child).parent = parent;
        }
    }

    /// Hangs `new` where `old` hangs.
    fn replace(&mut self, old: u32, new: u32) {
        self.attach(self.at(old).parent, self.side_of(old), new);
    }

    /// The same, and it takes over the children.
    fn succeed(&mut self, old: u32, new: u32) {
        self.replace(old, new);
        self.attach(new, 0, self.child(old, 0));
        self.attach(new, 1, self.child(old, 1));
        self.at(new).size = self.at(old).size;
    }

    /// Sets a node's size, and gives those of its subtrees, each with one more.
    fn weigh(&mut self, node: u32) -> (u64, u64) {
        let (left, right) = (self.size(self.child(node, 0)), self.size(self.child(node, 1)));
        self.at(node).size = left.wrapping_add(right).wrapping_add(1);
        (left as u64 + 1, right as u64 + 1)
    }

    /// Rotates a node above its parent.
    fn lift(&mut self, node: u32) {
        let (parent, side) = (self.at(node).parent, self.side_of(node));
        self.replace(parent, node);
        self.attach(parent, side, self.child(node, side ^ 1));
        self.attach(node, side ^ 1, parent);
        self.at(node).size = self.at(parent).size;
        self.weigh(parent);
    }

    /// From a node whose subtree gained or lost one, upwards. Neither side may weigh over thrice the other.
    fn rebalance(&mut self, mut node: u32) {
        short_loop();
        while node != NONE {
            short_round();
            let (parent, (left, right)) = (self.at(node).parent, self.weigh(node));
            if left.max(right) > 3 * left.min(right) {
                let side = (right > left) as usize;
                let mut top = self.child(node, side);
                let inner = self.child(top, side ^ 1);
                if self.size(inner) as u64 > 2 * self.size(self.child(top, side)) as u64 {
                    top = inner;
                }
                for _ in 0..2 {
                    if self.at(top).parent != parent {
                        self.lift(top);
                    }
                }
            }
            node = parent;
        }
    }

    /// Adds a node at the next position. Its place is twice its parent, and its side.
    fn insert(&mut self, place: usize) {
        keep_apart();
        let (node, parent) = (self.nodes.len(), (place >> 1) as u32);
        assert!(node < MOST_PAIRS, "capacity overflow");
        self.nodes.push(Node { children: [NONE, NONE], parent, size: 1 });
        self.attach(parent, place & 1, node as u32);
        self.rebalance(parent);
    }

    /// Removes a node, to whose position the last one moves.
    fn remove(&mut self, node: u32) {
        keep_apart();
        let has_both = self.child(node, 0) != NONE && self.child(node, 1) != NONE;
        let cut = if has_both { self.step(node, 1) } else { node };
        let mut parent = self.at(cut).parent;
        self.replace(cut, self.child(cut, 0).min(self.child(cut, 1)));
        if has_both {
            self.succeed(node, cut);
            parent = if parent == node { cut } else { parent };
        }
        self.rebalance(parent);
        let last = (self.nodes.len() as u32).wrapping_sub(1);
        if node != last {
            self.succeed(last, node);
        }
        self.nodes.pop();
    }

    /// Overwrites each node's size with its rank.
    fn number(&mut self) {
        keep_apart();
        let mut node = if self.root == NONE { NONE } else { self.select(0) };
        for rank in 0..self.nodes.len() as u32 {
            self.at(node).size = rank;
            node = self.step(node, 1);
        }
    }
}

#[library(no_capture)]
pub struct Tree<K, V> {
    pub pairs: Vec<(K, V)>,
    pub shape: Shape,
}

destructor! {
    [K, V] Tree<K, V>: |this| {
        if needs_drop::<(K, V)>() {
            this.take_pairs();
        }
    }
}

impl Shape {
    /// The host's copy of a map's pairs, in order.
    pub fn sorted<P>(&self, pairs: Vec<P>) -> Vec<P> {
        let (mut order, mut above) = (Vec::with_capacity(pairs.len()), Vec::new());
        let (nodes, mut node) = (&self.nodes, self.root);
        loop {
            while node != NONE {
                above.push(node as usize);
                node = nodes[node as usize].children[0];
            }
            let Some(next) = above.pop() else { break };
            order.push(next);
            node = nodes[next].children[1];
        }
        let mut pairs: Vec<_> = pairs.into_iter().map(Some).collect();
        order.into_iter().filter_map(|position| pairs[position].take()).collect()
    }
}

#[library]
impl<K, V> Tree<K, V> {
    pub fn of_sorted(pairs: Vec<(K, V)>) -> Self {
        Tree { shape: Shape::balanced_apart(pairs.len()), pairs }
    }

    pub fn with_capacity(count: usize) -> Self {
        let shape = Shape { nodes: Vec::with_capacity(count), root: NONE };
        Tree { pairs: Vec::with_capacity(count), shape }
    }

    /// Adds a last pair to a tree whose pairs have all come this way.
    pub fn push(&mut self, pair: (K, V)) {
        let last = self.pairs.len().checked_sub(1).unwrap_or(NONE as usize);
        self.insert_at(last << 1 | 1, pair);
    }

    pub fn pair<'a>(&self, position: usize) -> &'a mut (K, V) {
        element(&self.pairs, position)
    }

    /// The position of the first pair or of the last.
    pub fn end(&self, side: usize) -> Option<usize> {
        let (mut node, mut below) = (NONE, self.shape.root);
        short_loop();
        while below != NONE {
            short_round();
            (node, below) = (below, self.shape.child(below, side));
        }
        if node == NONE { None } else { Some(node as usize) }
    }

    pub fn walk(&self) -> InOrder<'_, K, V> {
        self.walk_between(0, self.pairs.len() as u32)
    }

    pub fn walk_between(&self, start: u32, end: u32) -> InOrder<'_, K, V> {
        InOrder { tree: self, start, end: end.max(start), front: NONE, back: NONE }
    }

    /// The position of a key, or else its place. `compare` says how it compares with one that is here.
    pub fn find<F: FnMut(&K) -> core::cmp::Ordering>(
        &self,
        mut compare: F,
    ) -> Result<usize, usize> {
        let (mut node, mut place) = (self.shape.root, (NONE as usize) << 1);
        short_loop();
        while node != NONE {
            short_round();
            let order = compare(&self.pair(node as usize).0);
            if order.is_eq() {
                return Ok(node as usize);
            }
            place = (node as usize) << 1 | order.is_gt() as usize;
            node = self.shape.child(node, place & 1);
        }
        Err(place)
    }

    /// How many keys pass a test that the lower ones pass.
    pub fn count<F: FnMut(&K) -> bool>(&self, mut test: F) -> u32 {
        let (mut node, mut count) = (self.shape.root, 0u32);
        short_loop();
        while node != NONE {
            short_round();
            let passes = test(&self.pair(node as usize).0);
            if passes {
                count =
                    count.wrapping_add(self.shape.size(self.shape.child(node, 0))).wrapping_add(1);
            }
            node = self.shape.child(node, passes as usize);
        }
        count
    }

    pub fn insert_at(&mut self, place: usize, pair: (K, V)) {
        // Nothing may fail between the two changes.
        self.pairs.reserve(1);
        self.shape.insert(place);
        self.pairs.push(pair);
    }

    pub fn remove_at(&mut self, position: usize) -> (K, V) {
        self.shape.remove(position as u32);
        self.pairs.swap_remove(position)
    }

    /// Empties it, and gives its pairs in order.
    pub fn take_pairs(&mut self) -> Vec<(K, V)> {
        keep_apart();
        let mut shape = core::mem::replace(&mut self.shape, Shape::empty());
        shape.number();
        for position in 0..self.pairs.len() as u32 {
            while shape.at(position).size != position {
                let rank = shape.at(position).size;
                core::mem::swap(self.pair(position as usize), self.pair(rank as usize));
                core::mem::swap(&mut shape.at(position).size, &mut shape.at(rank).size);
            }
        }
        core::mem::take(&mut self.pairs)
    }
}

/// The pairs whose ranks are from `start` to before `end`.
#[library(no_capture)]
pub struct InOrder<'a, K, V> {
    tree: &'a Tree<K, V>,
    start: u32,
    end: u32,
    /// The nodes that it gave last from each end.
    front: u32,
    back: u32,
}

#[library]
impl<'a, K, V> InOrder<'a, K, V> {
    pub fn next(&mut self) -> Option<&'a mut (K, V)> {
        if self.start == self.end {
            return None;
        }
        let shape = &self.tree.shape;
        self.front =
            if self.front == NONE { shape.select(self.start) } else { shape.step(self.front, 1) };
        self.start = self.start.wrapping_add(1);
        Some(self.tree.pair(self.front as usize))
    }

    pub fn next_back(&mut self) -> Option<&'a mut (K, V)> {
        if self.start == self.end {
            return None;
        }
        let shape = &self.tree.shape;
        self.end = self.end.wrapping_sub(1);
        self.back =
            if self.back == NONE { shape.select(self.end) } else { shape.step(self.back, 0) };
        Some(self.tree.pair(self.back as usize))
    }

    pub fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.end.wrapping_sub(self.start) as usize;
        (count, Some(count))
    }
}
