//! Statements that call the methods of the heap's types.

use super::Generator;
use super::heap::Heap;
use super::place::Access;
use super::types::{Kind, Type};

/// Each keeps what [`Heap`] says of its type. `@` is the value, and each `#` is a new item for it. A
/// `#0` has the key 0, and a `#1` a higher one.
fn templates(kind: Heap) -> &'static [&'static str] {
    match kind {
        Heap::Box | Heap::Erased => &[],
        Heap::Rc => &[
            "if let Some(it) = Rc::get_mut(&mut @) { *it = #; }",
            "log.see(&Rc::try_unwrap(mem::replace(&mut @, Rc::new(#))).ok());",
            "{ let weak = Rc::downgrade(&@); @ = Rc::new(#); log.see(&weak); }",
        ],
        Heap::Arc => &[
            "if let Some(it) = Arc::get_mut(&mut @) { *it = #; }",
            "log.see(&Arc::into_inner(mem::replace(&mut @, Arc::new(#))));",
            "{ let weak = Arc::downgrade(&@); @ = Arc::new(#); log.see(&weak.upgrade()); }",
        ],
        Heap::Weak => &[
            "log.see(&@.upgrade());",
            "{ let strong = Rc::new(#); @ = Rc::downgrade(&strong); log.see(&@.clone()); }",
            "mem::take(&mut @);",
        ],
        Heap::RefCell => &[
            "@.replace(#);",
            "@.swap(&RefCell::new(#));",
            "*@.borrow_mut() = #;",
            "if let (true, _) = (log.often(), @.borrow()) { log.see(&@); } else { @.replace(#); }",
            "match *@.borrow_mut() { _ if log.often() => { log.see(&@); } _ => { @.replace(#); } };",
        ],
        Heap::String => &[
            "@.push_str(&#);",
            "@ += &#;",
            "@.insert_str(0, &#); @.pop();",
            "@ = mem::take(&mut @) + &#;",
            "log.see(&@.split_off(log.index()));",
            "@ = [@.clone(), #].join(\"-\");",
        ],
        Heap::Vec => &[
            "@.insert(log.index(), #);",
            "@.insert(log.index(), #); @.remove(log.index());",
            "@.push(#); @.swap_remove(0);",
            "@.insert(log.index(), #); @.truncate(2);",
            "@.push(#); @.drain(..1).for_each(|it| { log.see(&it); });",
            "@.insert(log.index(), #); log.see(&@.split_off(2));",
        ],
        Heap::VecDeque => &[
            "@.push_front(#);",
            "@.push_back(#); @.pop_front();",
            "@.insert(log.index(), #); @.remove(log.index());",
            "@.extend([#, #]); @.rotate_left(log.index()); @.truncate(2);",
            "@.push_front(#); @.push_back(#); @.drain(1..3);",
            "@.push_front(#); log.see(&@.split_off(2));",
        ],
        Heap::BinaryHeap => &[
            "@.push(#);",
            "@.push(#); @.pop();",
            "@.extend([#, #]);",
            "*@.peek_mut().unwrap() = #;",
            "@.append(&mut BinaryHeap::from([#, #]));",
            "log.see(&mem::replace(&mut @, BinaryHeap::from([#, #])).into_sorted_vec());",
        ],
        Heap::BTreeMap => &[
            "{ let (key, value) = #; @.insert(key, value); }",
            "{ let (key, value) = #; log.see(&*@.entry(key).or_insert(value)); }",
            "@.extend([#, #]); @.remove(&1u64);",
            "{ let (key, value) = #; @.entry(key).insert_entry(value); }",
            "{ let (key, value) = #; @.entry(key).or_insert_with(|| value); }",
            "log.see(&mem::replace(&mut @, BTreeMap::from([#0, #])).into_keys().next_back());",
            "@.extend([#1]); @.pop_last();",
            "@.append(&mut BTreeMap::from([#, #, #]));",
            "@.extend([#, #]); @.retain(|key, _| key.0 == 0 || log.flip());",
            "@.extend([#, #]); log.see(&@.split_off(&2u64));",
        ],
        Heap::BTreeSet => &[
            "@.insert(#);",
            "@.replace(#);",
            "@.extend([#, #]); @.take(&1u64);",
            "@.append(&mut BTreeSet::from([#, #, #]));",
            "@.insert(#1); @.retain(|key| key.0 == 0 || log.flip());",
        ],
        Heap::HashMap => &[
            "{ let (key, value) = #0; @.insert(key, value); }",
            "{ let (key, value) = #0; @.entry(key).or_insert_with(|| value); }",
            "{ let (key, value) = #1; let at = key.0; @.insert(key, value); @.remove(&at); }",
            "{ let (key, value) = #0; @.entry(key).insert_entry(value); }",
            "{ let (key, value) = #0; @.entry(key).or_insert(value); }",
            "mem::replace(&mut @, HashMap::from([#0])).into_keys().for_each(|it| { log.see(&it); });",
            "{ let pair = #0; @.retain(|_, _| log.flip()); @.extend([pair]); }",
            "{ let pair = #0; @.drain().for_each(|it| { log.see(&it); }); @.extend([pair]); }",
        ],
        Heap::HashSet => &[
            "@.insert(#0);",
            "@.replace(#0);",
            "{ let key = #1; let at = key.0; @.insert(key); @.remove(&at); }",
            "{ let key = #0; @.retain(|_| log.flip()); @.extend([key]); }",
            "{ let key = #0; @.clear(); @.insert(key); }",
        ],
    }
}

impl Generator {
    /// Takes a collection apart. `std`'s iterators override these methods, and so drop in orders of their own.
    fn consumption(&mut self) -> Option<String> {
        use Heap::*;
        let kinds = [Vec, VecDeque, BinaryHeap, BTreeMap, BTreeSet, HashMap, HashSet];
        let is_collection = |it: &Type| kinds.map(Kind::Heap).contains(&it.kind) && it.is_data();
        let ty = self.place(Access::Read, is_collection)?.ty;
        let Kind::Heap(kind) = ty.kind else { return None };
        let source = match kind {
            BTreeMap | HashMap => self.pick(&["into_iter", "into_keys", "into_values"]),
            _ => "into_iter",
        };
        let mut ends = vec![
            "last()",
            "count()",
            "nth(log.index())",
            "skip(1).last()",
            "map(|it| log.see(&it)).max()",
            "for_each(|it| { log.see(&it); })",
            "find(|it| log.see(it) < 2)",
            "collect::<Vec<_>>()",
        ];
        if !matches!(kind, HashMap | HashSet) {
            ends.extend(["nth_back(log.roll() as usize)", "rev().nth(2)", "rev().last()"]);
        }
        if source == "into_keys" || matches!(kind, BinaryHeap | BTreeSet | HashSet) {
            ends.extend(["min()", "max()"]);
        }
        Some(format!("log.see(&{}.{source}().{});", self.value(&ty), self.pick(&ends)))
    }

    pub fn heap_statement(&mut self) -> Option<String> {
        if self.chance(30)
            && let Some(text) = self.consumption()
        {
            return Some(text);
        }
        let has_methods = |kind| matches!(kind, Kind::Heap(kind) if !templates(kind).is_empty());
        let place = self.place(Access::Write, |it| has_methods(it.kind) && it.is_data())?;
        let Kind::Heap(kind) = place.ty.kind else { return None };
        let part = place.ty.parts.first().unwrap_or(&place.ty);
        let mut pieces = self.pick(templates(kind)).split('#');
        let named = |piece: &str| piece.replace('@', &place.text);
        let mut text = named(pieces.next()?);
        self.scoped(|this| {
            this.lend(&place, Access::Write);
            for piece in pieces {
                let (key, rest) = match piece.split_at(1) {
                    ("0", rest) => ("0u64", rest),
                    ("1", rest) => ("1 + log.roll()", rest),
                    _ => ("log.roll()", piece),
                };
                text += &(this.item(kind, part, key) + &named(rest));
            }
        });
        Some(text)
    }
}
