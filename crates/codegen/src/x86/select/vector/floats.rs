//! Arithmetic on lanes of floats.

use inbounds_ir::{Inst, Intrinsic, Opcode, Value};

use crate::machine::Var;
use crate::x86::instruction::Mnemonic::{self, *};
use crate::x86::select::floats::rounding_mode;
use crate::x86::select::{Selector, Vars};

pub fn by_precision(size: usize, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if size == 4 { single } else { double }
}

impl Selector<'_> {
    pub(super) fn float_lanes(&mut self, inst: Inst) {
        let opcode = self.f.opcode(inst);
        let left = self.f.operand(inst, 0);
        let shape = self.shape_of(left);
        let widest = self.cpu.vector_width();
        let (single, double) = match opcode {
            Opcode::FAdd => (Addps, Addpd),
            Opcode::FSub => (Subps, Subpd),
            Opcode::FMul => (Mulps, Mulpd),
            Opcode::FDiv => (Divps, Divpd),
            _ => {
                let chunks = self.chunks(left, widest).into_iter().zip(shape.widths(widest));
                let results: Vars =
                    chunks.map(|(chunk, width)| self.with_signs(Xorps, shape.size, width, chunk)).collect();
                return self.define_parts(&results);
            }
        };
        let right = self.f.operand(inst, 1);
        let [left, right] = if opcode.is_commutative() { self.in_order(left, right) } else { [left, right] };
        self.each_pair(by_precision(shape.size, single, double), left, right, widest);
    }

    fn with_signs(&mut self, mnemonic: Mnemonic, size: usize, width: u8, chunk: Var) -> Var {
        let signs = self.lanes_of(1 << (8 * size - 1), size, width);
        self.pack_op(mnemonic, width, chunk, signs)
    }

    /// `None` if the processor has no instruction for it.
    pub(super) fn float_lane_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Vars> {
        let shape = self.shape_of(*args.first()?);
        let size = shape.size;
        let widest = self.cpu.vector_width();
        let operands: Vec<Vars> = args.iter().map(|&arg| self.vars(arg)).collect();
        let mut results = Vars::new();
        for (index, width) in shape.widths(widest).enumerate() {
            let arg = |place: usize| operands[place][index];
            results.push(match intrinsic {
                Intrinsic::FAbs | Intrinsic::CopySign => {
                    let sizes = self.lanes_of(u64::MAX >> (65 - 8 * size), size, width);
                    let own = self.pack_op(Andps, width, arg(0), sizes);
                    let signs = (intrinsic == Intrinsic::CopySign).then(|| self.with_signs(Andps, size, width, arg(1)));
                    signs.map_or(own, |signs| self.pack_op(Orps, width, own, signs))
                }
                Intrinsic::Sqrt => self.pack_unary(by_precision(size, Sqrtps, Sqrtpd), width, arg(0), None),
                Intrinsic::Fma | Intrinsic::FMulAdd if self.cpu.fma => self
                    .op(by_precision(size, Vfmadd231ps, Vfmadd231pd))
                    .update(arg(2), width)
                    .read(arg(0), width)
                    .source(arg(1), width)
                    .emit(),
                Intrinsic::FMulAdd => {
                    let product = self.pack_op(by_precision(size, Mulps, Mulpd), width, arg(0), arg(1));
                    self.pack_op(by_precision(size, Addps, Addpd), width, product, arg(2))
                }
                _ if self.cpu.sse41 => self.pack_unary(
                    by_precision(size, Roundps, Roundpd),
                    width,
                    arg(0),
                    Some(rounding_mode(intrinsic)?),
                ),
                _ => return None,
            });
        }
        Some(results)
    }
}
