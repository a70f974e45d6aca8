//! Dense side tables, keyed by the handles of one function or module.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::{Block, Function, GlobalId, Handle, Inst, Module};

/// A value for each handle that existed when the map was made. Indexing by a newer one panics.
#[derive(Clone, Debug)]
pub struct HandleMap<K, V> {
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Handle, V> HandleMap<K, V> {
    #[inline]
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        vec![value; len].into()
    }

    /// `None` for a handle that is newer than the map.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.values.get(key.index())
    }

    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.values.get_mut(key.index())
    }

    /// Makes room for newer handles, which get `value`.
    #[inline]
    pub fn grow(&mut self, len: usize, value: V)
    where
        V: Clone,
    {
        if len > self.values.len() {
            self.values.resize(len, value);
        }
    }

    /// Adds the value of the next handle.
    #[inline]
    pub fn push(&mut self, value: V) {
        self.values.push(value);
    }

    /// In the order of their handles.
    #[inline]
    pub fn values(&self) -> &[V] {
        &self.values
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.values
    }
}

impl<K, V> Default for HandleMap<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

/// From the values in the order of their handles.
impl<K, V> From<Vec<V>> for HandleMap<K, V> {
    #[inline]
    fn from(values: Vec<V>) -> Self {
        HandleMap { values, key: PhantomData }
    }
}

impl<K: Handle, V> Index<K> for HandleMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.values[key.index()]
    }
}

impl<K: Handle, V> IndexMut<K> for HandleMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.values[key.index()]
    }
}

/// A set of handles. It grows as newer ones are inserted.
#[derive(Clone, Debug)]
pub struct HandleSet<K>(HandleMap<K, bool>);

impl<K> Default for HandleSet<K> {
    fn default() -> Self {
        HandleSet(HandleMap::default())
    }
}

impl<K: Handle> HandleSet<K> {
    /// An empty set with room for `len` handles.
    #[inline]
    pub fn with_capacity(len: usize) -> Self {
        HandleSet(HandleMap::filled(len, false))
    }

    /// The set of the first `len` handles.
    pub fn full(len: usize) -> Self {
        HandleSet(HandleMap::filled(len, true))
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.0.get(key) == Some(&true)
    }

    pub fn is_empty(&self) -> bool {
        !self.0.values().contains(&true)
    }

    /// Whether the handle is new to the set.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        self.0.grow(key.index() + 1, false);
        !std::mem::replace(&mut self.0[key], true)
    }

    /// Whether the handle was in the set.
    #[inline]
    pub fn remove(&mut self, key: K) -> bool {
        self.0.get_mut(key).is_some_and(std::mem::take)
    }
}

impl<K: Handle> Extend<K> for HandleSet<K> {
    #[inline]
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for key in keys {
            self.insert(key);
        }
    }
}

impl Function {
    #[inline]
    pub fn inst_map<V: Clone>(&self, value: V) -> HandleMap<Inst, V> {
        HandleMap::filled(self.inst_capacity(), value)
    }

    #[inline]
    pub fn block_map<V: Clone>(&self, value: V) -> HandleMap<Block, V> {
        HandleMap::filled(self.block_capacity(), value)
    }

    #[inline]
    pub fn inst_set(&self) -> HandleSet<Inst> {
        HandleSet::with_capacity(self.inst_capacity())
    }

    #[inline]
    pub fn block_set(&self) -> HandleSet<Block> {
        HandleSet::with_capacity(self.block_capacity())
    }
}

impl Module {
    pub fn global_map<V: Clone>(&self, value: V) -> HandleMap<GlobalId, V> {
        HandleMap::filled(self.global_capacity(), value)
    }

    pub fn global_set(&self) -> HandleSet<GlobalId> {
        HandleSet::with_capacity(self.global_capacity())
    }
}
