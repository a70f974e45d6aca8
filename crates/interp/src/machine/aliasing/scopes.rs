//! `!alias.scope` and `!noalias`. A scope holds until its declaration is executed again or its function returns.

use inbounds_ir::{Attachments, Md, Module, Sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::Relation;
use super::{CHECKED_LEVELS, Touch};
use crate::machine::{Frame, Machine};
use crate::stop::{Res, undefined};

#[derive(Clone, Copy, PartialEq)]
pub struct ScopedAccess {
    attachments: Attachments,
    writes: bool,
    depth: u32,
    /// The serial number of the frame at that depth.
    frame: u64,
    /// How many declarations had been executed.
    time: u64,
}

/// Sets of scopes, any of which keeps two accesses apart while none of its members is declared anew.
type Separators = Vec<SmallVec<[Md; 2]>>;

#[derive(Default)]
pub struct Scopes {
    time: u64,
    /// When each scope was last declared, for each depth of the stack. What an earlier frame left there is too old to matter.
    declared: FxHashMap<(u32, Md), u64>,
    /// The depths of the frames that are waiting for a call with scopes, which hold for all that the callee does.
    scoped_calls: Vec<usize>,
    separators: FxHashMap<(Attachments, Attachments), Separators>,
}

fn has_scopes(module: &Module, attachments: Attachments) -> bool {
    module.attached(attachments).iter().any(|entry| matches!(entry.0, Sym::ALIAS_SCOPE | Sym::NOALIAS))
}

fn listed(module: &Module, attachments: Attachments, kind: Sym) -> Vec<Md> {
    let Some(list) = module.attachment(attachments, kind) else { return Vec::new() };
    module.node(list).fields.iter().filter_map(|scope| scope.as_node()).collect()
}

fn separators(module: &Module, first: Attachments, second: Attachments) -> Separators {
    let domain = |scope: Md| module.node(scope).fields[1];
    let mut found = Separators::new();
    for (inside, outside) in [(first, second), (second, first)] {
        let scopes = listed(module, inside, Sym::ALIAS_SCOPE);
        let excluded = listed(module, outside, Sym::NOALIAS);
        for &scope in &scopes {
            let set: SmallVec<_> = scopes.iter().copied().filter(|&other| domain(other) == domain(scope)).collect();
            if set[0] == scope && set.iter().all(|member| excluded.contains(member)) {
                found.push(set);
            }
        }
    }
    found
}

impl Scopes {
    #[inline]
    pub fn is_in_scoped_call(&self) -> bool {
        !self.scoped_calls.is_empty()
    }

    /// Notes that the frame at `depth` calls a function with a body.
    pub fn enter_call(&mut self, module: &Module, depth: usize, attachments: Attachments) {
        if has_scopes(module, attachments) {
            self.scoped_calls.push(depth);
        }
    }

    /// Notes that only `frames` frames are left.
    pub fn leave_call(&mut self, frames: usize) {
        self.scoped_calls.pop_if(|depth| *depth + 1 == frames);
    }

    fn are_apart(&mut self, module: &Module, earlier: &ScopedAccess, later: &ScopedAccess) -> bool {
        let pair = (earlier.attachments, later.attachments);
        let sets = self.separators.entry(pair).or_insert_with(|| separators(module, pair.0, pair.1));
        let holds = |scope: &Md| self.declared.get(&(later.depth, *scope)).is_none_or(|&time| time <= earlier.time);
        sets.iter().any(|set| set.iter().all(holds))
    }
}

impl Machine<'_> {
    pub(in crate::machine) fn declare_scopes(&mut self, list: Md) {
        let depth = self.frames.len() as u32 - 1;
        self.scopes.time += 1;
        for scope in self.module.node(list).fields.iter().filter_map(|scope| scope.as_node()) {
            self.scopes.declared.insert((depth, scope), self.scopes.time);
        }
    }

    pub(super) fn check_scopes(&mut self, touch: &Touch) -> Res<()> {
        let calls = self.scopes.scoped_calls.len();
        if calls > CHECKED_LEVELS {
            self.doubt_promise();
        }
        for index in calls.saturating_sub(CHECKED_LEVELS)..calls {
            self.check_scopes_of_frame(touch, self.scopes.scoped_calls[index])?;
        }
        let Frame { function, inst, .. } = *self.frame();
        if has_scopes(self.module, function.attachments(inst)) {
            self.check_scopes_of_frame(touch, self.frames.len() - 1)?;
        }
        Ok(())
    }

    fn check_scopes_of_frame(&mut self, touch: &Touch, depth: usize) -> Res<()> {
        let Frame { function, inst, serial, .. } = self.frames[depth];
        let access = ScopedAccess {
            attachments: function.attachments(inst),
            writes: touch.writes,
            depth: depth as u32,
            frame: serial,
            time: self.scopes.time,
        };
        let relate = |earlier: &ScopedAccess| {
            if self.frames.get(earlier.depth as usize).is_none_or(|frame| frame.serial != earlier.frame) {
                Relation::Expired
            } else if earlier.frame != access.frame {
                Relation::Unrelated
            } else if earlier.attachments == access.attachments && earlier.writes == access.writes {
                Relation::Supersedes
            } else if (earlier.writes || access.writes) && self.scopes.are_apart(self.module, earlier, &access) {
                Relation::Conflicts
            } else {
                Relation::Unrelated
            }
        };
        let history = &mut self.memory[touch.object].shadow.get_or_insert_default().scoped;
        match history.add(&touch.bytes, access, relate) {
            Some(_) => undefined("two accesses overlap although their alias scopes keep them apart"),
            None => Ok(()),
        }
    }
}
