//! The intrinsics that need the machine's state.

use inbounds_ir::{Attr, AttrKind, Intrinsic, Type};

use super::{Machine, Site, StackMark, offset_in};
use crate::eval::Evaluator;
use crate::memory::Origin;
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::{Doubt, Val};

impl Machine<'_> {
    /// A size or a count.
    pub fn count(&self, value: &Val) -> Res<u64> {
        Ok(self.eval.definite(value, "the size")?.bits.to_u64().unwrap_or(u64::MAX))
    }

    pub(super) fn intrinsic(&mut self, which: Intrinsic, site: &Site, base: usize) -> Res<Val> {
        use Intrinsic::*;
        let (ty, flags) = (site.result, site.function.operation(site.inst).flags);
        if let Some(value) = self.eval.intrinsic(which, flags, ty, &site.args, self.arg_type(site, 0))? {
            return Ok(value);
        }
        match (which, &site.args[..]) {
            (MemCpy | MemCpyInline | MemMove, [to, from, size, ..]) => {
                self.copy(to, from, self.count(size)?, which == MemMove)?;
            }
            (MemSet | MemSetInline, [to, value, size, ..]) => self.set(to, value, self.count(size)?)?,
            (LifetimeStart | LifetimeEnd, [.., pointer]) => self.set_lifetime(pointer, which == LifetimeStart)?,
            (Assume, [condition]) => self.assume(condition, site, base)?,
            (VaStart, [list]) => self.va_start(list)?,
            (VaCopy, [to, from]) => self.va_copy(to, from)?,
            (StackRestore, [saved]) => self.restore_stack(saved)?,
            (MaskedStore | MaskedScatter, [value, pointers, .., mask]) => {
                let lane_type = self.module.scalar_type(self.arg_type(site, 0));
                for (index, lane) in value.lanes().iter().enumerate() {
                    if let Some(pointer) = self.masked_lane(pointers, mask, index, lane_type)? {
                        self.store(&pointer, lane, lane_type, 1)?;
                    }
                }
            }
            (Trap | UbsanTrap | DebugTrap, _) => return Stop::Abort("a trap is reached").err(),
            (NoAliasScopeDecl, _) if let Some(list) = site.call.args[0].as_node() => self.declare_scopes(list),
            (SideEffect, _) if let Some(world) = &mut self.world => world.judge.was_lenient = true,
            (VaEnd | InvariantEnd | DoNothing | SideEffect | Prefetch | FakeUse | PseudoProbe, _) => {}
            (Other, _) if let Some(result) = self.call_library_intrinsic(site)? => return Ok(result),
            _ => return self.intrinsic_with_result(which, site),
        }
        Ok(Val::NOTHING)
    }

    fn intrinsic_with_result(&mut self, which: Intrinsic, site: &Site) -> Res<Val> {
        use Intrinsic::*;
        let ty = site.result;
        match (which, &site.args[..]) {
            (LaunderInvariantGroup | StripInvariantGroup | ThreadLocalAddress, [pointer]) => Ok(pointer.clone()),
            (PtrMask, args @ [_, _]) => Evaluator::lanewise(args, |lane| Ok(self.mask_pointer(&lane[0], &lane[1]))),
            (EhTypeIdFor, [type_info]) => Ok(self.type_id(type_info)),
            (ObjectSize, _) if self.is_validating() => self.eval.unknown(ty, Doubt::Poison),
            (IsConstant | WidenableCondition | VScale, _) if self.is_validating() => self.eval.unknown(ty, Doubt::Bits),
            (IsConstant, _) => Ok(Val::bool(false)),
            (WidenableCondition | VScale, _) => Ok(Val::int(self.eval.width(ty)?, 1)),
            (ObjectSize, [_, wants_minimum, ..]) => {
                Ok(Val::int(self.eval.width(ty)?, self.count(wants_minimum)?.wrapping_sub(1)))
            }
            (InvariantStart, _) => {
                if let Some(world) = &mut self.world {
                    world.assumes_no_change = true;
                }
                self.eval.unknown(ty, if self.is_validating() { Doubt::Poison } else { Doubt::Bits })
            }
            (StackSave, []) => {
                let marker = self.allocate(Origin::Stack, 0, 1)?;
                self.pointer_to(marker, ty)
            }
            (MaskedLoad | MaskedGather, [pointers, .., mask, others]) => {
                let lane_type = self.module.scalar_type(ty);
                let lane = |(index, other): (usize, &Val)| match self.masked_lane(pointers, mask, index, lane_type)? {
                    Some(pointer) => self.load(&pointer, lane_type, 1),
                    None => Ok(other.clone()),
                };
                Ok(Val::List(others.lanes().iter().enumerate().map(lane).collect::<Res<_>>()?))
            }
            _ if self.is_validating() && !site.call.memory().writes() => self.eval.unknown(ty, Doubt::Poison),
            _ => {
                let name = site.call.target.map(|id| self.global_name(id)).unwrap_or_default();
                unsupported(format!("the intrinsic {name}"))
            }
        }
    }

    /// The address of a lane of a masked access, if the lane is enabled.
    fn masked_lane(&self, pointers: &Val, mask: &Val, index: usize, ty: Type) -> Res<Option<Val>> {
        if self.eval.definite(mask.lane(index), "the mask")?.bits.is_zero() {
            return Ok(None);
        }
        let width = self.eval.width(ty)?;
        match pointers {
            Val::List(pointers) => Ok(Some(pointers[index].clone())),
            _ if width.is_multiple_of(8) => Ok(Some(Self::advanced(pointers, index as u64 * u64::from(width / 8)))),
            _ => unsupported("a masked access to lanes that are not whole bytes"),
        }
    }

    fn set_lifetime(&mut self, pointer: &Val, starts: bool) -> Res<()> {
        let Val::Scalar(pointer) = pointer else { return Ok(()) };
        let Some(object) = self.memory.get(pointer.object) else { return Ok(()) };
        if object.origin == Origin::Stack && offset_in(object, pointer) == 0 {
            self.spend_on_bytes(object.size)?;
            let byte = self.uninitialized();
            self.memory[pointer.object].bytes.fill(byte);
            self.memory[pointer.object].is_alive = starts;
            self.memory[pointer.object].forget_accesses();
        }
        Ok(())
    }

    fn restore_stack(&mut self, saved: &Val) -> Res<()> {
        let marker = self.eval.definite(saved, "the saved stack")?.object;
        let Some(at) = self.stack.iter().rposition(|&it| it == marker).filter(|&at| at >= self.frame().stack.objects)
        else {
            return self.eval.doubtful("the pointer is not a state of this function's stack");
        };
        self.release_stack(StackMark { objects: at + 1, top: self.memory[marker].base + self.memory[marker].size + 1 });
        Ok(())
    }

    fn assume(&mut self, condition: &Val, site: &Site, base: usize) -> Res<()> {
        if self.eval.definite(condition, "the assumption")?.bits.is_zero() {
            return undefined("the assumption is false");
        }
        for (tag, operands) in site.call.bundles() {
            let values = self.operands(base, operands)?;
            let (value, attr) = match (self.module.text(tag), &values[..]) {
                (b"nonnull", [pointer]) => (pointer.clone(), Attr::Flag(AttrKind::NonNull)),
                (b"noundef", [value]) => (value.clone(), Attr::Flag(AttrKind::NoUndef)),
                (b"dereferenceable", [pointer, size]) => {
                    (pointer.clone(), Attr::Int(AttrKind::Dereferenceable, self.count(size)?))
                }
                (b"align", [pointer, align, offset @ ..]) if self.count(align)?.is_power_of_two() => {
                    let offset = offset.first().map_or(Ok(0), |offset| self.count(offset))?;
                    (Self::advanced(pointer, offset.wrapping_neg()), Attr::Int(AttrKind::Align, self.count(align)?))
                }
                (b"ignore" | b"cold", _) => continue,
                _ if self.eval.mode == crate::eval::Mode::Source => return Stop::Uncertain.err(),
                _ => continue,
            };
            for lane in self.apply_attribute(value, Type::PTR, &attr)?.lanes() {
                self.eval.definite(lane, "the value that the assumption is about")?;
            }
        }
        Ok(())
    }
}
