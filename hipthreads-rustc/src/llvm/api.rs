//! The functions of LLVM's C API that are used, as methods of its handles.
//!
//! They are looked up in the toolchain's own library, so that the versions always match. A method must be given live
//! handles of the kind that LLVM expects. Callers see to that by asking for a value's kind first.

use std::ffi::{CStr, CString, c_char, c_void};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

static LIBRARY: OnceLock<usize> = OnceLock::new();

/// Why this toolchain's LLVM cannot be used. It is thrown, as any call can find that out.
pub struct Unusable(pub String);

pub fn unusable(why: String) -> ! {
    std::panic::resume_unwind(Box::new(Unusable(why)))
}

pub fn load(library: &Path) {
    const LAZILY: i32 = 1;
    let path = CString::new(library.as_os_str().as_bytes()).unwrap_or_default();
    // SAFETY: it is a library that rustc itself loads.
    let handle = unsafe { dlopen(path.as_ptr(), LAZILY) };
    if handle.is_null() {
        unusable(format!("{} cannot be loaded", library.display()));
    }
    LIBRARY.get_or_init(|| handle as usize);
}

/// Loads the library, and tries one of its functions.
pub fn check(library: &Path) -> Result<(), Unusable> {
    let tried = std::panic::catch_unwind(|| {
        load(library);
        symbol(c"LLVMRunPasses");
    });
    tried.map_err(|thrown| *thrown.downcast().unwrap_or_else(|it| std::panic::resume_unwind(it)))
}

fn symbol(name: &CStr) -> usize {
    let library = *LIBRARY.get().expect("LLVM is loaded first");
    // SAFETY: the library is open.
    let address = unsafe { dlsym(library as *mut c_void, name.as_ptr()) };
    if address.is_null() {
        unusable(format!("it does not export `{}`", name.to_string_lossy()));
    }
    address as usize
}

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(NonZero<usize>);
    )*};
}

handles!(Context Module Value Type Block Use Builder Metadata Attribute DataLayout Buffer PassOptions Fault);

macro_rules! api {
    ($(impl $owner:ident { $(fn $name:ident($($this:ident)? $(, $argument:ident: $ty:ty)*) $(-> $output:ty)? = $symbol:ident;)* })*) => {$(
        impl $owner {$(
            #[allow(clippy::too_many_arguments, reason = "they are LLVM's")]
            pub fn $name($($this,)? $($argument: $ty),*) $(-> $output)? {
                static ADDRESS: OnceLock<usize> = OnceLock::new();
                let name = concat!(stringify!($symbol), "\0").as_bytes();
                let address = *ADDRESS.get_or_init(|| symbol(CStr::from_bytes_with_nul(name).unwrap_or_default()));
                type Function = extern "C" fn($(api!(@type $owner $this),)? $($ty),*) $(-> $output)?;
                // SAFETY: this is its signature in LLVM's headers, which never changes.
                let function = unsafe { std::mem::transmute::<usize, Function>(address) };
                function($($this,)? $($argument),*)
            }
        )*}
    )*};
    (@type $owner:ident $this:ident) => { $owner };
}

type Text = *const c_char;

api! {
    impl Context {
        fn new() -> Context = LLVMContextCreate;
        fn parse(self, bytes: Buffer, module: &mut Option<Module>) -> i32 = LLVMParseBitcodeInContext2;
        fn discard_names(self, on: i32) = LLVMContextSetDiscardValueNames;
        fn attribute(self, kind: u32, value: u64) -> Attribute = LLVMCreateEnumAttribute;
        fn builder(self) -> Builder = LLVMCreateBuilderInContext;
        fn integer(self, bits: u32) -> Type = LLVMIntTypeInContext;
        fn metadata_kind(self, name: Text, length: u32) -> u32 = LLVMGetMDKindIDInContext;
        fn as_value(self, metadata: Metadata) -> Value = LLVMMetadataAsValue;
    }
    impl Buffer {
        fn new(, start: *const u8, length: usize, name: Text) -> Buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy;
    }
    impl PassOptions {
        fn new() -> PassOptions = LLVMCreatePassBuilderOptions;
        fn vectorise_loops(self, on: i32) = LLVMPassBuilderOptionsSetLoopVectorization;
        fn interleave_loops(self, on: i32) = LLVMPassBuilderOptionsSetLoopInterleaving;
        fn vectorise_statements(self, on: i32) = LLVMPassBuilderOptionsSetSLPVectorization;
    }
    impl Fault {
        fn message(self) -> Text = LLVMGetErrorMessage;
    }
    impl Module {
        fn context(self) -> Context = LLVMGetModuleContext;
        fn data_layout(self) -> DataLayout = LLVMGetModuleDataLayout;
        fn first_function(self) -> Option<Value> = LLVMGetFirstFunction;
        fn first_global(self) -> Option<Value> = LLVMGetFirstGlobal;
        fn first_alias(self) -> Option<Value> = LLVMGetFirstGlobalAlias;
        fn named_function(self, name: Text) -> Option<Value> = LLVMGetNamedFunction;
        fn add_function(self, name: Text, ty: Type) -> Value = LLVMAddFunction;
        fn run_passes(self, passes: Text, machine: usize, options: PassOptions) -> Option<Fault> = LLVMRunPasses;
        fn print(self) -> Text = LLVMPrintModuleToString;
    }
    impl DataLayout {
        fn size(self, ty: Type) -> u64 = LLVMABISizeOfType;
        fn stored_size(self, ty: Type) -> u64 = LLVMStoreSizeOfType;
        fn align(self, ty: Type) -> u32 = LLVMABIAlignmentOfType;
        fn offset(self, ty: Type, field: u32) -> u64 = LLVMOffsetOfElement;
    }
    impl Type {
        fn kind(self) -> u32 = LLVMGetTypeKind;
        fn bits(self) -> u32 = LLVMGetIntTypeWidth;
        fn element(self) -> Type = LLVMGetElementType;
        fn array_length(self) -> u64 = LLVMGetArrayLength2;
        fn vector_length(self) -> u32 = LLVMGetVectorSize;
        fn field_count(self) -> u32 = LLVMCountStructElementTypes;
        fn field(self, index: u32) -> Type = LLVMStructGetTypeAtIndex;
        fn output(self) -> Type = LLVMGetReturnType;
        fn parameter_count(self) -> u32 = LLVMCountParamTypes;
        fn zero(self) -> Value = LLVMConstNull;
        fn print(self) -> Text = LLVMPrintTypeToString;
    }
    impl Use {
        fn next(self) -> Option<Use> = LLVMGetNextUse;
        fn user(self) -> Value = LLVMGetUser;
    }
    impl Block {
        fn next(self) -> Option<Block> = LLVMGetNextBasicBlock;
        fn first_instruction(self) -> Option<Value> = LLVMGetFirstInstruction;
        fn function(self) -> Value = LLVMGetBasicBlockParent;
        fn terminator(self) -> Value = LLVMGetBasicBlockTerminator;
    }
    impl Value {
        fn kind(self) -> u32 = LLVMGetValueKind;
        fn ty(self) -> Type = LLVMTypeOf;
        fn raw_name(self, length: &mut usize) -> Text = LLVMGetValueName2;
        fn operand_count(self) -> i32 = LLVMGetNumOperands;
        fn optional_operand(self, index: u32) -> Option<Value> = LLVMGetOperand;
        fn operand(self, index: u32) -> Value = LLVMGetOperand;
        fn first_use(self) -> Option<Use> = LLVMGetFirstUse;
        fn replace_with(self, new: Value) = LLVMReplaceAllUsesWith;
        fn print(self) -> Text = LLVMPrintValueToString;

        // Constants.
        fn is_zero(self) -> i32 = LLVMIsNull;
        fn word(self) -> u64 = LLVMConstIntGetZExtValue;
        fn with_type(self, ty: Type) -> Value = LLVMConstBitCast;
        fn element(self, index: u32) -> Option<Value> = LLVMGetAggregateElement;
        fn constant_opcode(self) -> u32 = LLVMGetConstOpcode;
        fn raw_bytes(self, length: &mut usize) -> Text = LLVMGetAsString;

        // Globals and functions.
        fn next_function(self) -> Option<Value> = LLVMGetNextFunction;
        fn next_global(self) -> Option<Value> = LLVMGetNextGlobal;
        fn next_alias(self) -> Option<Value> = LLVMGetNextGlobalAlias;
        fn aliased(self) -> Value = LLVMAliasGetAliasee;
        fn declaration_flag(self) -> i32 = LLVMIsDeclaration;
        fn linkage(self) -> u32 = LLVMGetLinkage;
        fn set_linkage(self, linkage: u32) = LLVMSetLinkage;
        fn section(self) -> Text = LLVMGetSection;
        fn value_type(self) -> Type = LLVMGlobalGetValueType;
        fn initialiser(self) -> Option<Value> = LLVMGetInitializer;
        fn thread_local_flag(self) -> i32 = LLVMIsThreadLocal;
        fn delete_global(self) = LLVMDeleteGlobal;
        fn convention(self) -> u32 = LLVMGetFunctionCallConv;
        fn parameter(self, index: u32) -> Value = LLVMGetParam;
        fn run_passes(self, passes: Text, machine: usize, options: PassOptions) -> Option<Fault> = LLVMRunPassesOnFunction;
        fn first_block(self) -> Option<Block> = LLVMGetFirstBasicBlock;
        fn subprogram(self) -> Option<Metadata> = LLVMGetSubprogram;
        fn text_attribute(self, index: u32, name: Text, length: u32) -> Option<Attribute> = LLVMGetStringAttributeAtIndex;
        fn attribute(self, index: u32, kind: u32) -> Option<Attribute> = LLVMGetEnumAttributeAtIndex;
        fn add_attribute(self, index: u32, attribute: Attribute) = LLVMAddAttributeAtIndex;
        fn remove_attribute(self, index: u32, kind: u32) = LLVMRemoveEnumAttributeAtIndex;

        // Instructions.
        fn next_instruction(self) -> Option<Value> = LLVMGetNextInstruction;
        fn block(self) -> Block = LLVMGetInstructionParent;
        fn opcode(self) -> u32 = LLVMGetInstructionOpcode;
        fn erase(self) = LLVMInstructionEraseFromParent;
        fn alignment(self) -> u32 = LLVMGetAlignment;
        fn set_alignment(self, bytes: u32) = LLVMSetAlignment;
        fn allocated_type(self) -> Type = LLVMGetAllocatedType;
        fn indexed_type(self) -> Type = LLVMGetGEPSourceElementType;
        fn integer_test(self) -> u32 = LLVMGetICmpPredicate;
        fn float_test(self) -> u32 = LLVMGetFCmpPredicate;
        fn index_count(self) -> u32 = LLVMGetNumIndices;
        fn raw_indices(self) -> *const u32 = LLVMGetIndices;
        fn mask(self, index: u32) -> i32 = LLVMGetMaskValue;
        fn ordering(self) -> u32 = LLVMGetOrdering;
        fn success_ordering(self) -> u32 = LLVMGetCmpXchgSuccessOrdering;
        fn failure_ordering(self) -> u32 = LLVMGetCmpXchgFailureOrdering;
        fn single_thread_flag(self) -> i32 = LLVMIsAtomicSingleThread;
        fn update_operation(self) -> u32 = LLVMGetAtomicRMWBinOp;
        fn incoming_count(self) -> u32 = LLVMCountIncoming;
        fn incoming_value(self, index: u32) -> Value = LLVMGetIncomingValue;
        fn incoming_block(self, index: u32) -> Block = LLVMGetIncomingBlock;
        fn successor_count(self) -> u32 = LLVMGetNumSuccessors;
        fn successor(self, index: u32) -> Block = LLVMGetSuccessor;
        fn condition(self) -> Value = LLVMGetCondition;
        fn callee(self) -> Value = LLVMGetCalledValue;
        fn called_type(self) -> Type = LLVMGetCalledFunctionType;
        fn argument_count(self) -> u32 = LLVMGetNumArgOperands;
        fn call_attribute(self, index: u32, kind: u32) -> Option<Attribute> = LLVMGetCallSiteEnumAttribute;
        fn remove_call_attribute(self, index: u32, kind: u32) = LLVMRemoveCallSiteEnumAttribute;
        fn clause_count(self) -> u32 = LLVMGetNumClauses;
        fn clause(self, index: u32) -> Value = LLVMGetClause;
        fn metadata(self, kind: u32) -> Option<Value> = LLVMGetMetadata;
        fn location(self) -> Option<Metadata> = LLVMInstructionGetDebugLoc;
        fn raw_assembly(self, length: &mut usize) -> Text = LLVMGetInlineAsmAsmString;
        fn raw_constraints(self, length: &mut usize) -> Text = LLVMGetInlineAsmConstraintString;
        fn raw_metadata_text(self, length: &mut u32) -> Text = LLVMGetMDString;
    }
    impl Attribute {
        fn kind_named(, name: Text, length: usize) -> u32 = LLVMGetEnumAttributeKindForName;
        fn raw_text(self, length: &mut u32) -> Text = LLVMGetStringAttributeValue;
        fn type_value(self) -> Type = LLVMGetTypeAttributeValue;
        fn number(self) -> u64 = LLVMGetEnumAttributeValue;
    }
    impl Metadata {
        fn line(self) -> u32 = LLVMDILocationGetLine;
        fn column(self) -> u32 = LLVMDILocationGetColumn;
        fn scope(self) -> Metadata = LLVMDILocationGetScope;
        fn inlined_at(self) -> Option<Metadata> = LLVMDILocationGetInlinedAt;
        fn file(self) -> Option<Metadata> = LLVMDIScopeGetFile;
        fn raw_folder(self, length: &mut u32) -> Text = LLVMDIFileGetDirectory;
        fn raw_file_name(self, length: &mut u32) -> Text = LLVMDIFileGetFilename;
    }
    impl Builder {
        fn go_before(self, instruction: Value) = LLVMPositionBuilderBefore;
        fn set_location(self, location: Option<Metadata>) = LLVMSetCurrentDebugLocation2;
        fn cast(self, opcode: u32, value: Value, ty: Type, name: Text) -> Value = LLVMBuildCast;
        fn extract(self, whole: Value, index: u32, name: Text) -> Value = LLVMBuildExtractValue;
        fn insert(self, whole: Value, part: Value, index: u32, name: Text) -> Value = LLVMBuildInsertValue;
        fn call(self, ty: Type, callee: Value, arguments: *const Value, count: u32, name: Text) -> Value = LLVMBuildCall2;
        fn invoke(self, ty: Type, callee: Value, arguments: *const Value, count: u32, next: Block, unwind: Block, name: Text) -> Value = LLVMBuildInvoke2;
    }
}
