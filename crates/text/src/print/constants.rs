//! Operands: local values, globals and constants.

use inbounds_ir::{
    ConstExpr, Constant, Float, FloatKind, GlobalId, InlineAsm, Int, Opcode, Sym, Type, TypeKind, Value,
};

use super::local_names::LocalNames;
use super::output::Output;
use super::writer::Writer;

/// LLVM spells out every lane of a vector of one pointer. Beyond this many, it is written as a splat.
const MAX_REPEATED_LANES: u32 = 1 << 16;

impl Writer<'_> {
    /// A value without its type.
    #[inline]
    pub fn value(&mut self, value: Value) {
        if value.is_local() { self.locals.write(value, &mut self.out) } else { self.constant(value) }
    }

    pub fn typed_constant(&mut self, value: Value) {
        self.ty(self.module.constant_type(value));
        self.out.byte(b' ');
        self.constant(value);
    }

    pub fn global_name(&mut self, id: GlobalId) {
        let (module, survey, poison) = (self.module, self.survey, self.poison_word());
        let spell = || {
            let mut out = Output::default();
            match (module.global(id), survey.global_number(module, id)) {
                (global, _) if global.is_erased() => out.text(poison),
                (_, number) => {
                    out.byte(b'@');
                    if let Some(&number) = number { out.number(number) } else { out.name(module.name(id)) }
                }
            }
            Box::from(out.as_bytes())
        };
        match survey.global_names.get(id.index()) {
            Some(name) => self.out.bytes(name.get_or_init(spell)),
            None => self.out.bytes(&spell()),
        }
    }

    #[inline]
    pub fn signed_int(&mut self, int: &Int) {
        match int.to_i64() {
            Some(small) => self.out.signed(small),
            None => self.out.text(&int.to_signed_string()),
        }
    }

    fn constant(&mut self, value: Value) {
        if let Some(truth) = value.as_bool() {
            self.out.text(if truth { "true" } else { "false" });
        } else if let Some(id) = value.as_global() {
            self.global_name(id);
        } else if let Some(small) = self.module.as_i64(value) {
            self.out.signed(small);
        } else {
            self.other_constant(value);
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, value: Value) {
        let Some(constant) = self.module.constant(value) else { return self.metadata_operand(value) };
        let ty = self.module.constant_type(value);
        match constant {
            Constant::Int(int) => self.signed_int(&int),
            Constant::Float(float) => self.float(float),
            Constant::Zero if ty.is_ptr() => self.out.text("null"),
            Constant::Zero if ty == Type::TOKEN => self.out.text("none"),
            Constant::Zero => self.out.text("zeroinitializer"),
            Constant::Undef => self.out.text("undef"),
            Constant::Poison => self.out.text(self.poison_word()),
            Constant::Global(id) => self.global_name(id),
            Constant::Aggregate(members) => match self.module.kind(ty) {
                TypeKind::Struct(data) => self.braced(data.is_packed(), members, Self::typed_constant),
                TypeKind::Array { .. } => self.constant_list("[", members.iter().copied(), "]"),
                _ => self.constant_list("<", members.iter().copied(), ">"),
            },
            Constant::Bytes(bytes) => {
                self.out.byte(b'c');
                self.out.string(bytes);
            }
            Constant::Splat(lane) => self.splat(ty, lane),
            Constant::Expr(expr) => self.expression(expr),
            Constant::InlineAsm(asm) => self.inline_asm(asm),
            Constant::BlockAddress { function, label } => match self.addressed_block(function, label) {
                Some(block) => {
                    self.out.text("blockaddress(");
                    self.global_name(function);
                    self.out.text(", ");
                    self.out.bytes(&block);
                    self.out.byte(b')');
                }
                // The block is gone, so any address that is not null will do.
                None => {
                    self.out.text("inttoptr (i32 1 to ");
                    self.ty(ty);
                    self.out.byte(b')');
                }
            },
            Constant::DsoLocalEquivalent(id) => {
                self.out.text("dso_local_equivalent ");
                self.global_name(id);
            }
            Constant::NoCfi(id) => {
                self.out.text("no_cfi ");
                self.global_name(id);
            }
            Constant::PtrAuth(parts) => self.constant_list("ptrauth (", parts.iter().copied(), ")"),
        }
    }

    /// The survey of a single function lacks the blocks of the others.
    fn addressed_block(&self, function: GlobalId, label: Sym) -> Option<Box<[u8]>> {
        self.survey.addressed_blocks.get(&(function, label)).cloned().or_else(|| {
            let body = self.module.body(function)?;
            let block = body.blocks().find(|&block| body.address_label(block) == Some(label))?;
            Some(LocalNames::of(body).get(block.into()).into())
        })
    }

    fn constant_list(&mut self, open: &str, members: impl Iterator<Item = Value>, close: &str) {
        self.out.text(open);
        self.list(members, Self::typed_constant);
        self.out.text(close);
    }

    /// LLVM spells out the lanes of a shuffle's mask even if they are equal.
    pub fn shuffle_mask(&mut self, mask: Value) {
        let ty = self.module.constant_type(mask);
        match (self.module.constant(mask), self.module.member_count(ty)) {
            (Some(Constant::Poison), _) if self.before(17) => self.typed_constant(self.module.undef(ty)),
            (Some(Constant::Aggregate(lanes)), _) if self.before(17) => {
                let undef = self.module.undef(Type::I32);
                self.ty(ty);
                self.constant_list(" <", lanes.iter().map(|&lane| if lane.is_poison() { undef } else { lane }), ">");
            }
            (Some(Constant::Splat(lane)), Some(len)) if len <= MAX_REPEATED_LANES.into() => {
                self.ty(ty);
                self.constant_list(" <", std::iter::repeat_n(lane, len as usize), ">");
            }
            _ => self.typed_constant(mask),
        }
    }

    fn splat(&mut self, ty: Type, lane: Value) {
        let module = self.module;
        let is_number =
            matches!(module.constant(lane), Some(Constant::Int(_) | Constant::Float(_))) && !self.before(20);
        match module.kind(ty) {
            TypeKind::Vector { scalable: true, .. } if !is_number => {
                self.out.text("shufflevector (");
                self.ty(ty);
                self.constant_list(
                    " insertelement (",
                    [module.poison(ty), lane, module.zero(if self.before(16) { Type::I32 } else { Type::I64 })]
                        .into_iter(),
                    ")",
                );
                let mask = module.zero(module.with_scalar_type(ty, Type::I32));
                self.constant_list(", ", [module.poison(ty), mask].into_iter(), ")");
            }
            TypeKind::Vector { len: len @ ..=MAX_REPEATED_LANES, .. }
                if !is_number && !module.involves_vector(lane) =>
            {
                self.constant_list("<", std::iter::repeat_n(lane, len as usize), ">");
            }
            TypeKind::Vector { len, .. } if self.before(18) => {
                self.constant_list("<", std::iter::repeat_n(lane, len as usize), ">")
            }
            _ => self.constant_list("splat (", std::iter::once(lane), ")"),
        }
    }

    fn expression(&mut self, expr: &ConstExpr) {
        let operation = &expr.operation;
        self.out.text(operation.opcode.name());
        self.flags(operation.flags);
        if let Some((low, high)) = &expr.in_range {
            self.out.text(" inrange(");
            self.list([low, high], Self::signed_int);
            self.out.byte(b')');
        }
        match operation.opcode {
            Opcode::ICmp => self.out.text(&format!(" {}", operation.predicate().name())),
            Opcode::FCmp => self.out.text(&format!(" {}", operation.float_predicate().name())),
            _ => {}
        }
        self.out.text(" (");
        if operation.opcode == Opcode::Gep && !self.before_3(7) {
            self.ty(operation.element_type());
            self.out.text(", ");
        }
        self.list(expr.operands.iter().enumerate(), |writer, (position, &operand)| {
            match (operation.opcode, position) {
                (Opcode::ShuffleVector, 2) => writer.shuffle_mask(operand),
                (Opcode::ExtractValue, 1..) | (Opcode::InsertValue, 2..) => writer.value(operand),
                _ => writer.typed_constant(operand),
            }
        });
        if operation.opcode.is_cast() {
            self.out.text(" to ");
            self.ty(operation.ty);
        }
        self.out.byte(b')');
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.out.text("asm ");
        self.out.text_if(asm.side_effects, "sideeffect ");
        self.out.text_if(asm.align_stack, "alignstack ");
        self.out.text_if(asm.intel_dialect, "inteldialect ");
        self.out.text_if(asm.can_unwind, "unwind ");
        self.list([asm.text, asm.constraints], |writer, text| writer.out.string(writer.module.text(text)));
    }

    fn float(&mut self, float: Float) {
        let (low, high) = (float.to_bits() as u64, (float.to_bits() >> 64) as u64);
        let (prefix, parts) = match float.kind() {
            FloatKind::Double => return self.double(f64::from_bits(low)),
            // Widening by hand keeps a signaling NaN as it is.
            FloatKind::Single if float.is_nan() => {
                return self.double(f64::from_bits(low >> 31 << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29));
            }
            FloatKind::Single => return self.double(float.to_f64()),
            FloatKind::Half => ("0xH", [(low, 4), (0, 0)]),
            FloatKind::BFloat => ("0xR", [(low, 4), (0, 0)]),
            FloatKind::X87 => ("0xK", [(high, 4), (low, 16)]),
            FloatKind::Quad => ("0xL", [(low, 16), (high, 16)]),
            FloatKind::PpcDoubleDouble => ("0xM", [(low, 16), (high, 16)]),
        };
        self.out.text(prefix);
        parts.into_iter().for_each(|(bits, digits)| self.out.hex(bits, digits));
    }

    /// In decimal if six digits give the number exactly, and otherwise by its bits.
    fn double(&mut self, value: f64) {
        let decimal = value.is_finite().then(|| Float::from_f64(FloatKind::Double, value).to_scientific(6));
        match decimal.filter(|decimal| decimal.parse() == Ok(value)) {
            Some(decimal) => self.out.text(&decimal),
            None => {
                self.out.text("0x");
                self.out.hex(value.to_bits(), 16 - value.to_bits().leading_zeros() / 4);
            }
        }
    }
}
