//! Growing a tree of bundles from a seed.

use inbounds_analysis::effects::is_speculatable;
use inbounds_ir::{Block, Flags, Function, Inst, Intrinsic, Module, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cost::common_source;
use super::memory::{Span, is_packable};
use super::{Lanes, Vectorizer, pairing};
use crate::vectorize::lanes::{fits_lane, lane_wise};

const DEPTH_LIMIT: usize = 24;
const BUNDLE_LIMIT: usize = 128;
const EDGE_LIMIT: usize = 6;

/// An index into [`Tree::bundles`].
pub type BundleId = usize;
pub type Insts = SmallVec<[Inst; 8]>;

/// Scalars that become the lanes of one vector.
pub struct Bundle {
    pub scalars: Lanes,
    /// The type of one lane.
    pub ty: Type,
    pub form: Form,
    pub inputs: SmallVec<[BundleId; 3]>,
    /// The vector is made above this instruction.
    pub place: Inst,
}

pub enum Form {
    /// The scalars stay, and are put into a vector one by one.
    Gather,
    Load(Span),
    Store,
    /// With one input for each edge, in the order of the first phi.
    Phi,
    Operation(Operation),
    /// Both operations run on all lanes, and each lane takes the result of its own.
    Alternating([Operation; 2]),
    /// The value is an argument that stays scalar, and comes last.
    Call(Intrinsic, Flags, Option<Value>),
}

/// The first bundle is the root.
#[derive(Default)]
pub struct Tree {
    pub bundles: Vec<Bundle>,
    /// The bundle and the lane of each scalar that is not just gathered.
    places: FxHashMap<Value, (BundleId, usize)>,
}

impl Tree {
    pub fn lanes(&self) -> usize {
        self.bundles[0].scalars.len()
    }

    pub fn place_of(&self, scalar: Value) -> Option<(BundleId, usize)> {
        self.places.get(&scalar).copied()
    }
}

impl Bundle {
    pub fn is_gather(&self) -> bool {
        matches!(self.form, Form::Gather)
    }

    pub fn insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.scalars.iter().filter_map(|scalar| scalar.as_inst())
    }
}

pub fn last_of(f: &Function, insts: &[Inst]) -> Inst {
    insts.iter().copied().reduce(|a, b| if f.comes_before(a, b) { b } else { a }).expect("a lane")
}

pub fn first_of(f: &Function, insts: &[Inst]) -> Inst {
    insts.iter().copied().reduce(|a, b| if f.comes_before(a, b) { a } else { b }).expect("a lane")
}

/// The operation of the instructions with this opcode, with the flags that they all have.
fn common_operation(f: &Function, insts: &[Inst], opcode: Opcode) -> Option<Operation> {
    let mut operations = insts.iter().map(|&inst| *f.operation(inst)).filter(|operation| operation.opcode == opcode);
    let first = operations.next()?;
    operations.try_fold(first, |common, own| {
        (own.with_flags(common.flags) == common).then(|| common.with_flags(common.flags & own.flags))
    })
}

/// The form of instructions that only compute.
fn computation(m: &Module, f: &Function, insts: &[Inst]) -> Option<Form> {
    use Opcode::*;
    let first = insts[0];
    let opcode = f.opcode(first);
    if insts.iter().any(|&inst| f.opcode(inst) != opcode) {
        let pair = [[Add, Sub], [FAdd, FSub]]
            .into_iter()
            .find(|pair| insts.iter().all(|&inst| pair.contains(&f.opcode(inst))))?;
        return Some(Form::Alternating([common_operation(f, insts, pair[0])?, common_operation(f, insts, pair[1])?]));
    }
    if opcode == Call {
        let intrinsic = f.intrinsic(m, first)?;
        let last = if lane_wise(intrinsic)? { f.call_args(first).last().copied() } else { None };
        let is_alike = |&inst: &Inst| {
            f.callee(inst) == f.callee(first)
                && f.operands(inst).len() == 1 + f.call_args(inst).len()
                && !f.is_must_tail(inst)
                && last.is_none_or(|last| f.call_args(inst).last() == Some(&last))
        };
        let flags = insts.iter().fold(Flags::FAST, |flags, &inst| flags & f.operation(inst).flags);
        return insts.iter().all(is_alike).then_some(Form::Call(intrinsic, flags, last));
    }
    let source = |inst: Inst| f.type_of(m, f.operand(inst, 0));
    let is_lane_wise = opcode.is_binary() || opcode.is_cast() || matches!(opcode, ICmp | FCmp | Select | FNeg | Freeze);
    let is_alike =
        |&inst: &Inst| source(inst) == source(first) && (!opcode.is_int_division() || is_speculatable(m, f, inst));
    if !is_lane_wise || !fits_lane(source(first)) || !insts.iter().all(is_alike) {
        return None;
    }
    common_operation(f, insts, opcode).map(Form::Operation)
}

impl Vectorizer<'_> {
    /// `None` if the seed could only be gathered from scalars. Its user is at `place`.
    pub(super) fn grow(&mut self, f: &Function, seed: &[Value], place: Inst) -> Option<Tree> {
        let mut tree = Tree::default();
        self.add(f, &mut tree, seed, place, 0)?;
        if tree.bundles[0].is_gather() {
            return common_source(self.m, f, seed).map(|_| tree);
        }
        let only_copies =
            tree.bundles.iter().skip(1).all(|bundle| bundle.is_gather() && bundle.insts().next().is_some());
        let is_store = matches!(tree.bundles[0].form, Form::Store);
        // Nothing is gained by gathering values only to store them, unless they are one value or come from a vector.
        if is_store && only_copies && self.gather_cost(f, &tree.bundles[1].scalars) >= seed.len() as i64 - 1 {
            return None;
        }
        if is_store && !self.stores_can_sink(f, &tree.bundles[0]) { None } else { Some(tree) }
    }

    fn add(&mut self, f: &Function, tree: &mut Tree, scalars: &[Value], user: Inst, depth: usize) -> Option<BundleId> {
        self.spend(scalars.len())?;
        if let Some((id, _)) = tree.place_of(scalars[0]).filter(|&(id, _)| tree.bundles[id].scalars[..] == *scalars) {
            return Some(id);
        }
        let has_room = depth < DEPTH_LIMIT && tree.bundles.len() < BUNDLE_LIMIT;
        let bundle = if has_room { self.bundle(f, tree, scalars) } else { None };
        let Some(bundle) = bundle else { return Some(self.add_gather(f, tree, scalars, user)) };
        let id = tree.bundles.len();
        let operands = operand_lanes(self.m, f, &bundle);
        tree.places.extend(scalars.iter().enumerate().map(|(lane, &scalar)| (scalar, (id, lane))));
        tree.bundles.push(bundle);
        for (lanes, place) in operands {
            let input = self.add(f, tree, &lanes, place, depth + 1)?;
            tree.bundles[id].inputs.push(input);
        }
        Some(id)
    }

    /// The bundle of scalars that one vector instruction can compute, still without its inputs.
    fn bundle(&mut self, f: &Function, tree: &Tree, scalars: &[Value]) -> Option<Bundle> {
        let m = self.m;
        let insts: Insts = scalars.iter().map(|scalar| scalar.as_inst()).collect::<Option<_>>()?;
        let block = f.block_of(insts[0]);
        let is_new = |(lane, &inst): (usize, &Inst)| {
            f.block_of(inst) == block && !insts[..lane].contains(&inst) && tree.place_of(inst.into()).is_none()
        };
        let opcode = f.opcode(insts[0]);
        let ty = if opcode == Opcode::Store { f.accessed_type(m, insts[0]) } else { f.result_type(insts[0]) };
        if !fits_lane(ty) || !insts.iter().enumerate().all(is_new) || !self.dom.is_reachable(block) {
            return None;
        }
        let is_uniform = insts.iter().all(|&inst| f.opcode(inst) == opcode);
        let (form, place) = match opcode {
            Opcode::Store => (Form::Store, last_of(f, &insts)),
            Opcode::Load if is_uniform && insts.iter().all(|&inst| is_packable(m, f, inst)) => {
                let span = Span::of(m, f, &insts)?;
                (Form::Load(span), self.place_for_loads(f, &insts, tree.bundles.first())?)
            }
            Opcode::Phi if is_uniform && has_plain_edges(f, block) => (Form::Phi, f.first_non_phi(block)),
            _ => (computation(m, f, &insts)?, last_of(f, &insts)),
        };
        Some(Bundle { scalars: scalars.into(), ty, form, inputs: SmallVec::new(), place })
    }

    fn add_gather(&mut self, f: &Function, tree: &mut Tree, scalars: &[Value], user: Inst) -> BundleId {
        let place = self.outside_loops(f, scalars, user);
        let is_same = |other: &Bundle| {
            other.is_gather() && other.scalars[..] == *scalars && f.block_of(other.place) == f.block_of(place)
        };
        if let Some(id) = tree.bundles.iter().position(is_same) {
            tree.bundles[id].place = first_of(f, &[tree.bundles[id].place, place]);
            return id;
        }
        let ty = f.type_of(self.m, scalars[0]);
        tree.bundles.push(Bundle { scalars: scalars.into(), ty, form: Form::Gather, inputs: SmallVec::new(), place });
        tree.bundles.len() - 1
    }

    /// A place ahead of the loops around `user` in which the scalars are invariant.
    fn outside_loops(&self, f: &Function, scalars: &[Value], user: Inst) -> Inst {
        let mut place = user;
        if !self.dom.is_reachable(f.block_of(user)) {
            return place;
        }
        let loops = self.loops(f);
        while let Some(of) = loops.of(f.block_of(place))
            && !scalars.iter().any(|&scalar| loops.defines(f, of, scalar))
            && let Some(above) = self.dom.parent(loops.header(of))
            && loops.of(above) == loops.parent(of)
            && matches!(f.opcode(f.terminator(above)), Opcode::Br | Opcode::CondBr)
        {
            place = f.terminator(above);
        }
        place
    }
}

/// Whether code can be added at the start of a block, and at the end of those that lead to it.
fn has_plain_edges(f: &Function, block: Block) -> bool {
    let is_plain = |branch| matches!(f.opcode(branch), Opcode::Br | Opcode::CondBr | Opcode::Switch);
    f.users(block).take(EDGE_LIMIT + 1).count() <= EDGE_LIMIT && f.users(block).all(is_plain)
}

/// The scalars of each input of a bundle, with the place where they are used.
fn operand_lanes(m: &Module, f: &Function, bundle: &Bundle) -> SmallVec<[(Lanes, Inst); 3]> {
    let first = bundle.insts().next().expect("a lane");
    let column = |index: usize| -> Lanes { bundle.insts().map(|inst| f.operand(inst, index)).collect() };
    let (indices, commutes) = match bundle.form {
        Form::Gather | Form::Load(_) => return SmallVec::new(),
        Form::Phi => {
            let edge =
                |(_, from)| (bundle.insts().map(|phi| f.incoming_value(phi, from)).collect(), f.terminator(from));
            return f.incoming(first).map(edge).collect();
        }
        Form::Store => (0..1, false),
        Form::Operation(_) | Form::Alternating(_) => (0..f.operands(first).len(), true),
        Form::Call(intrinsic, _, last) => {
            use Intrinsic::*;
            let commutes = matches!(intrinsic, FMulAdd | Fma | SMin | SMax | UMin | UMax | UAddSat | SAddSat);
            (1..f.operands(first).len() - usize::from(last.is_some()), commutes)
        }
    };
    let mut columns: SmallVec<[Lanes; 3]> = indices.map(column).collect();
    if let [left, right, ..] = &mut columns[..]
        && commutes
    {
        let may_swap = |lane: usize| {
            bundle.scalars[lane]
                .as_inst()
                .is_some_and(|inst| f.opcode(inst) == Opcode::Call || f.opcode(inst).is_commutative())
        };
        pairing::line_up(m, f, left, right, may_swap);
    }
    columns.into_iter().map(|lanes| (lanes, bundle.place)).collect()
}
