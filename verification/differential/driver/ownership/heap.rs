//! Values and closures on the heap.

use super::Generator;
use super::place::{Access, Place};
use super::types::{Kind, Type};

/// The heap's types. Each but `String` has one part, which a set or a `BinaryHeap` holds in a `Key`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "each prints as the name of its type")]
pub enum Heap {
    Box,
    Rc,
    Arc,
    Weak,
    RefCell,
    /// A `Box<dyn Erased>`. Its part is the type that it is made from.
    Erased,
    String,
    // These three never have fewer than two elements.
    Vec,
    VecDeque,
    BinaryHeap,
    // These two always have the key 0. A map's keys hold tokens.
    BTreeMap,
    BTreeSet,
    // These two have no other key while anything can look or panic, so their order never shows.
    HashMap,
    HashSet,
}

impl Heap {
    pub fn of(self, part: &Type) -> Type {
        Kind::Heap(self).of([part])
    }

    pub fn name(self, part: &str) -> String {
        match self {
            Self::Erased => "Box<dyn Erased + 'a>".into(),
            Self::String => "String".into(),
            Self::BinaryHeap | Self::BTreeSet | Self::HashSet => format!("{self:?}<Key<{part}>>"),
            Self::BTreeMap | Self::HashMap => format!("{self:?}<Key<Token<'a>>, {part}>"),
            _ => format!("{self:?}<{part}>"),
        }
    }
}

impl Generator {
    pub fn heap_type(&mut self, owner: &Type) -> Type {
        let (number, text) = (&Type::NUMBER, &Kind::Heap(Heap::String).of([]));
        let (both, boxed) = (&Kind::Pair.of([owner, owner]), &Heap::Box.of(owner));
        match self.random.u32(0..48) {
            0..=1 => boxed.clone(),
            2..=4 => Heap::Box.of(both),
            5 => Heap::Box.of(&Kind::Pair.of([number, number])),
            6 => Heap::Box.of(&Kind::Pair.of([boxed, number])),
            7 => Heap::Box.of(&Kind::Either.of([owner, boxed])),
            8 => Heap::Box.of(&Kind::Array.of([owner, owner, owner])),
            9 => Kind::Pair.of([boxed, boxed]),
            10 => Kind::Option.of([&Heap::Box.of(both)]),
            11 => Kind::Guard.of([boxed]),
            12 => Heap::Rc.of(owner),
            13 => Heap::Rc.of(&Kind::Pair.of([&Type::CELL, owner])),
            14..=15 => Heap::Vec.of(owner),
            16 => Heap::Vec.of(both),
            17 => Heap::Vec.of(&Heap::Erased.of(&Type::TOKEN)),
            18..=19 => Heap::Erased.of(&Kind::Pair.of([&Type::TOKEN, &Type::TOKEN])),
            20 => text.clone(),
            21..=22 => Kind::Pair.of([text, owner]),
            23..=24 => Heap::Arc.of(owner),
            25..=27 => Kind::Pair.of([&Heap::Rc.of(owner), &Heap::Weak.of(owner)]),
            28..=29 => Heap::RefCell.of(owner),
            30 => Heap::RefCell.of(both),
            31..=32 => Heap::Rc.of(&Heap::RefCell.of(owner)),
            33..=34 => Heap::VecDeque.of(owner),
            35..=36 => Heap::BinaryHeap.of(owner),
            37..=39 => Heap::BTreeMap.of(owner),
            40..=41 => Heap::BTreeSet.of(owner),
            42..=43 => Heap::HashMap.of(owner),
            44 => Heap::HashMap.of(text),
            45 => Heap::BTreeMap.of(boxed),
            _ => Heap::HashSet.of(owner),
        }
    }

    /// A new value of one of the heap's types.
    pub fn allocation(&mut self, kind: Heap, ty: &Type) -> String {
        let Some(part) = ty.parts.first() else { return self.text() };
        let shared = if kind == Heap::Weak { Heap::Rc.of(part) } else { ty.clone() };
        if matches!(kind, Heap::Rc | Heap::Arc | Heap::Weak)
            && self.chance(60)
            && let Some(other) = self.place(Access::Read, |it| *it == shared)
        {
            let function = if kind == Heap::Weak { "Rc::downgrade" } else { "Clone::clone" };
            return format!("{function}(&{})", other.text);
        }
        let first = self.item(kind, part, "0u64");
        let second = match kind {
            Heap::Box | Heap::Rc | Heap::Arc | Heap::RefCell => {
                return format!("{kind:?}::new({first})");
            }
            Heap::Weak => return format!("Rc::downgrade(&Rc::new({first}))"),
            Heap::Erased if self.chance(50) => return format!("(Box::new({first}) as {ty})"),
            Heap::Erased => {
                let either =
                    format!("if log.flip() {{ Box::new({first}) }} else {{ Box::new(7u64) }}");
                return format!("pass::<{ty}>({either})");
            }
            Heap::HashMap | Heap::HashSet => self.item(kind, part, "0u64"),
            _ => self.item(kind, part, "log.roll()"),
        };
        match kind {
            _ if self.chance(25) => format!("[{first}, {second}].into_iter().collect::<{ty}>()"),
            Heap::Vec => format!("vec![{first}, {second}]"),
            _ => format!("<{ty}>::from([{first}, {second}])"),
        }
    }

    /// What a collection is made of.
    pub fn item(&mut self, kind: Heap, part: &Type, key: &str) -> String {
        match kind {
            Heap::BinaryHeap | Heap::BTreeSet | Heap::HashSet => {
                format!("Key({key}, {})", self.value(part))
            }
            Heap::BTreeMap | Heap::HashMap => {
                format!("(Key({key}, {}), {})", self.value(&Type::TOKEN), self.value(part))
            }
            _ => self.value(part),
        }
    }

    fn text(&mut self) -> String {
        match self.random.u32(0..5) {
            0 => format!("String::from(\"é{}\")", self.serial()),
            1 => format!("{}.to_string()", self.number()),
            2 => format!("format!(\"<{{}} {{}}>\", {}, {})", self.number(), self.number()),
            3 => format!("format!(\"{{:?}}\", {})", self.value(&Type::TOKEN)),
            _ => format!("(String::from(\"a\") + &{}.to_string())", self.number()),
        }
    }

    /// A place that a method leads to.
    pub fn place_within(&mut self, kind: Heap, outer: &Place) -> Option<Place> {
        use Access::{Read, Write};
        let may_write = self.allows(outer, Write) && self.chance(60);
        let (text, most) = match kind {
            Heap::RefCell if may_write && self.chance(30) => ("(*@.get_mut())", Write),
            Heap::RefCell if may_write => ("(*@.borrow_mut())", Write),
            Heap::RefCell => ("(*@.borrow())", Read),
            Heap::BinaryHeap if may_write => ("@.peek_mut().unwrap().1", Write),
            Heap::BinaryHeap => ("@.peek().unwrap().1", Read),
            Heap::BTreeMap | Heap::HashMap if may_write => ("(*@.get_mut(&0u64).unwrap())", Write),
            Heap::BTreeMap | Heap::HashMap => ("@[&0u64]", Read),
            Heap::BTreeSet | Heap::HashSet => ("@.get(&0u64).unwrap().1", Read),
            _ => return None,
        };
        Some(outer.inner(text.replace('@', &outer.text), &outer.ty.parts[0], None, most))
    }

    /// Something for a `for` loop, which owns its items.
    pub fn heap_iterator(&mut self, item: &Type) -> String {
        let (kind, method) = self.pick(&[
            (Heap::Vec, ""),
            (Heap::Vec, ""),
            (Heap::VecDeque, ""),
            (Heap::BTreeMap, ".into_values()"),
            (Heap::HashMap, ".into_values()"),
        ]);
        self.value(&kind.of(item)) + method
    }

    /// A closure in a box, behind the weakest trait that its calls need.
    pub fn erased_closure(&mut self, closure: &str, ty: &Type) -> String {
        let name = match ty.kind {
            Kind::Closure(Access::Read) => "Fn",
            Kind::Closure(Access::Write) => "FnMut",
            _ => "FnOnce",
        };
        format!("(Box::new({closure}) as Box<dyn {name}({}) -> {} + '_>)", ty.parts[0], ty.parts[1])
    }
}
