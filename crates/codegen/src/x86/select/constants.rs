//! Values that need no instruction of their own: constants, and the addresses of globals and slots. Each is a recipe,
//! which allocation follows wherever it wants the value in a register.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Constant, GlobalId, GlobalKind, Linkage, Opcode, ThreadLocal, Type, Value, Visibility};

use super::addresses::DISPLACEMENT_LIMIT;
use super::parts::{Part, is_scalar};
use super::vector::{Form, form};
use super::{Selector, Vars};
use crate::listing::{Modifier, Target};
use crate::machine::{Address, Anchor, BlockId, Class, Home, Recipe, Var};

/// A constant is kept in a register throughout a loop only for a use that runs this often in an iteration.
const HOISTING_SHARE: f32 = 0.3;

/// How long a constant may stay in a register.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// For an argument or a phi, whose register it would have to be moved to anyway.
    Block,
    Loop,
}

impl Selector<'_> {
    fn home(&self, scope: Scope) -> BlockId {
        let outside = || {
            let (loops, frequencies) = self.flow?;
            let header = loops.header(loops.of(self.block)?);
            let is_hot = frequencies.of_blocks[self.block] >= HOISTING_SHARE * frequencies.of_blocks[header];
            if is_hot { self.dom.parent(header) } else { None }
        };
        self.blocks[if scope == Scope::Loop { outside().unwrap_or(self.block) } else { self.block }]
    }

    pub(super) fn recipe(&mut self, recipe: Recipe, class: Class, width: u8, scope: Scope) -> Var {
        let home = self.home(scope);
        let code = &mut self.out.code;
        let mut add = || {
            let var = code.add_var(class, width);
            code.vars[var].home = Home::Recipe(code.recipes.len() as u32, home);
            code.recipes.push(recipe);
            var
        };
        if scope == Scope::Block || !self.optimizes {
            add()
        } else {
            *self.recipes.entry((recipe, class, width, home)).or_insert_with(add)
        }
    }

    pub(super) fn integer(&mut self, number: i64) -> Var {
        self.recipe(Recipe::Integer(number), Class::General, 8, Scope::Loop)
    }

    /// Where these 4, 8, 16 or 32 bytes are.
    pub(super) fn pool(&mut self, bytes: &[u8]) -> Address {
        let constants = &mut self.out.listing.constants;
        let index = *self.constants.entry(bytes.to_vec()).or_insert_with(|| {
            constants.push(bytes.to_vec());
            constants.len() as u32 - 1
        });
        Address::symbol(Target::Constant(index), Modifier::None)
    }

    /// A vector register with these 4, 8, 16 or 32 bytes.
    pub(super) fn vector_bytes(&mut self, bytes: &[u8]) -> Var {
        let recipe = match bytes {
            _ if bytes.iter().all(|&byte| byte == 0) => Recipe::Integer(0),
            _ if bytes.iter().all(|&byte| byte == 0xff) && (bytes.len() <= 16 || self.cpu.avx2) => Recipe::Integer(-1),
            _ => Recipe::Load(self.pool(bytes)),
        };
        self.recipe(recipe, Class::Vector, bytes.len() as u8, Scope::Loop)
    }

    pub(super) fn undefined(&mut self, part: Part) -> Var {
        self.recipe(Recipe::Undefined, part.class, part.width, Scope::Block)
    }

    /// Whether a symbol is sure to be in the same executable or library.
    pub(super) fn is_local(&self, id: GlobalId) -> bool {
        let global = self.m.global(id);
        let is_bound = global.dso_local || global.linkage.is_local() || global.visibility != Visibility::Default;
        is_bound && global.linkage != Linkage::ExternWeak && !matches!(global.kind, GlobalKind::IFunc(_))
    }

    /// The address that a value is, if no register is needed for that.
    pub(super) fn fixed_address(&self, value: Value) -> Option<Address> {
        if let Some(slot) = self.slot_of(value) {
            return Some(Address::at(Anchor::Slot(slot)));
        } else if !value.is_constant() && self.f.defined_by(value, Opcode::Gep).is_none() {
            return self.incoming.bytes_of(value);
        }
        let (base, offset) = strip_constant_offset(self.m, self.f, value);
        let start = match base.as_global() {
            Some(id) if self.is_local(id) && self.m.global(id).thread_local == ThreadLocal::No => {
                Address::symbol(Target::Value(base), Modifier::None)
            }
            None if matches!(self.m.constant(base), Some(Constant::BlockAddress { .. })) => {
                Address::symbol(Target::Value(base), Modifier::None)
            }
            None => self
                .slot_of(base)
                .map(|slot| Address::at(Anchor::Slot(slot)))
                .or_else(|| self.incoming.bytes_of(base))?,
            Some(_) => return None,
        };
        // The small code model leaves 16 MiB behind the last symbol.
        (offset.unsigned_abs() < 1 << 24).then(|| start.plus(offset as i32))
    }

    /// The variable of a value of one part, if that is a constant or a fixed address.
    #[inline]
    pub(super) fn fixed_var(&mut self, value: Value, scope: Scope) -> Option<Var> {
        if value.is_constant() {
            return Some(self.constant(value, scope));
        } else if self.ty(value) != Type::PTR {
            return None;
        }
        let address = self.fixed_address(value)?;
        Some(self.recipe(Recipe::Address(address), Class::General, 8, scope))
    }

    /// For a value that is only passed on.
    pub(super) fn passed_vars(&mut self, value: Value) -> Vars {
        let fixed = if is_scalar(self.ty(value)) { self.fixed_var(value, Scope::Block) } else { None };
        fixed.map_or_else(|| self.vars(value), |var| smallvec::smallvec![var])
    }

    fn constant(&mut self, value: Value, scope: Scope) -> Var {
        let m = self.m;
        let ty = self.ty(value);
        if !is_scalar(ty) && !ty.is_ptr() {
            return self.constant_vars(value).first().copied().unwrap_or_else(|| self.refuse("a value without parts"));
        }
        let part = Part::scalar(ty);
        let recipe = match m.constant(value) {
            Some(Constant::Int(int)) => Recipe::Integer(int.low_word() as i64),
            Some(Constant::Zero) => Recipe::Integer(0),
            Some(Constant::Undef | Constant::Poison) => return self.undefined(part),
            Some(Constant::Float(float)) => {
                return self.vector_bytes(&float.to_bits().to_le_bytes()[..part.width.into()]);
            }
            _ if let Some(address) = self.fixed_address(value) => Recipe::Address(address),
            Some(Constant::Global(id)) if m.global(id).thread_local != ThreadLocal::No => {
                return self.thread_local_var(id);
            }
            Some(Constant::Global(_)) => Recipe::Load(Address::symbol(Target::Value(value), Modifier::GotPcRel)),
            Some(Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id)) => return self.constant(id.into(), scope),
            Some(Constant::Expr(expr)) => match expr.operation.opcode {
                Opcode::IntToPtr | Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::AddrSpaceCast
                    if is_scalar(self.ty(expr.operands[0])) || self.ty(expr.operands[0]).is_ptr() =>
                {
                    return self.constant(expr.operands[0], scope);
                }
                Opcode::Gep
                    if let (base, offset) = strip_constant_offset(m, self.f, value)
                        && base != value =>
                {
                    let base = self.constant(base, Scope::Loop);
                    let is_near = offset.unsigned_abs() < DISPLACEMENT_LIMIT;
                    let address = if is_near {
                        Address::of(base).plus(offset as i32)
                    } else {
                        Address { index: self.integer(offset), ..Address::of(base) }
                    };
                    return self.lea(8, address);
                }
                opcode => return self.refuse(format_args!("a constant {} in a function", opcode.name())),
            },
            _ => return self.refuse("a kind of constant"),
        };
        self.recipe(recipe, Class::General, part.width, scope)
    }

    /// For a constant of any type.
    pub(super) fn constant_vars(&mut self, value: Value) -> Vars {
        let m = self.m;
        let ty = self.ty(value);
        if is_scalar(ty) || ty.is_ptr() {
            return smallvec::smallvec![self.constant(value, Scope::Loop)];
        }
        let parts = self.parts(ty);
        // Even an undefined lane of a mask must have all bits set or none.
        if value.is_undef_or_poison() && form(m, ty) != Form::Mask {
            parts.into_iter().map(|part| self.undefined(part)).collect()
        } else if parts.is_empty() {
            Vars::new()
        } else if ty.is_vector() {
            self.vector_constant(value)
        } else if let Some(int) = m.as_int(value) {
            let bytes = int.zext(64 * parts.len() as u32).to_le_bytes();
            bytes.as_chunks().0.iter().map(|&limb| self.integer(i64::from_le_bytes(limb))).collect()
        } else if ty.is_aggregate() {
            let members = (0..m.member_count(ty).unwrap_or(0)).filter_map(|index| m.member(value, index));
            members.flat_map(|member| self.constant_vars(member)).collect()
        } else {
            parts.iter().map(|_| self.refuse("a constant expression of more than 64 bits")).collect()
        }
    }
}
