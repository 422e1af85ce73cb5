//! Loads the *object* that `hipthreads-rustc` has made of a `#[device(rustc)]` module.
//!
//! An object is words with spaces between them, and a list starts with its length. It has the image of the
//! module's data, its entries, two functions that end a thread's locals and run a new thread, and then all its
//! functions. Those have only scalars, pointers and arrays, so each statement is one of the typed IR's.

use std::collections::HashMap;
use std::str::{FromStr, SplitAsciiWhitespace};

use hipthreads_abi::intrinsics::Declaration;
use hipthreads_abi::records::root::MOST_MODULES;

use super::builder::{Builder, RETURN_VALUE, number, read};
use super::syntax::read_word;
use super::thread_local::Key;
use super::{Flow, Translator, fail};
use crate::describe::Compiled;
use crate::ir::types::{Field, Layout, Scalar, Type, TypeRef, Variant};
use crate::ir::{
    Block, BlockId, Call, Entry, EntryId, Function, FunctionId, Generic, Intrinsic, Local,
    Location, Operand, Origin, Place, Rvalue, Statement, Step, Terminator,
};

const MODULE_DATA: Declaration = Declaration::named("module_data");
const CREATE_THREAD: Declaration = Declaration::named("create_thread");

/// A module's constants and statics, as they start.
#[derive(Clone, Debug)]
pub struct Image {
    /// That of its start.
    pub align: u64,
    /// All of it.
    pub bytes: Vec<u8>,
    /// Where the words are to which its address is added.
    pub relocations: Vec<usize>,
}

/// The entries of each object so far, by the address of its description.
pub(super) type Objects = HashMap<usize, HashMap<u64, FunctionId>>;

impl Builder<'_> {
    /// Comes before any use of a type's fields or variants.
    pub fn look_inside(&self, ty: TypeRef) -> Flow<()> {
        match self.shape(ty) {
            Type::Struct { name, .. } if self.translator.describer.is(ty, |it| it.is_compiled) => {
                fail(format!(
                    "only its `#[device(rustc)]` module can use the fields and variants of `{name}`: give it a method for this"
                ))
            }
            _ => Ok(()),
        }
    }

    /// The body of a function of such a module: it gives an entry the addresses of its arguments and its result.
    pub fn enter(&mut self, module: &'static Compiled, entry: u64) -> Flow<()> {
        let function = self.translator.entry_of(module, entry)?;
        let count = self.parameters;
        let types = self.locals[1..=count as usize].to_vec();
        let (tuple, byte) = (self.types().tuple(&types), self.types().scalar(Scalar::U8));
        let arguments = self
            .store(tuple, Rvalue::Aggregate(0, (1..=count).map(|it| read(Local(it))).collect()));
        // An array of bytes gets a place that is aligned for the widest accesses, so that it can leave by those.
        let output = self.locals[RETURN_VALUE.index()];
        let Layout { size, align } = self.types().layout(output);
        let padded = (align < 4 && size > 4).then(|| {
            let wide = self.types().scalar(Scalar::U128);
            let padding = self.types().intern(Type::Array(wide, 0));
            let padded = self.types().tuple(&[padding, output]);
            self.store(padded, Rvalue::Use(Operand::Undefined(padded)))
        });
        let addresses = [arguments, padded.unwrap_or(RETURN_VALUE)].map(|local| {
            let (own, any) = (self.locals[local.index()], self.types().pointer(byte, true));
            let own = self.types().pointer(own, true);
            let address = self.store(own, Rvalue::AddressOf(local.into()));
            read(self.store(any, Rvalue::Cast(read(address))))
        });
        let unit = self.unit().ty;
        self.emit_call(function, addresses.into(), unit, None);
        if let Some(local) = padded {
            let value = Place { local, path: vec![Step::Field { variant: 0, index: 1 }] };
            self.assign(RETURN_VALUE.into(), Rvalue::Use(Operand::Read(value)));
        }
        self.end_block(Terminator::Return)
    }
}

impl Translator {
    fn entry_of(&mut self, module: &'static Compiled, entry: u64) -> Flow<FunctionId> {
        let key = std::ptr::from_ref(module).addr();
        if !self.objects.contains_key(&key) {
            if self.images.len() == MOST_MODULES {
                return fail(format!(
                    "a program can use at most {MOST_MODULES} modules that have `#[device(rustc)]`"
                ));
            }
            let entries = Loader::new(self, module).object().unwrap_or_default();
            self.objects.insert(key, entries);
        }
        let found = self.objects[&key].get(&entry).copied();
        found.map_or_else(|| fail("the compiled module is malformed; please report this"), Ok)
    }
}

struct Loader<'a> {
    translator: &'a mut Translator,
    module: &'static Compiled,
    words: SplitAsciiWhitespace<'static>,
    types: HashMap<&'static str, TypeRef>,
    /// The id of its first function.
    first: u32,
    key: Option<Key>,
    /// The body of the threads that it starts, once it has started any.
    thread: Option<EntryId>,
    run_thread: u32,
    /// Of the function that is being read.
    locals: Vec<TypeRef>,
    blocks: Vec<Block>,
    statements: Vec<Statement>,
}

impl<'a> Loader<'a> {
    fn new(translator: &'a mut Translator, module: &'static Compiled) -> Self {
        let (first, words) =
            (translator.module.functions.len() as u32, module.object.split_ascii_whitespace());
        let (types, locals, blocks, statements) = Default::default();
        Self {
            translator,
            module,
            words,
            types,
            first,
            key: None,
            thread: None,
            run_thread: 0,
            locals,
            blocks,
            statements,
        }
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.words.next()?.parse().ok()
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number::<usize>()?).map(|_| item(self)).collect()
    }

    fn function_id(&mut self) -> Option<FunctionId> {
        Some(FunctionId(self.first + self.number::<u32>()?))
    }

    fn object(mut self) -> Option<HashMap<u64, FunctionId>> {
        let (align, size, digits) = (self.number()?, self.number()?, &self.words.next()?[1..]);
        let byte =
            |at: usize| u8::from_str_radix(digits.get(2 * at..2 * at + 2).unwrap_or("0"), 16).ok();
        let image = Image {
            align,
            bytes: (0..size).map(byte).collect::<Option<_>>()?,
            relocations: self.list(Self::number)?,
        };
        self.translator.images.push(image);
        let entries = self.list(|this| Some((this.number()?, this.function_id()?)))?;
        let end_locals = self.function_id()?;
        self.run_thread = self.function_id()?.0;
        let functions: Vec<FunctionId> =
            (0..self.number()?).map(|_: u32| self.translator.reserve_function()).collect();
        self.key = Some(self.new_key(end_locals));
        for id in functions {
            self.translator.module.functions[id.index()] = self.function()?;
        }
        Some(entries.into_iter().collect())
    }

    /// Where each thread keeps the address of the module's thread-local values.
    fn new_key(&mut self, end: FunctionId) -> Key {
        let (address, types) = (self.ty_named("*U8"), &mut self.translator.describer.types);
        let variant = |name: &str, fields| Variant { name: name.into(), fields };
        let fields = Vec::from_iter(address.map(|ty| Field { name: "0".into(), ty }));
        let slot = types.reserve();
        types.define(
            slot,
            Type::Enum {
                name: "Locals".into(),
                variants: vec![variant("Unset", Vec::new()), variant("Set", fields)],
            },
        );
        let parameters = [types.pointer(slot, true), types.scalar(Scalar::U32)];
        Key {
            slot,
            pointer: parameters[0],
            drop: Some(self.adapter(&parameters, end, Vec::new())),
            stays: true,
        }
    }

    /// A function that only calls one of the object's.
    fn adapter(
        &mut self,
        parameters: &[TypeRef],
        function: FunctionId,
        arguments: Vec<Operand>,
    ) -> FunctionId {
        let call =
            Call { function, arguments, result: RETURN_VALUE, next: BlockId(1), unwind: None };
        let blocks = [Terminator::Call(call), Terminator::Return]
            .map(|terminator| Block { statements: Vec::new(), terminator });
        let (id, locals) = (
            self.translator.reserve_function(),
            [&[self.translator.describer.tuple(&[])], parameters].concat(),
        );
        let parameters = parameters.len() as u32;
        self.translator.define(
            id,
            Ok(Function {
                name: "thread".into(),
                origin: Origin::Library,
                parameters,
                locals,
                blocks: blocks.into(),
            }),
        );
        id
    }

    fn ty(&mut self) -> Option<TypeRef> {
        let name = self.words.next()?;
        self.ty_named(name)
    }

    /// `U8`, a pointer `*U8`, or an array `U8*4`.
    fn ty_named(&mut self, name: &'static str) -> Option<TypeRef> {
        if let Some(&known) = self.types.get(name) {
            return Some(known);
        }
        let shape = match name.split_once('*') {
            None => Type::Scalar(read_word(name)?),
            Some(("", to)) => Type::Pointer { to: self.ty_named(to)?, mutable: true },
            Some((element, count)) => Type::Array(self.ty_named(element)?, count.parse().ok()?),
        };
        Some(*self.types.entry(name).or_insert(self.translator.describer.types.intern(shape)))
    }

    fn local(&mut self) -> Option<Local> {
        self.number().map(Local)
    }

    fn label(&mut self) -> Option<BlockId> {
        self.number().map(BlockId)
    }

    /// A local, or a constant such as `U8:ff`.
    fn operand(&mut self) -> Option<Operand> {
        let word = self.words.next()?;
        Some(match word.split_once(':') {
            Some((scalar, bits)) => {
                Operand::Scalar(read_word(scalar)?, u128::from_str_radix(bits, 16).ok()?)
            }
            None => read(Local(word.parse().ok()?)),
        })
    }

    fn type_of(&mut self, operand: &Operand) -> TypeRef {
        match *operand {
            Operand::Read(ref place) => self.locals[place.local.index()],
            Operand::Scalar(scalar, _) => self.translator.describer.scalar(scalar),
            Operand::Undefined(ty) => ty,
        }
    }

    fn new_local(&mut self, ty: TypeRef) -> Local {
        self.locals.push(ty);
        Local(self.locals.len() as u32 - 1)
    }

    fn assign(&mut self, place: impl Into<Place>, value: Rvalue) {
        self.statements.push(Statement { place: place.into(), value, location: None });
    }

    fn store(&mut self, ty: TypeRef, value: Rvalue) -> Local {
        let local = self.new_local(ty);
        self.assign(local, value);
        local
    }

    /// The value of a type at an address.
    fn at(&mut self, address: Operand, ty: TypeRef) -> Place {
        let pointer = self.translator.describer.types.pointer(ty, true);
        Place { local: self.store(pointer, Rvalue::Cast(address)), path: vec![Step::Deref] }
    }

    fn function(&mut self) -> Option<Function> {
        let name = self.words.next()?.into();
        let origin = match self.words.next()? {
            "Gate" => Origin::Gate,
            "Trampoline" => Origin::Trampoline,
            _ => Origin::Compiled,
        };
        let (parameters, results) = (self.number()?, self.list(Self::ty)?);
        self.locals =
            [vec![self.translator.describer.tuple(&results)], self.list(Self::ty)?].concat();
        let count = self.number()?;
        self.blocks =
            vec![Block { statements: Vec::new(), terminator: Terminator::Unreachable }; count];
        for index in 0..count {
            let terminator = self.block()?;
            self.blocks[index] =
                Block { statements: std::mem::take(&mut self.statements), terminator };
        }
        let (locals, blocks) = (std::mem::take(&mut self.locals), std::mem::take(&mut self.blocks));
        Some(Function { name, origin, parameters, locals, blocks })
    }

    fn block(&mut self) -> Option<Terminator> {
        loop {
            match self.words.next()? {
                "=" => {
                    let local = self.local()?;
                    let value = self.value(*self.locals.get(local.index())?)?;
                    self.assign(local, value);
                }
                "store" => {
                    let (address, value) = (self.operand()?, self.operand()?);
                    let ty = self.type_of(&value);
                    let place = self.at(address, ty);
                    self.assign(place, Rvalue::Use(value));
                }
                "move" => {
                    let (ty, to, from) = (self.ty()?, self.operand()?, self.operand()?);
                    let (to, from) = (self.at(to, ty), self.at(from, ty));
                    self.assign(to, Rvalue::Use(Operand::Read(from)));
                }
                "goto" => return self.label().map(Terminator::Goto),
                "suspend" => return self.label().map(Terminator::Suspend),
                "if" => {
                    return Some(Terminator::Branch(self.operand()?, self.label()?, self.label()?));
                }
                kind @ ("call" | "service") => return self.call(kind == "service"),
                "return" => {
                    let values = self.list(Self::operand)?;
                    self.assign(RETURN_VALUE, Rvalue::Aggregate(0, values));
                    return Some(Terminator::Return);
                }
                "unwind" => return self.operand().map(Terminator::Unwind),
                "unreachable" => return Some(Terminator::Unreachable),
                _ => return None,
            }
        }
    }

    fn value(&mut self, ty: TypeRef) -> Option<Rvalue> {
        let intrinsic = |callee, generics, arguments| {
            Rvalue::Intrinsic(Intrinsic { callee, generics, arguments })
        };
        Some(match self.words.next()? {
            "use" => Rvalue::Use(self.operand()?),
            "cast" => Rvalue::Cast(self.operand()?),
            "bits" => Rvalue::Transmute(self.operand()?),
            "offset" => Rvalue::Offset(self.operand()?, self.operand()?),
            "overflows" => {
                Rvalue::Overflows(read_word(self.words.next()?)?, self.operand()?, self.operand()?)
            }
            "load" => {
                Rvalue::Use(Operand::Read(self.operand().map(|address| self.at(address, ty))?))
            }
            "address" => {
                self.local().map(|local| self.address(local.into(), self.locals[local.index()]))?
            }
            "aligned" => {
                // The passes tell the device's compiler of the alignment of such a type.
                let (address, wide) = (self.operand()?, self.ty_named("U128*1")?);
                let place =
                    Place { path: vec![Step::Deref, Step::Element(0)], ..self.at(address, wide) };
                self.ty_named("U128").map(|word| self.address(place, word))?
            }
            "data" => intrinsic(
                MODULE_DATA,
                Vec::new(),
                vec![number(self.translator.images.len() as u64 - 1)],
            ),
            "slot" => {
                let (key, address) =
                    self.key.map(|key| (key, self.translator.address_of_key(key)))?;
                Rvalue::Cast(read(self.store(key.pointer, address)))
            }
            "thread" => {
                let (argument, address) = (self.operand()?, self.ty_named("*U8")?);
                let tuple = self.translator.describer.tuple(&[address]);
                let (entry, arguments) =
                    (self.thread(tuple), self.store(tuple, Rvalue::Aggregate(0, vec![argument])));
                let body = self.translator.describer.types.intern(Type::Body(entry));
                intrinsic(
                    CREATE_THREAD,
                    vec![Generic::Type(body), Generic::Type(tuple)],
                    vec![read(arguments)],
                )
            }
            "intrinsic" => {
                let callee = Declaration::find(self.words.next()?)?;
                let generic = |this: &mut Self| {
                    let word = this.words.next()?;
                    word.parse()
                        .ok()
                        .map(Generic::Number)
                        .or_else(|| this.ty_named(word).map(Generic::Type))
                };
                intrinsic(callee, self.list(generic)?, self.list(Self::operand)?)
            }
            word => match read_word(word) {
                Some(unary) => Rvalue::Unary(unary, self.operand()?),
                None => Rvalue::Binary(read_word(word)?, self.operand()?, self.operand()?),
            },
        })
    }

    fn address(&mut self, place: Place, ty: TypeRef) -> Rvalue {
        let pointer = self.translator.describer.types.pointer(ty, true);
        Rvalue::Cast(read(self.store(pointer, Rvalue::AddressOf(place))))
    }

    fn call(&mut self, is_service: bool) -> Option<Terminator> {
        let (function, output) = match is_service {
            true => {
                let callee = (self.module.service)(self.words.next()?)?;
                (
                    self.translator.function(callee).ok()?,
                    Some(self.translator.instance(callee).ok()?.output),
                )
            }
            false => (self.function_id()?, None),
        };
        let (mut arguments, results, next) =
            (self.list(Self::operand)?, self.list(Self::local)?, self.label()?);
        let unwind = self.list(|this| Some((this.local()?, this.label()?)))?.pop();
        // A thread dump shows a thread that waits in a service at the module's start.
        let Compiled { file, line, .. } = *self.module;
        let place =
            is_service.then(|| self.translator.location(Location { file, line, column: 1 }));
        arguments.extend(place.map(|it| Operand::Scalar(Scalar::U32, it.0.into())));
        let types: Vec<TypeRef> = results.iter().map(|it| self.locals[it.index()]).collect();
        let output = output.unwrap_or_else(|| self.translator.describer.tuple(&types));
        let result = self.new_local(output);
        let unpack = |(local, index): (Local, u32)| {
            let path = Vec::from_iter((!is_service).then_some(Step::Field { variant: 0, index }));
            Statement {
                place: local.into(),
                value: Rvalue::Use(Operand::Read(Place { local: result, path })),
                location: None,
            }
        };
        self.blocks.push(Block {
            statements: results.into_iter().zip(0..).map(unpack).collect(),
            terminator: Terminator::Goto(next),
        });
        Some(Terminator::Call(Call {
            function,
            arguments,
            result,
            next: BlockId(self.blocks.len() as u32 - 1),
            unwind,
        }))
    }

    /// The thread body that passes its one argument to the object's `run_thread`.
    fn thread(&mut self, arguments: TypeRef) -> EntryId {
        self.thread.unwrap_or_else(|| {
            let argument = Operand::Read(Place {
                local: Local(1),
                path: vec![Step::Field { variant: 0, index: 0 }],
            });
            let function = self.adapter(&[arguments], FunctionId(self.run_thread), vec![argument]);
            let entries = &mut self.translator.module.entries;
            entries
                .push(Entry { name: format!("a thread of {}", self.module.name), function: None });
            self.translator.entry_functions.push(function);
            *self.thread.insert(EntryId(entries.len() as u32 - 1))
        })
    }
}
