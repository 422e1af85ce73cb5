//! Reading and changing LLVM's IR.

mod api;
mod numbers;

use std::ffi::{CStr, CString, c_char};
use std::iter::successors;
use std::path::Path;

pub use self::api::*;
pub use self::numbers::*;

/// The position of a function's own attributes.
pub const OF_FUNCTION: u32 = u32::MAX;
pub const UNNAMED: *const c_char = c"".as_ptr();

/// Reads what LLVM gives as a start and a length.
fn bytes<N: Default + TryInto<usize>>(read: impl FnOnce(&mut N) -> *const c_char) -> Vec<u8> {
    let mut length = N::default();
    let start = read(&mut length);
    match length.try_into() {
        // SAFETY: LLVM has so many bytes there.
        Ok(length @ 1..) => unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec(),
        _ => Vec::new(),
    }
}

fn text<N: Default + TryInto<usize>>(read: impl FnOnce(&mut N) -> *const c_char) -> String {
    String::from_utf8_lossy(&bytes(read)).into()
}

/// Reads what LLVM gives as a C string.
fn terminated(start: *const c_char) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: it ends with a zero.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into()
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// Runs a pipeline that makes no vectors, as a lane has none.
fn run(passes: &str, start: impl FnOnce(*const c_char, PassOptions) -> Option<Fault>) {
    let options = PassOptions::new();
    options.vectorise_loops(0);
    options.interleave_loops(0);
    options.vectorise_statements(0);
    if let Some(fault) = start(c_string(passes).as_ptr(), options) {
        unusable(terminated(fault.message()));
    }
}

pub fn attribute(name: &str) -> u32 {
    Attribute::kind_named(name.as_ptr().cast(), name.len())
}

impl Module {
    pub fn read(bitcode: &[u8], library: &Path) -> Self {
        load(library);
        let (buffer, mut module) = (Buffer::new(bitcode.as_ptr(), bitcode.len(), UNNAMED), None);
        let context = Context::new();
        // Those of locals only take time.
        context.discard_names(1);
        context.parse(buffer, &mut module);
        module.unwrap_or_else(|| unusable("it cannot read rustc's bitcode".into()))
    }

    pub fn functions(self) -> Vec<Value> {
        successors(self.first_function(), |it| it.next_function()).collect()
    }

    pub fn globals(self) -> Vec<Value> {
        successors(self.first_global(), |it| it.next_global()).collect()
    }

    pub fn aliases(self) -> Vec<Value> {
        successors(self.first_alias(), |it| it.next_alias()).collect()
    }

    pub fn function(self, name: &str) -> Option<Value> {
        self.named_function(c_string(name).as_ptr())
    }

    pub fn declare(self, name: &str, ty: Type) -> Value {
        self.add_function(c_string(name).as_ptr(), ty)
    }

    pub fn run(self, passes: &str) {
        run(passes, |passes, options| self.run_passes(passes, 0, options));
    }

    pub fn text(self) -> String {
        terminated(self.print())
    }
}

impl Type {
    pub fn text(self) -> String {
        terminated(self.print())
    }

    /// The types of the parts of a struct, an array or a vector.
    pub fn parts(self) -> Option<Vec<Type>> {
        Some(match self.kind() {
            type_kind::STRUCT => (0..self.field_count()).map(|index| self.field(index)).collect(),
            type_kind::ARRAY => vec![self.element(); self.array_length() as usize],
            type_kind::VECTOR => vec![self.element(); self.vector_length() as usize],
            _ => return None,
        })
    }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        successors(self.first_instruction(), |it| it.next_instruction()).collect()
    }

    pub fn successors(self) -> Vec<Block> {
        let last = self.terminator();
        (0..last.successor_count()).map(|index| last.successor(index)).collect()
    }
}

/// A place in the source, within one function.
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub scope: Metadata,
}

impl Metadata {
    pub fn file_name(self) -> String {
        let Some(file) = self.file() else { return String::new() };
        // Without its folder, every crate's root is `src/lib.rs`.
        let folder = text(|length| file.raw_folder(length));
        let name = text(|length| file.raw_file_name(length));
        std::path::Path::new(&folder).join(name).display().to_string()
    }

    /// The path of the function that a scope is in, as far as debug information has it.
    pub fn path(self, context: Context) -> String {
        // Every kind of scope starts with its file, the scope around it, and then any name.
        let operand = |node: Value, index: u32| {
            let is_node = node.kind() == value_kind::METADATA && node.metadata_text().is_empty();
            (is_node && (index as i32) < node.operand_count())
                .then(|| node.optional_operand(index))
                .flatten()
        };
        let scopes = successors(Some(context.as_value(self)), |&scope| operand(scope, 1));
        let names = scopes.filter_map(|scope| operand(scope, 2)).map(Value::metadata_text);
        let names = names.map(|name| name.split('<').next().unwrap_or_default().to_owned());
        let mut names: Vec<String> =
            names.filter(|name| !name.is_empty() && !name.starts_with("{impl")).collect();
        names.reverse();
        names.join("::")
    }
}

impl Value {
    pub fn name(self) -> String {
        text(|length| self.raw_name(length))
    }

    pub fn text(self) -> String {
        terminated(self.print())
    }

    fn metadata_text(self) -> String {
        text(|length| self.raw_metadata_text(length))
    }

    pub fn section_name(self) -> String {
        terminated(self.section())
    }

    pub fn is_declaration(self) -> bool {
        self.declaration_flag() != 0
    }

    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count().max(0) as u32)
            .filter_map(|index| self.optional_operand(index))
            .collect()
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..self.argument_count()).map(|index| self.operand(index)).collect()
    }

    pub fn parameters(self) -> Vec<Value> {
        (0..self.value_type().parameter_count()).map(|index| self.parameter(index)).collect()
    }

    pub fn users(self) -> Vec<Value> {
        successors(self.first_use(), |it| it.next()).map(Use::user).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(self.first_block(), |it| it.next()).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// The opcode of an instruction.
    pub fn is(self, opcode: u32) -> bool {
        self.kind() == value_kind::INSTRUCTION && self.opcode() == opcode
    }

    pub fn is_call(self) -> bool {
        self.is(opcode::CALL) || self.is(opcode::INVOKE)
    }

    pub fn indices(self) -> Vec<u32> {
        // SAFETY: the instruction has so many.
        unsafe { std::slice::from_raw_parts(self.raw_indices(), self.index_count() as usize) }
            .to_vec()
    }

    /// The bits of an integer constant of up to 128.
    pub fn integer(self) -> u128 {
        let bits = self.ty().bits();
        if bits <= 64 {
            return self.word().into();
        }
        // The C API gives a wider one only as text, with a sign.
        let number = self.text().rsplit(' ').next().and_then(|digits| digits.parse::<i128>().ok());
        number.expect("a constant prints as a number") as u128 & u128::MAX >> (128 - bits)
    }

    /// The value of a `static` that is a `u64`.
    pub fn little_endian(self) -> u64 {
        match self.kind() {
            _ if self.is_zero() != 0 => 0,
            value_kind::DATA_ARRAY => {
                self.bytes().first_chunk().map_or(0, |it| u64::from_le_bytes(*it))
            }
            _ => self.element(0).map_or_else(|| self.word(), Self::little_endian),
        }
    }

    pub fn run(self, passes: &str) {
        run(passes, |passes, options| self.run_passes(passes, 0, options));
    }

    /// Those of an array of bytes.
    pub fn bytes(self) -> Vec<u8> {
        bytes(|length| self.raw_bytes(length))
    }

    /// The text and the constraints of a piece of assembly.
    pub fn assembly(self) -> (String, String) {
        (text(|length| self.raw_assembly(length)), text(|length| self.raw_constraints(length)))
    }

    pub fn setting(self, name: &str) -> String {
        let found = self.text_attribute(OF_FUNCTION, name.as_ptr().cast(), name.len() as u32);
        found.map(|it| text(|length| it.raw_text(length))).unwrap_or_default()
    }

    /// Where an instruction is, and then each call that it was inlined through.
    pub fn frames(self) -> Vec<Frame> {
        let frame = |at: Metadata| {
            let scope = at.scope();
            Frame { file: scope.file_name(), line: at.line(), column: at.column(), scope }
        };
        successors(self.location(), |at| at.inlined_at()).map(frame).collect()
    }
}
