//! A map whose keys count up from 0.

use std::marker::PhantomData;
use std::ops::Index;

pub trait Id: Copy {
    fn position(self) -> usize;
}

/// It takes room for every key up to the largest.
#[derive(Debug)]
pub struct IdMap<K, V>(Vec<Option<V>>, PhantomData<K>);

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> IdMap<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.get(key.position())?.as_ref()
    }

    pub fn insert(&mut self, key: K, value: V) {
        while self.0.len() <= key.position() {
            self.0.push(None);
        }
        self.0[key.position()] = Some(value);
    }

    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        if !self.contains_key(&key) {
            self.insert(key, V::default());
        }
        self.0[key.position()].as_mut().expect("it was inserted")
    }

    pub fn contains_key(&self, key: &K) -> bool {
        self.get(key).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Id, V> Index<&K> for IdMap<K, V> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the key has a value")
    }
}
