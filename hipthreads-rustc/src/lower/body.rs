//! One function: its blocks, and the values that pass between them.

use std::collections::{HashMap, HashSet};

use super::code::{Callee, Exit, Function, Kind, Operand};
use super::data::{IN_LOCALS, Number};
use super::leaves::{Leaf, Lowered, Refusal, leaves};
use super::link::REFUSED;
use super::program::Program;
use crate::llvm::{self, Block, Type, Value, opcode, type_kind, value_kind};

pub struct Body<'a> {
    pub program: &'a mut Program,
    pub code: Function,
    pub function: Value,
    /// The leaves of each parameter and instruction so far.
    values: HashMap<Value, Vec<Operand>>,
    /// The blocks that some jump leads to.
    labels: HashMap<Block, usize>,
    pub block: Block,
    in_loops: HashSet<Block>,
    /// The address of the module's data: for all loops, and for the current block.
    data: [Option<Operand>; 2],
    /// The word that the thread unwinds with, at a landing pad.
    pub unwinding: Operand,
    /// By a callee that never returns and a landing pad: the block that calls it, and the locals that it passes.
    pub last_calls: HashMap<(usize, Option<usize>), (usize, Vec<Operand>)>,
}

pub fn lower_function(program: &mut Program, function: Value) -> Function {
    let path = function.subprogram().map(|it| it.path(program.module.context()));
    let name = path.filter(|it| !it.is_empty()).unwrap_or_else(|| function.name());
    let parameters = function.parameters();
    // A caller is refused before it can call one whose signature is.
    let Ok((kinds, results)) = program.signature(function.value_type(), &parameters) else {
        return Function::new(&name, &[], &[]);
    };
    let mut code = Function::new(&name, &kinds, &results);
    let Some(first) = function.first_block() else {
        program.panic(&mut code, &cannot_run(&missing(function)), None, None);
        return code;
    };
    let (order, unwinding) = (in_order(first), code.local(Kind::WORD));
    let (values, labels, in_loops) = (HashMap::new(), HashMap::new(), in_loops(&order));
    let mut body = Body {
        program,
        code,
        function,
        values,
        labels,
        block: first,
        in_loops,
        data: [None; 2],
        unwinding,
        last_calls: HashMap::new(),
    };
    body.receive(&parameters);
    let start = body.label(first);
    body.code.end(Exit::Goto(start));
    for block in order {
        let Some(&label) = body.labels.get(&block) else { continue };
        (body.code.current, body.block, body.data[1]) = (label, block, None);
        for instruction in block.instructions() {
            if let Err(refusal) = body.instruction(instruction) {
                body.refuse(instruction, refusal);
                break;
            }
        }
    }
    body.code
}

/// What a function without a body stands for.
pub fn missing(function: Value) -> Refusal {
    let name = function.name();
    // LLVM numbers those of one name, after the last space.
    let described = name.strip_prefix(REFUSED).and_then(|it| it.rsplit_once(' '));
    Refusal(described.map_or_else(|| format!("`{name}`"), |it| it.0.into()))
}

pub fn cannot_run(Refusal(what): &Refusal) -> String {
    format!("{what} cannot run on a device")
}

/// Each block comes after all those that every path to it passes.
fn in_order(first: Block) -> Vec<Block> {
    let (mut order, mut seen, mut path) =
        (Vec::new(), HashSet::from([first]), vec![(first, first.successors())]);
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn in_loops(order: &[Block]) -> HashSet<Block> {
    let positions: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let edges: Vec<Vec<usize>> = order
        .iter()
        .map(|it| it.successors().iter().map(|next| positions[next]).collect())
        .collect();
    super::graph::cycles(&edges).into_iter().flatten().map(|at| order[at]).collect()
}

impl Body<'_> {
    pub fn leaves(&self, ty: Type) -> Lowered<Vec<Leaf>> {
        leaves(self.program.layout, ty)
    }

    fn receive(&mut self, parameters: &[Value]) {
        let mut given = self.code.parameters.clone().into_iter();
        for (&parameter, position) in parameters.iter().zip(1..) {
            let count = self.leaves(parameter.ty()).map_or(0, |it| it.len());
            let mut own: Vec<Operand> = given.by_ref().take(count).collect();
            // The callee gets a copy of what such a pointer points to.
            if let Some(copied) = self.function.attribute(position, llvm::attribute("byval")) {
                let size = self.program.layout.size(copied.type_value());
                let copy = self.code.memory(16, size);
                self.code.say(format_args!("move {} {copy} {}", Kind::Bytes(1, size), own[0]));
                own = vec![copy];
            }
            self.values.insert(parameter, own);
        }
    }

    fn refuse(&mut self, instruction: Value, refusal: Refusal) {
        let (text, frames) = (cannot_run(&refusal), instruction.frames());
        let unwind = instruction
            .is(opcode::INVOKE)
            .then(|| self.edge(instruction.successor(1)).ok())
            .flatten();
        let at = frames.first().map(|it| (&*it.file, it.line, it.column));
        self.program.panic(&mut self.code, &text, at, unwind.map(|pad| (self.unwinding, pad)));
        self.program.sites.refuse(self.function, instruction, text);
    }

    fn label(&mut self, block: Block) -> usize {
        *self.labels.entry(block).or_insert_with(|| self.code.block())
    }

    /// Where to jump for a block, so that its phis get their values first.
    pub fn edge(&mut self, to: Block) -> Lowered<usize> {
        let phis: Vec<Value> =
            std::iter::successors(to.first_instruction(), |it| it.next_instruction())
                .take_while(|it| it.is(opcode::PHI))
                .collect();
        if phis.is_empty() {
            return Ok(self.label(to));
        }
        let (from, data, edge) = (self.code.current, self.data[1], self.code.block());
        self.code.current = edge;
        let passed = self.pass(&phis).map(|()| self.label(to));
        passed.iter().for_each(|&label| self.code.end(Exit::Goto(label)));
        (self.code.current, self.data[1]) = (from, data);
        passed.map(|_| edge)
    }

    fn pass(&mut self, phis: &[Value]) -> Lowered<()> {
        let (mut targets, mut sources) = (Vec::new(), Vec::new());
        for &phi in phis {
            let own = self.leaves(phi.ty())?;
            let own = self
                .values
                .entry(phi)
                .or_insert_with(|| own.iter().map(|it| self.code.local(it.kind)).collect())
                .clone();
            let index =
                (0..phi.incoming_count()).find(|&index| phi.incoming_block(index) == self.block);
            let value = phi.incoming_value(index.expect("a phi has a value for each way in"));
            if !matches!(value.kind(), value_kind::UNDEFINED | value_kind::POISON) {
                targets.extend(own);
                sources.extend(self.value(value)?);
            }
        }
        // They are all assigned at once.
        for (source, target) in sources.iter_mut().zip(&targets) {
            if source != target && targets.contains(source) {
                *source = self.code.compute(source.kind(), "use", &[*source]);
            }
        }
        targets
            .into_iter()
            .zip(sources)
            .filter(|(to, from)| to != from)
            .for_each(|(to, from)| self.code.assign(to, "use", &[from]));
        Ok(())
    }

    pub fn value(&mut self, value: Value) -> Lowered<Vec<Operand>> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        assert!(
            !matches!(value.kind(), value_kind::ARGUMENT | value_kind::INSTRUCTION),
            "`{}` is used early",
            value.text()
        );
        let leaves = self.leaves(value.ty())?;
        let Some(parts) = value.ty().parts() else {
            let number = self.program.number(value)?;
            return Ok(vec![self.constant(number, leaves[0])]);
        };
        let mut all = Vec::new();
        for index in 0..parts.len() as u32 {
            let part = value
                .element(index)
                .ok_or_else(|| Refusal(format!("the constant `{}`", value.text())))?;
            all.extend(self.value(part)?);
        }
        Ok(all)
    }

    /// The one leaf of an operand.
    pub fn scalar(&mut self, user: Value, index: u32) -> Lowered<Operand> {
        Ok(self.value(user.operand(index))?[0])
    }

    pub fn define(&mut self, instruction: Value, leaves: Vec<Operand>) {
        self.values.insert(instruction, leaves);
    }

    pub fn constant(&mut self, Number { bits, bases }: Number, leaf: Leaf) -> Operand {
        match (bases, leaf.kind) {
            (0, Kind::Pointer(_)) => self.code.cast(Operand::word(bits as u64), leaf.kind),
            (0, kind) => Operand::Constant(bits, kind),
            (1, Kind::Pointer(_)) => self.in_data(bits as u64),
            (IN_LOCALS, Kind::Pointer(_)) => self.in_locals(bits as u64),
            _ => {
                let blocks = (bases + IN_LOCALS / 2).div_euclid(IN_LOCALS);
                let mut sum = Operand::word(bits as u64);
                for (count, start) in [
                    (bases - blocks * IN_LOCALS, Self::in_data as fn(&mut Self, u64) -> Operand),
                    (blocks, Self::in_locals),
                ] {
                    if count != 0 {
                        let start = start(self, 0);
                        let start = self.code.cast(start, Kind::WORD);
                        let scaled = self.code.with("Mul", start, u128::from(count as u64));
                        sum = self.code.binary("Add", sum, scaled);
                    }
                }
                if leaf.kind == Kind::POINTER {
                    self.code.cast(sum, leaf.kind)
                } else {
                    self.narrow(sum, leaf.bits)
                }
            }
        }
    }

    /// An address in the thread's block of thread-local values.
    fn in_locals(&mut self, offset: u64) -> Operand {
        let hook = Callee::Function(self.program.hook("locals"));
        let block = self.code.call(hook, &[], &[Kind::POINTER], None)[0];
        self.code.offset(block, offset)
    }

    /// An address in the module's data. Finding that takes a load, which is kept out of loops and off paths that need none.
    pub fn in_data(&mut self, offset: u64) -> Operand {
        let (current, in_loop) = (self.code.current, self.in_loops.contains(&self.block));
        self.code.current = if in_loop { 0 } else { current };
        let base = *self.data[usize::from(!in_loop)]
            .get_or_insert_with(|| self.code.compute(Kind::POINTER, "data", &[]));
        self.code.current = current;
        self.code.offset(base, offset)
    }

    fn instruction(&mut self, instruction: Value) -> Lowered<()> {
        let operand = |index| instruction.operand(index);
        let leaves = match instruction.opcode() {
            opcode::PHI => return Ok(()),
            opcode::CALL | opcode::INVOKE => return self.call(instruction),
            opcode::BRANCH
            | opcode::JUMP
            | opcode::CONDITIONAL_JUMP
            | opcode::RETURN
            | opcode::RESUME
            | opcode::UNREACHABLE => {
                let exit = self.exit(instruction)?;
                self.code.end(exit);
                return Ok(());
            }
            opcode::LANDING_PAD => self.land(instruction),
            opcode::FREEZE => self.value(operand(0))?,
            opcode::SELECT => {
                let (tests, yes, no) =
                    (self.value(operand(0))?, self.value(operand(1))?, self.value(operand(2))?);
                tests
                    .iter()
                    .cycle()
                    .zip(yes.into_iter().zip(no))
                    .map(|(&test, (yes, no))| self.code.choose(test, yes, no))
                    .collect()
            }
            opcode::EXTRACT_VALUE => {
                let range = self.part(operand(0).ty(), &instruction.indices())?;
                self.value(operand(0))?[range].to_vec()
            }
            opcode::INSERT_VALUE => {
                let (mut whole, part) = (self.value(operand(0))?, self.value(operand(1))?);
                whole.splice(self.part(instruction.ty(), &instruction.indices())?, part);
                whole
            }
            opcode::EXTRACT_ELEMENT | opcode::INSERT_ELEMENT | opcode::SHUFFLE => {
                self.rearrange(instruction)?
            }
            opcode::ALLOCATE
            | opcode::LOAD
            | opcode::STORE
            | opcode::ELEMENT_ADDRESS
            | opcode::FENCE
            | opcode::COMPARE_SWAP
            | opcode::UPDATE => self.access(instruction)?,
            _ => self.compute(instruction)?,
        };
        self.define(instruction, leaves);
        Ok(())
    }

    fn exit(&mut self, instruction: Value) -> Lowered<Exit> {
        Ok(match instruction.opcode() {
            opcode::UNREACHABLE => Exit::Unreachable,
            opcode::RETURN if instruction.operand_count() == 0 => Exit::Return(Vec::new()),
            opcode::RETURN => Exit::Return(self.value(instruction.operand(0))?),
            opcode::RESUME => {
                let exception = self.scalar(instruction, 0)?;
                Exit::Unwind(self.code.cast(exception, Kind::WORD))
            }
            _ if instruction.successor_count() == 1 => {
                Exit::Goto(self.edge(instruction.successor(0))?)
            }
            _ => {
                let test = self.value(instruction.condition())?[0];
                Exit::Branch(
                    test,
                    self.edge(instruction.successor(0))?,
                    self.edge(instruction.successor(1))?,
                )
            }
        })
    }

    /// Which leaves of a struct or an array are those of one part.
    fn part(&self, mut ty: Type, indices: &[u32]) -> Lowered<std::ops::Range<usize>> {
        let mut start = 0;
        for &index in indices {
            let parts = ty.parts().unwrap_or_default();
            for &earlier in &parts[..index as usize] {
                start += self.leaves(earlier)?.len();
            }
            ty = parts[index as usize];
        }
        Ok(start..start + self.leaves(ty)?.len())
    }

    fn rearrange(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        let mut elements = self.value(instruction.operand(0))?;
        if instruction.is(opcode::SHUFFLE) {
            elements.extend(self.value(instruction.operand(1))?);
            debug_assert_eq!(instruction.ty().kind(), type_kind::VECTOR);
            let pick = |index| elements[instruction.mask(index).max(0) as usize];
            return Ok((0..instruction.ty().vector_length()).map(pick).collect());
        }
        let inserts = instruction.is(opcode::INSERT_ELEMENT);
        let index = self.scalar(instruction, if inserts { 2 } else { 1 })?;
        let (index, mut chosen) = (
            self.code.cast(index, Kind::WORD),
            if inserts { self.scalar(instruction, 1)? } else { elements[0] },
        );
        for (element, position) in elements.iter_mut().zip(0..) {
            let (new, old) = if inserts { (chosen, *element) } else { (*element, chosen) };
            *(if inserts { element } else { &mut chosen }) = match index {
                Operand::Constant(known, _) if known == position => new,
                Operand::Constant(..) => old,
                _ => {
                    let is_it = self.code.with("Eq", index, position);
                    self.code.choose(is_it, new, old)
                }
            };
        }
        Ok(if inserts { elements } else { vec![chosen] })
    }
}

pub fn unknown_instruction<T>(instruction: Value) -> Lowered<T> {
    let text = instruction.text();
    Err(Refusal(format!(
        "the instruction `{}`",
        text.split(", !").next().unwrap_or_default().trim()
    )))
}
