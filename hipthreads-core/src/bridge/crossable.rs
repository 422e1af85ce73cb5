//! Which types an `owned` thread can have copied between the host and the device.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_describe::describe::Describer;
use hipthreads_describe::describe::pointers::{Erased, Hold};
use hipthreads_describe::types::{Type, TypeRef};

use super::DeviceType;

/// What a walk over a type has found.
#[derive(Clone, Default)]
pub(super) struct Findings {
    /// The first part that cannot cross.
    obstacle: Option<String>,
    /// Whether a value can be nested to any depth.
    pub is_recursive: bool,
}

impl Findings {
    pub(super) fn of<T: DeviceType>() -> Self {
        Self::cached(typeid::of::<T>(), T::__describe)
    }

    fn cached(id: TypeId, describe: fn(&mut Describer) -> TypeRef) -> Self {
        static KNOWN: LazyLock<Mutex<HashMap<TypeId, Findings>>> = LazyLock::new(Mutex::default);
        let find = || {
            let (mut describer, mut findings) = (Describer::default(), Self::default());
            let ty = describe(&mut describer);
            findings.visit(&describer, ty, &mut HashMap::new());
            findings
        };
        KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert_with(find).clone()
    }

    /// `is_done` has each type that has been entered.
    fn visit(&mut self, describer: &Describer, ty: TypeRef, is_done: &mut HashMap<TypeRef, bool>) {
        if let Some(is_done) = is_done.get(&ty) {
            self.is_recursive |= !is_done;
            return;
        }
        is_done.insert(ty, false);
        self.obstacle = self.obstacle.take().or_else(|| obstacle(describer, ty));
        let parts = match &describer.types[ty] {
            Type::Array(element, _) | Type::Slice(element) => vec![*element],
            Type::Struct { fields, .. } => fields.iter().map(|it| it.ty).collect(),
            Type::Enum { variants, .. } => {
                variants.iter().flat_map(|it| &it.fields).map(|it| it.ty).collect()
            }
            _ => describer.followed(ty).into_iter().collect(),
        };
        parts.into_iter().for_each(|part| self.visit(describer, part, is_done));
        is_done.insert(ty, true);
    }
}

/// What keeps a type from crossing, whatever its parts are.
fn obstacle(describer: &Describer, ty: TypeRef) -> Option<String> {
    match describer.erased(ty) {
        Some(Erased::Trait(name)) => return Some(format!("a `dyn {name}`")),
        Some(Erased::Closure(kind, _)) => return Some(format!("a `dyn {kind:?}`")),
        Some(Erased::Function(_)) => return Some("a function pointer".into()),
        None if describer.tail(ty).is_some() => return Some("an unsized `RefCell`".into()),
        None if describer.referent(ty).is_some() => return Some("a reference".into()),
        None if describer.undefined.contains(&ty) => return Some("a closure".into()),
        None => {}
    }
    if let Some((owner, _)) = describer.owned(ty) {
        return (owner.hold != Hold::Unique).then(|| format!("a shared pointer, `{}`", owner.name));
    }
    let (Type::Struct { name, .. } | Type::Enum { name, .. }) = &describer.types[ty] else {
        return None;
    };
    let behaviour = describer.behaviours.get(&ty)?;
    // The collections' own destructors only free what a copy has anew.
    let is_collection = |it: hipthreads_describe::Callee| {
        (it.source)().header.module.starts_with("hipthreads_core::")
    };
    match behaviour.crosses {
        Some(true) => None,
        Some(false) => Some(format!("a `{name}` that cannot be copied")),
        None if behaviour.drop.is_none_or(is_collection) => None,
        None => Some(format!("`{name}`, which has its own `Drop`")),
    }
}

/// Fails for a type whose values must stay on their side.
pub fn check<T: DeviceType>() -> Result<()> {
    let Some(obstacle) = Findings::of::<T>().obstacle else { return Ok(()) };
    let text = format!(
        "`{}` cannot cross between the host and a device thread, because it holds {obstacle}; it can \
         only move between device threads",
        type_name::<T>()
    );
    Err(Error::new(ErrorKind::InvalidArgument, text))
}
