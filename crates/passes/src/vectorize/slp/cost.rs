//! What becomes of the scalars of a tree, and how many instructions that saves.

use inbounds_ir::{Function, Inst, Module, Opcode, Value};
use inbounds_target::cost::{VectorCosts, scalar_time};
use smallvec::SmallVec;

use super::Vectorizer;
use super::tree::{Bundle, Form, Tree};

/// A scalar with more users stays.
const USER_LIMIT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Erased,
    /// Its lane is taken out of the vector, for a user in a block of this weight.
    Extracted(i64),
    Kept,
}

/// For each bundle and lane.
pub type Fates = Vec<SmallVec<[Fate; 8]>>;

/// Whether the vector of a bundle exists where an instruction uses one of its scalars.
fn is_ready(f: &Function, bundle: &Bundle, user: Inst) -> bool {
    if f.block_of(user) != f.block_of(bundle.place) {
        return true;
    }
    // A gather that shares the place of a bundle may be written first.
    let is_below = matches!(bundle.form, Form::Phi) || f.comes_before(bundle.place, user);
    f.opcode(user) == Opcode::Phi || is_below
}

/// The one vector that all scalars were taken from, and their lanes there.
pub fn common_source(m: &Module, f: &Function, scalars: &[Value]) -> Option<(Value, SmallVec<[u32; 8]>)> {
    let [source, _] = f.matching(scalars[0], Opcode::ExtractElement)?;
    let ty = f.type_of(m, source);
    let count = if ty.is_scalable_vector() { 0 } else { m.member_count(ty)? };
    let lane = |&scalar: &Value| {
        let [vector, index] = f.matching(scalar, Opcode::ExtractElement)?;
        m.as_u64(index).filter(|&index| vector == source && index < count).map(|index| index as u32)
    };
    Some((source, scalars.iter().map(lane).collect::<Option<_>>()?))
}

impl Vectorizer<'_> {
    /// `replaced` are users of the root that go away.
    pub(super) fn fates(&mut self, f: &Function, tree: &Tree, replaced: &[Inst]) -> Option<Fates> {
        let first_fate = |bundle: &Bundle| if bundle.is_gather() { Fate::Kept } else { Fate::Erased };
        let mut fates: Fates =
            tree.bundles.iter().map(|bundle| SmallVec::from_elem(first_fate(bundle), tree.lanes())).collect();
        // Each entry is a value, and an instruction at which it is needed as a scalar.
        let mut needs = Vec::<(Value, Inst)>::new();
        for (id, bundle) in tree.bundles.iter().enumerate() {
            for (lane, &scalar) in bundle.scalars.iter().enumerate() {
                if bundle.is_gather() {
                    needs.push((scalar, bundle.place));
                    continue;
                }
                for (count, user) in f.users(scalar).enumerate() {
                    self.spend(1)?;
                    if count == USER_LIMIT {
                        fates[id][lane] = Fate::Kept;
                        needs.extend(
                            scalar
                                .as_inst()
                                .iter()
                                .flat_map(|&inst| f.operands(inst).iter().map(move |&operand| (operand, inst))),
                        );
                        break;
                    } else if tree.place_of(user.into()).is_none() && !replaced.contains(&user) {
                        needs.push((scalar, user));
                    }
                }
                // An address is no input of a bundle.
                if matches!(bundle.form, Form::Load(_) | Form::Store) {
                    needs.extend(scalar.as_inst().map(|access| (f.address(access), first_use(f, bundle, access))));
                }
            }
        }
        while let Some((scalar, user)) = needs.pop() {
            let Some((id, lane)) = tree.place_of(scalar) else { continue };
            let bundle = &tree.bundles[id];
            let fate = if !is_ready(f, bundle, user) {
                Fate::Kept
            } else if f.opcode(user) == Opcode::Phi {
                Fate::Extracted(self.weight(f, f.block_of(bundle.place)))
            } else {
                Fate::Extracted(self.weight(f, f.block_of(bundle.place)).min(self.weight(f, f.block_of(user))))
            };
            if fate == Fate::Kept && fates[id][lane] != Fate::Kept {
                let inst = scalar.as_inst()?;
                needs.extend(f.operands(inst).iter().map(|&operand| (operand, inst)));
            }
            fates[id][lane] = fates[id][lane].max(fate);
        }
        Some(fates)
    }

    pub(super) fn savings(&self, f: &Function, tree: &Tree, fates: &Fates) -> i64 {
        let mut saved = 0;
        for (bundle, fates) in tree.bundles.iter().zip(fates) {
            let weight = self.weight(f, f.block_of(bundle.place));
            saved -= weight * self.vector_cost(f, tree, bundle);
            for (lane, (scalar, &fate)) in bundle.scalars.iter().zip(fates).enumerate() {
                let Some(inst) = scalar.as_inst() else { continue };
                let costs = self.costs(tree.lanes());
                // A lane that was taken out only to be put back is no longer.
                let is_passed_on =
                    bundle.is_gather() && f.has_one_use(inst) && common_source(self.m, f, &bundle.scalars).is_some();
                if is_passed_on {
                    saved += self.weight(f, f.block_of(inst)).min(weight) * i64::from(costs.lane_move(bundle.ty, lane));
                } else if fate != Fate::Kept {
                    saved += weight * i64::from(scalar_time(self.m, f, self.unit, inst));
                }
                if let Fate::Extracted(weight) = fate {
                    saved -= weight * i64::from(costs.lane_move(bundle.ty, lane));
                }
            }
        }
        saved
    }

    fn costs(&self, lanes: usize) -> VectorCosts<'_> {
        VectorCosts { m: self.m, unit: self.unit, lanes: lanes as u32 }
    }

    fn vector_cost(&self, f: &Function, tree: &Tree, bundle: &Bundle) -> i64 {
        let costs = self.costs(tree.lanes());
        let ty = bundle.ty;
        let is_uniform = |input: Option<&usize>| {
            input.is_some_and(|&input| tree.bundles[input].scalars.windows(2).all(|pair| pair[0] == pair[1]))
        };
        let operation =
            |opcode| costs.operation(opcode, ty, tree.bundles[bundle.inputs[0]].ty, is_uniform(bundle.inputs.get(1)));
        i64::from(match &bundle.form {
            Form::Gather => return self.gather_cost(f, &bundle.scalars),
            Form::Phi => 0,
            Form::Load(span) if !span.is_in_order() => {
                costs.reversed_access(ty, self.m.store_size(ty).unwrap_or(1) as u32)
            }
            Form::Load(_) | Form::Store => costs.registers(ty),
            Form::Operation(own) => operation(own.opcode),
            Form::Alternating([first, second]) => {
                operation(first.opcode) + operation(second.opcode) + 2 * costs.registers(ty)
            }
            Form::Call(intrinsic, ..) => costs.intrinsic(*intrinsic, ty, is_uniform(bundle.inputs.last())),
        })
    }

    /// Putting scalars into the lanes of a vector.
    pub(super) fn gather_cost(&self, f: &Function, scalars: &[Value]) -> i64 {
        let costs = self.costs(scalars.len());
        let ty = f.type_of(self.m, scalars[0]);
        let is_plain = |scalar: &Value| is_plain_constant(self.m, *scalar);
        i64::from(if scalars.iter().all(is_plain) {
            // A float constant is loaded in either form.
            u32::from(!ty.is_float() && !scalars.iter().all(|scalar| scalar.is_zero())) * costs.registers(ty)
        } else if let Some((_, lanes)) = common_source(self.m, f, scalars) {
            u32::from(!lanes.into_iter().eq(0..scalars.len() as u32)) * costs.registers(ty)
        } else if scalars.windows(2).all(|pair| pair[0] == pair[1]) {
            1 + costs.lane_move(ty, 0)
        } else {
            let variables = scalars.iter().enumerate().filter(|(_, scalar)| !is_plain(scalar));
            u32::from(scalars.iter().any(is_plain)) + variables.map(|(lane, _)| costs.lane_move(ty, lane)).sum::<u32>()
        })
    }
}

/// Whether a vector constant can hold it without asking the loader for work.
pub fn is_plain_constant(m: &Module, value: Value) -> bool {
    value.is_zero() || value.is_undef_or_poison() || m.as_int(value).is_some() || m.as_float(value).is_some()
}

/// Where the address of an access is needed, which may be at the vector that takes its place.
fn first_use(f: &Function, bundle: &Bundle, access: Inst) -> Inst {
    if f.comes_before(bundle.place, access) { bundle.place } else { access }
}
