//! Compares the MIR of a module with that of its [sealed copy](super::outside).
//!
//! One rustc prints both, so this needs to know little of the format.

use std::collections::HashMap;

use super::interface::DIFFERS;

pub struct Difference<'a> {
    /// That of the function, constant or type.
    pub path: &'a str,
    pub text: String,
}

/// The copy is in the module `seal`, and there in `parents`, which ends in `::` unless it is empty.
pub fn difference<'a>(
    mir: &'a str,
    seal: &str,
    parents: &str,
    module: &str,
) -> Result<(), Difference<'a>> {
    let (bodies, probe) = (bodies(mir), format!("{seal}::{seal}() "));
    // A macro may write the same module in several places.
    let homes = bodies.iter().filter_map(|it| Some(name_of(it).split_once(&probe)?.0));
    let homes = Vec::from_iter(homes.filter(|it| !it.contains(seal)));
    if homes.is_empty() {
        let text = "hipthreads cannot read MIR from this compiler, so device code could be wrong; \
            update hipthreads, or use an older Rust";
        return Err(Difference { path: "", text: text.into() });
    }
    let (detour, mut named) = (format!("{seal}::{parents}"), HashMap::<_, Vec<_>>::new());
    bodies.iter().for_each(|body| named.entry(name_of(body)).or_default().push(*body));
    for home in homes {
        let (own, sealed) = (format!("{home}{module}::"), format!("{home}{detour}{module}::"));
        for body in &bodies {
            let name = name_of(body);
            if name.starts_with(&sealed) {
                let hosts = named.get(&*name.replace(&detour, "")).map_or(&[][..], Vec::as_slice);
                if !hosts.iter().any(|host| is_same(host, body, seal, &detour)) {
                    let text = advice(hosts.first().unwrap_or(&""), &body.replace(&detour, ""));
                    return Err(Difference { path: path_in(&name[sealed.len()..]), text });
                }
            } else if !name.starts_with(&own)
                // MIR drops a value by its type alone, so a destructor shows in no other body.
                && let Some((_, ty)) = name.split_once(&format!(">::drop(_1: &mut {own}"))
            {
                let path = ty.split(['<', ')']).next().unwrap_or(ty);
                return Err(Difference { path, text: DIFFERS.into() });
            }
        }
    }
    Ok(())
}

/// Each function and constant. One starts on a line that is not indented.
fn bodies(mir: &str) -> Vec<&str> {
    let is_start = |rest: &str| !rest.starts_with([' ', '\n', '}']);
    let starts = mir.match_indices('\n').map(|it| it.0 + 1).filter(|&at| is_start(&mir[at..]));
    let starts = Vec::from_iter(starts.chain([mir.len()]));
    starts.windows(2).map(|it| mir[it[0]..it[1]].trim_end()).collect()
}

/// A body's first line, from its path on. That of a constant may have all its value.
fn name_of(body: &str) -> &str {
    let first = body.split('\n').next().and_then(|it| it.split(" = ").next()).unwrap_or_default();
    let keywords = ["fn ", "const ", "static mut ", "static "];
    keywords.iter().find_map(|it| first.strip_prefix(it)).unwrap_or(first)
}

/// The part of a name that may end in something that the user declared.
fn path_in(name: &str) -> &str {
    let path = name.rsplit_once(">::").filter(|it| !it.0.contains('(')).map_or(name, |it| it.1);
    path.split(['(', '{', '[', ' ']).next().unwrap_or(path)
}

fn is_same(host: &str, sealed: &str, seal: &str, detour: &str) -> bool {
    let has_seal = |line: &str| line.split_once("const b\"").is_some_and(|it| it.1.contains(seal));
    // A format string has the length of a `module_path!()` in it.
    let has_lengths = sealed.lines().any(has_seal);
    let is_same_line = |(host, sealed): (&str, &str)| {
        let is_length = ["&[u8; ", "Arguments::<"].iter().any(|it| sealed.contains(it));
        // `stringify!` spaces a path that a macro has changed in its own way.
        let has_path =
            |line: &str| line.split_once("const \"").is_some_and(|it| it.1.contains("::"));
        let squeezed = |line: &str| line.replace("\\n", "").replace([' ', ':'], "");
        plain(host) == plain(&sealed.replace(detour, ""))
            || has_lengths && (has_seal(sealed) || is_length)
            || has_path(sealed) && squeezed(host) == squeezed(sealed).replace(&squeezed(detour), "")
    };
    host.lines().count() == sealed.lines().count()
        && host.lines().zip(sealed.lines()).all(is_same_line)
}

/// A line without what an `impl Copy` decides, or the numbers of allocations, expansions and items.
fn plain(line: &str) -> String {
    ["alloc", "(#", "DefId(0:"].iter().fold(line.replace("copy ", "move "), |line, numbered| {
        let parts =
            line.split(numbered).map(|it| it.trim_start_matches(|it: char| it.is_ascii_digit()));
        Vec::from_iter(parts).join(numbered)
    })
}

fn advice(host: &str, device: &str) -> String {
    // A call or a constant says more than a variable's type.
    let values = |body| {
        let values =
            str::lines(body).filter_map(|it| Some(without_arguments(it.split_once(" = ")?.1)));
        Vec::from_iter(values.filter(|it| it.contains("::")))
    };
    let (hosts, devices) = (values(host), values(device));
    let pair = hosts
        .iter()
        .find(|it| !devices.contains(it))
        .zip(devices.iter().find(|it| !hosts.contains(it)));
    let detail = pair.map(|(host, device)| format!(" (`{host}` in place of `{device}`)"));
    format!(
        "this would differ on the device, as an `impl` outside the `#[device(rustc)]` module changes \
         what it means{}; move that `impl` inside",
        detail.unwrap_or_default()
    )
}

fn without_arguments(value: &str) -> &str {
    let ends =
        ["(move ", "(copy ", "(const ", "() -> [", ";"].iter().filter_map(|it| value.find(it));
    value[..ends.min().unwrap_or(value.len())].trim_start_matches("const ")
}
