//! Building a `BTreeMap` or a `BTreeSet` from many items at once.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use hipthreads::prelude::*;

use super::log::{Log, Seen, Token};

impl Eq for Token<'_> {}

#[device]
impl PartialOrd for Token<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Token<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

#[device]
impl Seen for BTreeMap<Token<'_>, Token<'_>> {
    fn show(&self, log: &Log) {
        log.all(self.iter());
    }
}

#[device]
impl Seen for BTreeSet<Token<'_>> {
    fn show(&self, log: &Log) {
        log.all(self.iter());
    }
}

// There are only ten keys, so the host's tree is one node. Up to 20 items are sorted as on the host.
scripted! {
    fn maps_are_built_as_on_the_host(log, map: BTreeMap<Token, Token> = BTreeMap::new(), other: BTreeMap<Token, Token> = BTreeMap::new()) {
        other = log.tokens().take(20).map(|key| (key, log.token())).collect();
        map = BTreeMap::from([(log.token(), log.token()), (log.token(), log.token()), (log.token(), log.token())]);
        other = map.clone();
        map.append(&mut other);
    }

    fn sets_are_built_as_on_the_host(log, set: BTreeSet<Token> = BTreeSet::new(), other: BTreeSet<Token> = BTreeSet::new()) {
        other = log.tokens().take(20).collect();
        set = BTreeSet::from([log.token(), log.token(), log.token()]);
        other = set.clone();
        set.append(&mut other);
        set = &set | &other;
        &set ^ &other;
    }
}
