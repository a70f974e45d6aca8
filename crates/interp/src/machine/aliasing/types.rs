//! Type-based aliasing. A store gives its bytes the type of its tag, and a load must agree with that type.

use std::ops::Range;

use inbounds_ir::{Field, Md, Module, Sym};
use rustc_hash::FxHashMap;

use super::Touch;
use crate::eval::Mode;
use crate::machine::{Frame, Machine};
use crate::stop::{Res, undefined};

/// Type trees are no deeper than this, unless they have a cycle.
const MAX_DEPTH: usize = 1024;

/// Which pairs of tags conflict, as far as that has been asked.
#[derive(Default)]
pub struct Tags {
    conflicts: FxHashMap<(Md, Md), bool>,
}

/// A type, and an offset in it.
type Place = (Md, u64);

/// Whether a tag is of the format with sizes, whose types start with their parent and not with their name.
fn has_sizes(module: &Module, tag: Md) -> bool {
    let accessed = module.node(tag).fields.get(1).and_then(|field| field.as_node());
    accessed.is_some_and(|ty| matches!(module.node(ty).fields.first(), Some(Field::Node(_))))
}

/// Whether a tag says that the memory never changes.
pub fn is_immutable(module: &Module, tag: Md) -> bool {
    let flag = module.node(tag).fields.get(3 + usize::from(has_sizes(module, tag)));
    flag.and_then(|&flag| module.field_u64(flag)) == Some(1)
}

/// The member of a struct that holds the offset, or the parent of a scalar type.
fn parent(module: &Module, (ty, offset): Place) -> Option<Place> {
    let start = |member: &[Field]| member.get(1).and_then(|&field| module.field_u64(field)).unwrap_or(0);
    let member = module.node(ty).fields.get(1..)?.chunks(2).rfind(|member| start(member) <= offset)?;
    Some((member[0].as_node()?, offset - start(member)))
}

/// The way from a tag's base type to its root. It is empty for a tag that is not understood.
fn path(module: &Module, tag: Md) -> Vec<Place> {
    let [Field::Node(base), _, offset, ..] = *module.node(tag).fields else { return Vec::new() };
    let first = module.field_u64(offset).map(|offset| (base, offset));
    std::iter::successors(first, |&place| parent(module, place)).take(MAX_DEPTH).collect()
}

fn conflict(module: &Module, first: Md, second: Md) -> bool {
    let first = path(module, first);
    let second = path(module, second);
    let (Some(first_root), Some(second_root)) = (first.last(), second.last()) else { return false };
    first_root.0 == second_root.0 && !first.contains(&second[0]) && !second.contains(&first[0])
}

fn describe(module: &Module, tag: Md) -> String {
    let name = |field: &Field| {
        let name = field.as_node().and_then(|ty| module.node(ty).fields.first()?.as_str());
        name.map_or("?".into(), |name| module.text(name).escape_ascii().to_string())
    };
    match &*module.node(tag).fields {
        [base, accessed, offset, ..] if base != accessed => {
            format!("'{}' at offset {} of '{}'", name(accessed), module.field_u64(*offset).unwrap_or(0), name(base))
        }
        fields => format!("'{}'", name(&fields[0])),
    }
}

impl Machine<'_> {
    pub(super) fn check_type(&mut self, touch: &Touch) -> Res<()> {
        let module = self.module;
        let Frame { function, inst, .. } = *self.frame();
        let attachments = function.attachments(inst);
        let mut tag = module.attachment(attachments, Sym::TBAA);
        if tag.is_some_and(|tag| has_sizes(module, tag)) {
            tag = None;
            if let Some(world) = &mut self.world {
                world.assumes_no_overlap = true;
            }
        }
        self.check_tag(touch, touch.bytes.clone(), tag)?;

        // A copy of a struct may be split into accesses with these tags, but does not itself depend on them.
        if self.eval.mode == Mode::Source
            && let Some(members) = module.attachment(attachments, Sym::TBAA_STRUCT)
        {
            for member in module.node(members).fields.chunks_exact(3) {
                let number = |field| module.field_u64(field).unwrap_or(0) as usize;
                let start = touch.bytes.start.saturating_add(number(member[0])).min(touch.bytes.end);
                let end = start.saturating_add(number(member[1])).min(touch.bytes.end);
                self.check_tag(touch, start..end, member[2].as_node())?;
            }
        }
        Ok(())
    }

    fn check_tag(&mut self, touch: &Touch, bytes: Range<usize>, tag: Option<Md>) -> Res<()> {
        let module = self.module;
        let object = &mut self.memory[touch.object];
        if touch.writes && tag.is_some() {
            object.shadow.get_or_insert_default().tags.resize(object.size as usize, None);
        }
        let Some(tags) = object.shadow.as_mut().and_then(|shadow| shadow.tags.get_mut(bytes)) else { return Ok(()) };
        if touch.writes {
            tags.fill(tag);
            return Ok(());
        }
        let Some(tag) = tag else { return Ok(()) };
        for &stored in tags.iter().flatten().filter(|&&stored| stored != tag) {
            if *self.tags.conflicts.entry((stored, tag)).or_insert_with(|| conflict(module, stored, tag)) {
                let (read, written) = (describe(module, tag), describe(module, stored));
                return undefined(format!("read as {read} of memory that was written as {written}"));
            }
        }
        Ok(())
    }
}
