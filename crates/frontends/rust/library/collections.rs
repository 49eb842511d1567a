//! Queues, maps and sets.

pub mod binary_heap;
pub mod btree_map;
pub mod btree_set;
mod entry;
pub mod hash_map;
pub mod hash_set;
pub mod linked_list;
mod pairs;
mod table;
mod tree;
pub mod vec_deque;

pub use self::binary_heap::BinaryHeap;
pub use self::btree_map::BTreeMap;
pub use self::btree_set::BTreeSet;
pub use self::hash_map::HashMap;
pub use self::hash_set::HashSet;
pub use self::linked_list::LinkedList;
pub use self::vec_deque::VecDeque;
pub use crate::ops::Bound;

/// Stands for no slot. A map keeps its entries in a vector, and a table or a tree of their slots.
const NONE: usize = usize::MAX;
