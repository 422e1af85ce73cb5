//! Prints the `ht::Entry` through which the scheduler runs a thread body.

use super::summary::Summary;
use super::text::write_line;
use super::types::TypeNames;
use crate::ir::flat::Thread;
use crate::ir::types::{Scalar, Type, TypeRef, Types};

/// How many views `each_view` visits at most.
const MOST_VIEWS: usize = 8;

/// The specialisation, and the definitions of its functions, whose bodies are `call` and `base_case`.
pub fn entry(
    thread: &Thread,
    types: &Types,
    names: &mut TypeNames,
    summary: &Summary,
    call: &str,
    base_case: Option<String>,
) -> (String, String) {
    let (id, blocks) = (thread.id.0, thread.blocks);
    let only_pauses = thread.frame.is_some() && !blocks;
    let (heavy, has_collectives) = (summary.is_heavy(), summary.has_collectives);
    let is_brief = !heavy && !summary.loops;
    let spawns_itself = summary.spawned.contains(thread.id.index());
    let [arguments, output] = [thread.arguments, thread.output].map(|ty| names.name(ty));
    let [argument_bytes, output_bytes] =
        [thread.arguments, thread.output].map(|ty| types.layout(ty).size);
    let mut text = String::new();
    write_line!(text, "template <> struct Entry<{id}> {{");
    write_line!(text, "  using Arguments = {arguments};\n  using Output = {output};");
    write_line!(
        text,
        "  static constexpr u32 id = {id}, argument_bytes = {argument_bytes}, \
         output_bytes = {output_bytes};"
    );
    write_line!(text, "  static constexpr bool blocks = {blocks}, only_pauses = {only_pauses};");
    write_line!(text, "  static constexpr bool heavy = {heavy};");
    write_line!(
        text,
        "  static constexpr bool is_brief = {is_brief}, has_collectives = {has_collectives};"
    );
    write_line!(text, "  static constexpr bool watches_grid = {};", summary.watches_grid);
    // The most team memory that it can have open, or 0 if that is not known.
    let team_bytes = if summary.may_recurse { 0 } else { summary.team_bytes };
    write_line!(text, "  static constexpr u64 team_bytes = {team_bytes};");
    write_line!(text, "  static constexpr bool spawns_itself = {spawns_itself};");

    let (signature, preamble) = if let Some(frame) = thread.frame {
        let size = frame.size.max(argument_bytes);
        write_line!(text, "  struct alignas({}) Frame {{ u8 bytes[{size}]; }};", frame.align);
        // The arguments may be in the frame. Only those that fit in registers are all read first.
        let copy = "Arguments copy; if (fresh) { copy = *fresh; fresh = &copy; } ";
        let signature = "resume(Lane& lane, Frame& frame, Output& output, const Arguments* fresh)";
        (signature, if thread.large_arguments { copy } else { "" })
    } else {
        write_line!(text, "  struct Frame {{ Arguments arguments; }};");
        ("call(Lane& lane, const Arguments& arguments, Output& output)", "")
    };
    if !blocks {
        let mut visits = Vec::new();
        find_views(types, thread.arguments, "arguments", &mut visits);
        visits.truncate(MOST_VIEWS);
        write_line!(
            text,
            "  template <class V> \
             static HT_INLINE void each_view(const Arguments& arguments, V visit) {{{} }}",
            visits.concat()
        );
    }
    let mut definitions = String::new();
    write_line!(definitions, "HT_INLINE u64 Entry<{id}>::{signature} {{ {preamble}{call} }}\n");
    write_line!(text, "  static constexpr bool has_base_case = {};", base_case.is_some());
    if let Some(body) = base_case {
        let signature = "base_case(const Arguments& arguments, Output& output)";
        write_line!(text, "  static HT_INLINE bool {signature};");
        write_line!(definitions, "HT_INLINE bool Entry<{id}>::{signature} {{ {body} }}\n");
    }
    write_line!(text, "  static HT_INLINE u64 {signature};\n}};\n");
    (text, definitions)
}

/// Lists a call to `visit` for each struct of a pointer and a length, which the scheduler may
/// prefetch from.
fn find_views(types: &Types, ty: TypeRef, path: &str, visits: &mut Vec<String>) {
    let Type::Struct { fields, .. } = &types[ty] else { return };
    let sized = fields.iter().enumerate().filter(|(_, field)| types.layout(field.ty).size > 0);
    let sized: Vec<_> =
        sized.map(|(index, field)| (format!("{path}.f{index}"), field.ty)).collect();
    if let [(data, pointer), (length, count)] = &sized[..]
        && let (&Type::Pointer { to, .. }, Type::Scalar(Scalar::U64)) =
            (&types[*pointer], &types[*count])
        && !matches!(types[to], Type::Slice(_))
    {
        visits.push(format!(" visit((const u8*){data}, {length}, {}u);", types.layout(to).size));
    }
    sized.iter().for_each(|(path, ty)| find_views(types, *ty, path, visits));
}
