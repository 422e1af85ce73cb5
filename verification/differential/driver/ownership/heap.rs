//! Values and closures on the heap.

use super::Generator;
use super::place::Access;
use super::types::{Kind, Type};

impl Generator {
    /// A new value of one of the heap's types.
    pub fn allocation(&mut self, ty: &Type) -> String {
        if ty.kind == Kind::Rc
            && self.chance(60)
            && let Some(other) = self.place(Access::Read, |it| it == ty)
        {
            return format!("Rc::clone(&{})", other.text);
        }
        let value = self.value(&ty.parts[0]);
        match ty.kind {
            Kind::Box => format!("Box::new({value})"),
            Kind::Rc => format!("Rc::new({value})"),
            Kind::Vec => format!("vec![{value}, {}]", self.value(&ty.parts[0])),
            _ if self.chance(50) => format!("(Box::new({value}) as {ty})"),
            _ => format!(
                "pass::<{ty}>(if log.flip() {{ Box::new({value}) }} else {{ Box::new(7u64) }})"
            ),
        }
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

    /// Changes a vector, and leaves it at least two elements.
    pub fn heap_statement(&mut self) -> Option<String> {
        let vector = self.place(Access::Write, |it| it.kind == Kind::Vec)?;
        let value = self.scoped(|this| {
            this.lend(&vector, Access::Write);
            this.value(&vector.ty.parts[0])
        });
        let name = &vector.text;
        let rest = match self.random.u32(0..6) {
            0 => format!("{name}.remove(log.index());"),
            1 => format!("{name}.swap_remove(0);"),
            2 => format!("{name}.truncate(2);"),
            3 => format!("{name}.drain(..1).for_each(|it| {{ log.see(&it); }});"),
            4 => format!("log.see(&{name}.split_off(2));"),
            _ => String::new(),
        };
        Some(format!("{name}.insert(log.index(), {value}); {rest}"))
    }
}
