//! Laying out the frame of a coroutine, and moving into it what must outlast a suspend point.
//!
//! ```text
//! %x = call i32 @get()                   %x = call i32 @get()
//!                                        store i32 %x, ptr %field
//! suspend                          =>    suspend
//!                                        %x.reload = load i32, ptr %field
//! call void @put(i32 %x)                 call void @put(i32 %x.reload)
//! ```
//!
//! A value is stored where it is defined, and loaded right where the coroutine resumes. So no value is fetched from a
//! frame that has been freed, or that another thread owns by then. In between it is held in a new stack slot, which
//! each part promotes for itself.

use inbounds_analysis::pointer::alloca_size;
use inbounds_ir::{Align, Block, DomTree, Flags, Function, Inst, Module, Opcode, Operation, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::allocas::{Extent, Slot};
use super::crossing::{Crossing, Flow, crossing_values, fixed_addresses, home};
use super::shape::{Suspend, require};
use crate::edit::branches::split_edge;
use crate::edit::{Build, Builder};

/// How many fields a slot is tried in before it gets one of its own.
const SHARING_LIMIT: usize = 32;
const TOO_LARGE: &str = "the frame of this coroutine is too large";

/// What the kind of coroutine says about its frame.
pub struct Demands {
    /// How many bytes at the start are taken, and their alignment.
    pub reserved: (u64, Align),
    /// The slot that comes right after them.
    pub promise: Option<Inst>,
    /// The type of the field that says where the coroutine is suspended.
    pub index: Option<Type>,
    /// The most alignment that the frame's memory can be trusted to have.
    pub align_limit: Align,
    /// Values that each part has for itself.
    pub exempt: Vec<Value>,
    pub reuses_storage: bool,
}

impl Demands {
    /// For a frame that holds only what the body needs.
    pub fn with_align_limit(align_limit: Align) -> Demands {
        let reserved = (0, Align::ONE);
        Demands { reserved, promise: None, index: None, align_limit, exempt: Vec::new(), reuses_storage: false }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub offset: u64,
    pub align: Align,
}

impl Place {
    pub fn address(self, builder: &mut Builder, frame: Value) -> Value {
        builder.offset_pointer(frame, self.offset)
    }
}

#[derive(Default)]
pub struct Frame {
    pub size: u64,
    pub align: Align,
    pub index: Place,
    /// The former stack slots that are at a constant offset.
    pub slots: FxHashMap<Value, Place>,
    pub spills: FxHashMap<Value, Place>,
    /// What each part computes at its start, in this order.
    pub prologue: Vec<Inst>,
    /// The stack slots that hold spilled values while a part runs.
    pub holders: Vec<Inst>,
    pub reloads: Vec<Inst>,
}

enum Content {
    Index,
    /// Slots that are never alive at once.
    Slots(Vec<Slot>, Option<Extent>),
    Value(Crossing),
}

struct Field {
    content: Content,
    size: u64,
    /// What the content asks for, which may be more than its place has.
    align: Align,
    place: Place,
}

/// A frame that is laid out, for a function that does not use it yet.
pub struct Plan {
    pub frame: Frame,
    fields: Vec<Field>,
    fixed: Vec<Inst>,
    /// The lifetime markers of stack slots that would start in one part and end in another.
    torn_markers: Vec<Inst>,
}

impl Plan {
    pub fn new(
        m: &Module,
        f: &Function,
        flow: &Flow,
        begin: Inst,
        suspends: &[Suspend],
        demands: &Demands,
    ) -> Result<Plan, String> {
        let fixed = fixed_addresses(m, f, &DomTree::new(f), begin);
        let exempt: FxHashSet<Value> =
            fixed.iter().chain([&begin]).map(|&inst| inst.into()).chain(demands.exempt.iter().copied()).collect();
        let mut values = crossing_values(f, flow, |value| exempt.contains(&value));
        let crosses: FxHashSet<Value> = values.iter().map(|crossing| crossing.value).collect();
        let heads: Vec<Block> = suspends.iter().map(|point| f.block_of(point.call)).collect();

        let mut plan = Plan { frame: Frame::default(), fields: Vec::new(), fixed, torn_markers: Vec::new() };
        let mut moved = FxHashSet::default();
        let others = f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::Alloca && Some(inst) != demands.promise);
        for alloca in demands.promise.into_iter().chain(others) {
            let slot = Slot::new(m, f, alloca);
            let is_promise = Some(alloca) == demands.promise;
            let is_needed =
                || slot.pointers().any(|pointer| crosses.contains(&pointer)) || slot.belongs_in_frame(f, flow, &heads);
            if is_promise || (slot.may_move() && is_needed()) {
                moved.insert(Value::from(alloca));
                let extent = if demands.reuses_storage && !is_promise { slot.extent(f, flow) } else { None };
                plan.add_slot(m, f, slot, extent)?;
            } else if slot.is_alive_at_suspend(f, flow) {
                plan.torn_markers.extend(slot.markers());
            }
        }
        values.retain(|crossing| !moved.contains(&crossing.value));
        for crossing in values {
            let ty = f.type_of(m, crossing.value);
            let is_asm_goto = f.defined_by(crossing.value, Opcode::CallBr).is_some();
            require(!is_asm_goto, "the result of a callbr cannot be kept across a suspend point")?;
            plan.add_scalar(m, ty, Content::Value(crossing))?;
        }
        if let Some(ty) = demands.index {
            plan.add_scalar(m, ty, Content::Index)?;
        }
        plan.lay_out(m, demands).ok_or(TOO_LARGE)?;
        Ok(plan)
    }

    fn add_scalar(&mut self, m: &Module, ty: Type, content: Content) -> Result<(), String> {
        let (Some(size), Some(align)) = (m.alloc_size(ty), m.abi_align(ty)) else {
            return Err("a token or a value of no fixed size is live across a suspend point".to_owned());
        };
        self.fields.push(Field { content, size, align, place: Place::default() });
        Ok(())
    }

    /// Only slots of one type share a field. Type-based alias analysis would let accesses to others change places.
    fn add_slot(&mut self, m: &Module, f: &Function, slot: Slot, extent: Option<Extent>) -> Result<(), String> {
        let size = alloca_size(m, f, slot.alloca).ok_or("an alloca of no fixed size is live across a suspend point")?;
        let operation = f.operation(slot.alloca);
        let can_share = |field: &&mut Field| match (&field.content, &extent) {
            (Content::Slots(slots, Some(taken)), Some(extent)) => {
                field.size == size && f.operation(slots[0].alloca) == operation && !taken.overlaps(extent)
            }
            _ => false,
        };
        let shared = self.fields.iter_mut().rev().take(SHARING_LIMIT).find(can_share);
        match (shared.map(|field| &mut field.content), extent) {
            (Some(Content::Slots(slots, Some(taken))), Some(extent)) => {
                slots.push(slot);
                taken.absorb(extent);
            }
            (_, extent) => {
                let content = Content::Slots(vec![slot], extent);
                self.fields.push(Field { content, size, align: operation.align(), place: Place::default() });
            }
        }
        Ok(())
    }

    /// The most aligned fields go first, and small ones fill the gaps that are left.
    fn lay_out(&mut self, m: &Module, demands: &Demands) -> Option<()> {
        let (mut end, mut frame_align) = demands.reserved;
        let promises = usize::from(demands.promise.is_some());
        self.fields[promises..].sort_by_key(|field| std::cmp::Reverse(field.align));
        let mut gap = end..end;
        for (position, field) in self.fields.iter_mut().enumerate() {
            let align = if position < promises { field.align } else { field.align.min(demands.align_limit) };
            // A slot that needs more than the frame has is aligned at run time.
            let slack =
                if matches!(field.content, Content::Slots(..)) { field.align.bytes() - align.bytes() } else { 0 };
            // Different slots have different addresses, even empty ones.
            let size = field.size.max(1).checked_add(slack)?;
            let mut offset = align.round_up(gap.start)?;
            if offset.checked_add(size)? <= gap.end {
                gap.start = offset + size;
            } else {
                offset = align.round_up(end)?;
                if offset - end > gap.end - gap.start {
                    gap = end..offset;
                }
                end = offset.checked_add(size)?;
            }
            field.place = Place { offset, align };
            frame_align = frame_align.max(align);
            match &field.content {
                Content::Index => self.frame.index = field.place,
                Content::Value(crossing) => self.frame.spills.extend([(crossing.value, field.place)]),
                Content::Slots(slots, _) if slack == 0 => {
                    self.frame.slots.extend(slots.iter().map(|slot| (slot.alloca.into(), field.place)))
                }
                Content::Slots(..) => {}
            }
        }
        self.frame.align = frame_align;
        self.frame.size = frame_align.round_up(end)?;
        (self.frame.size >> (m.index_width(Type::PTR).min(64) - 1) == 0).then_some(())
    }

    /// Makes the function use its frame.
    pub fn apply(
        self,
        m: &Module,
        f: &mut Function,
        flow: &Flow,
        begin: Inst,
        suspends: &[Suspend],
    ) -> Result<Frame, String> {
        let Plan { frame, fields, fixed, mut torn_markers } = self;
        let start = f.next_inst(begin).expect("a call is no terminator");
        // The marker keeps its place while the instructions around it come and go.
        let start = f.insert(start, Operation::new(Opcode::Freeze, Type::I1), &[Value::TRUE]);
        let dom = DomTree::new(f);
        let order = fixed.iter().enumerate().map(|(position, &inst)| (inst, position)).collect();
        let mut mover = Mover { m, f, flow, dom, begin, start, order, frame };
        mover.frame.prologue.extend(fixed.iter().filter(|&&inst| mover.f.opcode(inst) == Opcode::Alloca));
        let mut values = Vec::new();
        for field in fields {
            match field.content {
                Content::Index => {}
                Content::Value(crossing) => values.push((crossing, field.place)),
                Content::Slots(slots, _) => {
                    torn_markers.extend(slots.iter().flat_map(Slot::markers));
                    slots.iter().try_for_each(|slot| mover.move_slot(slot, field.place, field.size))?;
                }
            }
        }
        let homes: Vec<bool> = values.iter().map(|(crossing, _)| mover.has_frame_at(crossing.value)).collect();
        for ((crossing, place), has_frame) in values.iter().zip(homes) {
            mover.spill(crossing, *place, has_frame, suspends);
        }
        let mut frame = mover.frame;
        frame.prologue.extend(fixed.iter().filter(|&&inst| f.opcode(inst) != Opcode::Alloca));
        for inst in torn_markers.into_iter().chain([start]) {
            if f.is_live(inst) {
                f.erase(inst);
            }
        }
        Ok(frame)
    }
}

struct Mover<'a> {
    m: &'a Module,
    f: &'a mut Function,
    flow: &'a Flow,
    dom: DomTree,
    begin: Inst,
    /// Above this goes what is done as soon as there is a frame.
    start: Inst,
    /// The fixed addresses, each with a number that is larger than those of its operands.
    order: FxHashMap<Inst, usize>,
    frame: Frame,
}

impl Mover<'_> {
    /// Whether the frame exists where a value is defined.
    fn has_frame_at(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.dom.is_available_at(self.f, self.start.into(), inst))
    }

    fn address_of(&mut self, slot: &Slot, place: Place) -> Value {
        let m = self.m;
        let operation = *self.f.operation(slot.alloca);
        let first_new = self.f.inst_capacity();
        let builder = &mut Builder::before(m, self.f, self.start);
        let mut address = place.address(builder, self.begin.into());
        if operation.align() > place.align {
            let ty = Type::int(m.index_width(Type::PTR));
            let number = builder.cast(Opcode::PtrToInt, address, ty);
            let negated = builder.binary(Opcode::Sub, m.zero(ty), number);
            let padding = builder.binary(Opcode::And, negated, m.int(ty, operation.align().bytes() as i64 - 1));
            address =
                builder.build(Operation::gep(Type::I8, Type::PTR).with_flags(Flags::INBOUNDS), &[address, padding]);
        }
        let address = builder.cast(Opcode::AddrSpaceCast, address, operation.ty);
        self.frame.prologue.extend((first_new..self.f.inst_capacity()).map(Inst::from_index));
        if address != self.begin {
            self.f.derive_name(address, slot.alloca.into(), ".addr");
        }
        address
    }

    /// What happens before the frame exists stays on the stack, and the contents are then copied.
    fn move_slot(&mut self, slot: &Slot, place: Place, size: u64) -> Result<(), String> {
        const TOO_EARLY: &str = "a stack slot that must be in the frame is used in a way that does not wait for it";
        let m = self.m;
        let early: Vec<Inst> = slot.accesses().filter(|&access| !self.has_frame_at(access.into())).collect();
        require(!early.iter().any(|&access| self.flow.is_resumed(self.f.block_of(access))), TOO_EARLY)?;
        let address = self.address_of(slot, place);
        let mut moved = FxHashMap::from_iter([(Value::from(slot.alloca), address)]);
        self.redirect_late_uses(slot.alloca, address);

        let mut offsets: Vec<Inst> =
            slot.derived.iter().copied().filter(|&inst| !self.has_frame_at(inst.into())).collect();
        offsets.sort_by_key(|inst| self.order.get(inst));
        for offset in offsets {
            if !self.order.contains_key(&offset) {
                let is_used_late =
                    self.f.uses(offset).any(|entry| self.dom.is_available_for(self.f, self.start.into(), entry));
                require(!is_used_late, TOO_EARLY)?;
                continue;
            }
            let mut operands = self.f.operands(offset).to_vec();
            operands[0] = moved[&operands[0]];
            let copy = self.f.insert(self.start, *self.f.operation(offset), &operands);
            self.frame.prologue.push(copy);
            moved.insert(offset.into(), copy.into());
            self.redirect_late_uses(offset, copy.into());
        }
        if early.iter().any(|&access| self.f.opcode(access) != Opcode::Load) {
            require(self.dom.is_available_at(self.f, slot.alloca.into(), self.start), TOO_EARLY)?;
            let align = self.f.operation(slot.alloca).align();
            let size = m.int(Type::I64, size as i64);
            Builder::before(m, self.f, self.start).memcpy((address, align), (slot.alloca.into(), align), size);
        } else if !self.order.contains_key(&slot.alloca) && !self.f.is_used(slot.alloca) {
            self.f.replace_and_erase(slot.alloca, address);
        }
        Ok(())
    }

    fn redirect_late_uses(&mut self, old: Inst, new: Value) {
        let is_late = |f: &Function, entry| self.dom.is_available_for(f, self.start.into(), entry);
        self.f.replace_uses_if(old.into(), new, is_late);
    }

    fn spill(&mut self, crossing: &Crossing, place: Place, has_frame: bool, suspends: &[Suspend]) {
        let m = self.m;
        let f = &mut *self.f;
        let value = crossing.value;
        let frame = Value::from(self.begin);
        let ty = f.type_of(m, value);
        let first = f.first_non_phi(f.entry());
        let holder = Builder::before(m, f, first).alloca(first, ty, place.align, Type::PTR);
        f.derive_name(holder.into(), value, "");
        self.frame.prologue.push(holder);
        self.frame.holders.push(holder);

        let defined = match value.as_inst() {
            None => first,
            Some(invoke) if f.opcode(invoke) == Opcode::Invoke => {
                let edge = split_edge(f, f.block_of(invoke), f.invoke_targets(invoke).0);
                f.terminator(edge)
            }
            Some(phi) if f.opcode(phi) == Opcode::Phi => {
                f.insertion_point(f.block_of(phi)).unwrap_or(f.terminator(f.block_of(phi)))
            }
            Some(inst) => f.next_inst(inst).expect("no terminator"),
        };
        let home = if value.as_arg().is_some() { home(f, value) } else { f.block_of(defined) };
        for entry in f.uses(value).filter(|&entry| f.use_block(entry) != home).collect::<Vec<_>>() {
            let is_phi = f.opcode(entry.user) == Opcode::Phi;
            let before = if is_phi { f.terminator(f.use_block(entry)) } else { entry.user };
            let load = Builder::before(m, f, before).load(ty, holder.into(), place.align);
            f.set_use(entry, load.into());
        }
        Builder::before(m, f, defined).store(value, holder.into(), place.align);

        for before in if has_frame { places_for_code(f, defined) } else { vec![self.start] } {
            let builder = &mut Builder::before(m, f, before);
            let current = builder.load(ty, holder.into(), place.align);
            let address = place.address(builder, frame);
            builder.store(current.into(), address, place.align);
        }
        for &number in &crossing.suspends {
            let builder = &mut Builder::before(m, f, f.first_non_phi(suspends[number].resume));
            let address = place.address(builder, frame);
            let reload = builder.load(ty, address, place.align);
            builder.store(reload.into(), holder.into(), place.align);
            f.derive_name(reload.into(), value, ".reload");
            self.frame.reloads.push(reload);
        }
    }
}

/// `inst` itself, unless it is a `catchswitch`, above which nothing can stand. Then it is the start of each handler.
fn places_for_code(f: &Function, inst: Inst) -> Vec<Inst> {
    if f.opcode(inst) != Opcode::CatchSwitch {
        return vec![inst];
    }
    let mut places = Vec::new();
    let mut seen = f.block_set();
    let mut pending: Vec<Block> = f.successors(f.block_of(inst)).collect();
    while let Some(block) = pending.pop() {
        match f.insertion_point(block) {
            _ if !seen.insert(block) => {}
            Some(place) => places.push(place),
            None => pending.extend(f.successors(block)),
        }
    }
    places
}
