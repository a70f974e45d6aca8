//! Puts two runs together: the ways in which the new function can fail to refine the old, as one formula.

use inbounds_ir::{Access, AttrKind, AttrSetData};

use crate::encode::{
    Argument, CallEvent, Failure, Run, Settings, Touch, Version, aliasing_conflict, arguments, encode, forbidden_access,
};
use crate::smt::Term;
use crate::world::{Lane, Res, Side, World, is_small_size, local_object, unsupported};

/// Accesses are compared in pairs.
const MAX_TOUCHES: usize = 120;

/// The attributes that give a whole function fast-math flags.
const FLOAT_PROMISES: [&str; 5] =
    ["no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math", "approx-func-fp-math", "unsafe-fp-math"];

pub const UNDEFINED: &str = "the new function has undefined behavior";
pub const CALLS_DIFFER: &str = "the external calls differ";
pub const CALL_IS_MISSING: &str = "an external call is missing";
pub const MEMORY_DIFFERS: &str = "memory differs";

pub struct Problem {
    pub world: World,
    pub arguments: Vec<Vec<Argument>>,
    pub old: Run,
    pub new: Run,
    pub failures: Vec<Failure>,
    /// Facts about addresses, which most proofs do without.
    pub layout: Vec<Term>,
    /// What the addresses that the old function chooses must satisfy.
    pub old_layout: Vec<Term>,
    /// The object and the address at which memory is compared.
    pub place: (Term, Term),
}

impl Problem {
    pub fn new(old: Version, new: Version, settings: Settings, with_undef: bool) -> Res<Problem> {
        let (layout, other) = (&old.m.layout, &new.m.layout);
        let width = layout.pointer_bits(0);
        if layout.is_unknown || layout.text != other.text || width > 64 || width != layout.index_bits(0) {
            return unsupported("the data layout");
        }
        let null_is_valid = |it: Version| it.m.function_attrs(it.attrs()).has(AttrKind::NullPointerIsValid);
        if null_is_valid(old) != null_is_valid(new) || passing(old) != passing(new) {
            return unsupported("a change of the attributes that say how it is called");
        }
        let mut world = World::new(width, null_is_valid(old));
        let arguments = arguments(&mut world, old, with_undef)?;
        let source = encode(&mut world, (old, new), &arguments, settings, None)?;
        let mut target = encode(&mut world, (new, old), &arguments, settings, Some(&source))?;
        let (failures, place) = (std::mem::take(&mut target.failures), world.witness());
        let (layout, old_layout) = (Vec::new(), Vec::new());
        let mut problem = Problem { world, arguments, old: source, new: target, failures, layout, old_layout, place };
        problem
            .failures
            .insert(0, Failure { condition: problem.new.is_undefined, reason: UNDEFINED, is_certain: true });
        problem.world.choices.pair_up(&[problem.old.is_undefined], &[problem.new.is_undefined], None);
        problem.compare_calls();
        problem.compare_exits(old);
        problem.compare_promises(old, new)?;
        problem.place_objects();
        problem.add_doubts();
        let everything: Vec<Term> = problem.failures.iter().map(|failure| failure.condition).collect();
        problem.world.choices.pair_up(&everything, &everything, None);
        Ok(problem)
    }

    fn fail(&mut self, condition: Term, reason: &'static str) {
        self.failures.push(Failure { condition, reason, is_certain: true });
    }

    fn suspect(&mut self, condition: Term, reason: &'static str) {
        self.failures.push(Failure { condition, reason, is_certain: false });
    }

    /// Whether the old function is defined and within the bound, and the new one fails in one of these ways.
    pub fn is_wrong<'a>(&self, failures: impl Iterator<Item = &'a Failure>) -> Term {
        !self.old.is_undefined & !self.old.is_cut_off & Term::any(failures.map(|failure| failure.condition))
    }

    fn compare_calls(&mut self) {
        let (old_calls, new_calls) = (self.old.calls.clone(), self.new.calls.clone());
        let coincide = |old: &CallEvent, new: &CallEvent| {
            let numbers = old.number.leaves();
            let may_coincide = new.number.leaves().iter().any(|number| numbers.contains(number));
            Term::bool(may_coincide) & old.is_made & new.is_made & old.number.equals(new.number)
        };
        for (index, new) in new_calls.iter().enumerate() {
            let mut is_matched = Term::bool(false);
            // The likeliest partner comes first, since the first comparison makes the guesses.
            for old in old_calls.iter().cycle().skip(index).take(old_calls.len()) {
                let mut is_same = coincide(old, new);
                if !is_same.is_false() {
                    is_same = is_same & old.is_refined_by(new, &mut self.world);
                }
                if is_same.is_false() {
                    continue;
                }
                let sees_same = self.world.memory_refines(&old.readable, &new.readable, self.place);
                self.fail(is_same & !sees_same, "memory differs at an external call");
                self.fail(
                    is_same & Term::bool(!old.promises.include(&new.promises)),
                    "a call promises more of its callee",
                );
                let is_rebased =
                    old.args.iter().zip(&new.args).map(|(a, b)| !a.poison & !a.object.is(0) & !a.param.equals(b.param));
                self.suspect(is_same & Term::any(is_rebased), "a pointer is based on another parameter");
                is_matched |= is_same;
            }
            self.fail(new.is_made & !is_matched, CALLS_DIFFER);
        }
        for old in &old_calls {
            let is_repeated = Term::any(new_calls.iter().map(|new| coincide(old, new)));
            self.fail(old.is_made & !is_repeated & !self.new.is_cut_off, CALL_IS_MISSING);
        }
    }

    fn compare_exits(&mut self, version: Version) {
        const ENDS_DIFFER: &str = "the functions end differently";
        let ends = |run: &Run| run.exit.as_ref().map_or(Term::bool(false), |exit| exit.is_reached);
        self.fail((ends(&self.old) ^ ends(&self.new)) & !self.new.is_cut_off, ENDS_DIFFER);
        let (Some(old), Some(new)) = (&self.old.exit, &self.new.exit) else { return };
        let both_end = old.is_reached & new.is_reached;
        let mut dead = Vec::new();
        for (index, argument) in self.arguments.iter().enumerate() {
            let attrs = version.m.param_attrs(version.attrs(), index);
            for (kind, ends) in [(AttrKind::DeadOnReturn, !old.unwinds), (AttrKind::DeadOnUnwind, old.unwinds)] {
                let pointers = argument.iter().filter(|_| attrs.has(kind));
                dead.extend(pointers.map(|it| (ends & !it.lane.poison & !it.is_undef, it.lane)));
            }
        }
        let both_return = both_end & !old.unwinds & !new.unwinds;
        let is_refined = self.world.choices.refines(&old.result, &new.result);
        let is_poisoned = Term::any(old.result.iter().zip(&new.result).map(|(old, new)| !old.poison & new.poison));
        let is_poisoned = if is_poisoned.has_undef() { Term::bool(false) } else { is_poisoned };
        let leaves_same = self.world.memory_refines(&old.snapshot, &new.snapshot, self.place);
        self.fail(both_end & (old.unwinds ^ new.unwinds), ENDS_DIFFER);
        self.fail(both_return & is_poisoned, "the result is more poisonous");
        self.fail(both_return & !is_refined, "the result differs");
        let (object, address) = self.place;
        let is_dead =
            |&(ends, pointer): &(Term, Lane)| ends & object.equals(pointer.object) & pointer.bits.ule(address);
        self.fail(both_end & !leaves_same & !Term::any(dead.iter().map(is_dead)), MEMORY_DIFFERS);
    }

    /// The promises that are not encoded hold in the new function if it makes them of the same accesses as the old.
    fn compare_promises(&mut self, old: Version, new: Version) -> Res<()> {
        use AttrKind::*;
        const REASON: &str = "the new function's promises about memory are not encoded";
        let params = || {
            (0..new.f.arg_count()).map(|at| (old.m.param_attrs(old.attrs(), at), new.m.param_attrs(new.attrs(), at)))
        };
        let adds = |(old, new): (&AttrSetData, &AttrSetData), kinds: &[AttrKind]| {
            kinds.iter().any(|&kind| new.has(kind) && old.get(kind) != new.get(kind))
        };
        let functions = (old.m.function_attrs(old.attrs()), new.m.function_attrs(new.attrs()));
        let has_calls = !self.new.calls.is_empty() || !self.new.readers.is_empty();
        let promises = |it: Version, key| it.m.string_attr(it.m.function_attrs(it.attrs()), key) == Some(b"true");
        let makes_new_promise = adds(functions, &[Speculatable, AllocKind, AllocSize])
            || FLOAT_PROMISES.iter().any(|key| promises(new, key) && !promises(old, key))
            || adds((old.m.result_attrs(old.attrs()), new.m.result_attrs(new.attrs())), &[NoAlias])
            || params().any(|sets| {
                adds(sets, &[Initializes, DeadOnReturn, DeadOnUnwind]) || has_calls && adds(sets, &[NoAlias, NoFree])
            });
        self.suspect(Term::bool(makes_new_promise), "the new function has an attribute that is not encoded");

        let any_has = |kind| params().any(|(old, new)| old.has(kind) || new.has(kind));
        let (olds, news) = (&self.old.touches, &self.new.touches);
        let is_tagged = news.iter().any(|touch| !touch.tags.is_empty())
            || self.new.calls.iter().chain(&self.new.readers).any(|call| call.is_tagged);
        if any_has(NoAlias) && olds.len().max(news.len()) > MAX_TOUCHES {
            return unsupported("so many accesses beside a 'noalias' parameter");
        }
        let mut is_broken = aliasing_conflict(new, news).1;
        self.old.is_undefined |= aliasing_conflict(old, olds).0;
        if is_tagged || params().any(|(_, new)| new.has(Initializes)) {
            let is_same = |(a, b): (&Touch, &Touch)| {
                let is_alike = Term::bool(a.access == b.access && (a.tags == b.tags || b.tags.is_empty()));
                a.is_made.equals(b.is_made)
                    & a.is_made.implies(is_alike & covers(&self.world, a, b) & a.size.equals(b.size))
            };
            is_broken |= Term::bool(olds.len() != news.len()) | !Term::all(olds.iter().zip(news).map(is_same));
        }
        let keeps_promises = functions.0.memory() & functions.1.memory() == functions.0.memory()
            && params().all(|(old, new)| forbidden_access(old).contains(forbidden_access(new)));
        let is_exclusive = has_calls && params().any(|(_, new)| new.has(NoAlias));
        for touch in news.iter().filter(|touch| is_exclusive || !touch.is_unchecked.is_false()) {
            let is_as_strong = |old: &&Touch| old.access == touch.access || is_exclusive && old.access == Access::WRITE;
            let is_repeated =
                Term::any(olds.iter().filter(is_as_strong).map(|old| old.is_made & covers(&self.world, old, touch)));
            let is_at_risk = touch.is_unchecked | (Term::bool(is_exclusive) & !touch.is_local);
            is_broken |= touch.is_made & is_at_risk & !(is_repeated & Term::bool(keeps_promises));
        }
        self.suspect(is_broken, REASON);
        let has_calls = has_calls || !self.old.calls.is_empty() || !self.old.readers.is_empty();
        self.world.doubt(Term::bool(has_calls && any_has(NoAlias)), "what 'noalias' says of callees is not encoded");
        Ok(())
    }

    /// Pairs the local objects of both functions, and guesses that each pair has one address.
    fn place_objects(&mut self) {
        let world = &mut self.world;
        self.layout = world.separation();
        for (index, local) in world.locals.iter().enumerate() {
            let run = if local.side == Side::Source { &mut self.old } else { &mut self.new };
            for &object in &world.bounded {
                let is_there = world.is_allocated(object) & world.is_small(index);
                run.layout.push((is_there.implies(world.are_disjoint(local_object(index), object)), [index; 2]));
            }
        }
        self.layout.extend(self.new.layout.iter().map(|fact| fact.0));
        let of_side =
            |side| (0..world.locals.len()).filter(|&index| world.locals[index].side == side).collect::<Vec<_>>();
        let (olds, mut news) = (of_side(Side::Source), of_side(Side::Target));
        let mut guesses = crate::smt::Substitution::default();
        let mut unpaired = Vec::new();
        let mut mismatch = Term::bool(false);
        for index in olds {
            let old = &world.locals[index];
            let is_partner = |&other: &usize| {
                let new = &world.locals[other];
                old.public == new.public && (old.public.is_some() || old.size == new.size && old.align <= new.align)
            };
            let partner = news.iter().position(is_partner).map(|place| &world.locals[news.remove(place)]);
            if old.public.is_some() {
                mismatch |= partner.map_or(Term::bool(false), |new| {
                    !old.size.equals(new.size) | Term::bool(old.is_heap != new.is_heap || old.align > new.align)
                });
            }
            let (width, spare) =
                (old.choice.width(), Term::input(&format!("address {index}"), &[], old.choice.width()));
            guesses.insert(
                old.choice,
                partner.map_or(spare, |new| new.address.extract(world.pointer_bits - width, width)),
            );
            unpaired.extend(partner.is_none().then_some(index));
        }
        guesses.iter().for_each(|(&choice, &guess)| world.choices.set_guess(choice, guess));
        self.old_layout = self.old.layout.iter().map(|fact| fact.0).collect();
        // Wherever the others lie, there is room for an object that only the old function has.
        let guessed = crate::smt::substitute(&self.old_layout, &guesses);
        let is_free = |objects: &[usize; 2]| objects.iter().any(|index| unpaired.contains(index));
        self.layout.extend(
            guessed.into_iter().zip(&self.old.layout).filter(|(_, fact)| is_free(&fact.1)).map(|(fact, _)| fact),
        );

        let public = |side| world.locals.iter().filter(move |local| local.side == side && local.public.is_some());
        let order = |side| public(side).map(|local| (local.public, &local.name)).collect::<Vec<_>>();
        let is_clear = order(Side::Source) == order(Side::Target)
            || public(Side::Source).count() == 1 && public(Side::Target).count() == 1;
        let is_private = public(Side::Target).count() == 0 && public(Side::Source).all(|local| !local.is_heap);
        let is_clear = is_clear || is_private && self.old.calls.is_empty() && self.old.readers.is_empty();
        const REASON: &str = "the local objects that get outside may be paired wrongly";
        world.doubt(mismatch | Term::bool(!is_clear), REASON);
        self.suspect(mismatch, REASON);
    }

    fn add_doubts(&mut self) {
        let world = &mut self.world;
        let calls = |run: &Run| run.calls.iter().chain(&run.readers).cloned().collect::<Vec<_>>();
        let (olds, news) = (calls(&self.old), calls(&self.new));
        let is_weakened =
            |new: &CallEvent| olds.iter().any(|old| old.name == new.name && !new.promises.include(&old.promises));
        world.doubt(Term::bool(news.iter().any(is_weakened)), "a call promises less of its callee");
        let is_known = |new: &CallEvent| olds.iter().any(|old| old.name == new.name);
        let is_indirect = olds.iter().any(|old| old.name.is_empty());
        world.doubt(Term::bool(is_indirect && !news.iter().all(is_known)), "the callee may be a known function");

        let read = std::mem::take(&mut world.read_objects);
        for object in read.into_iter().filter(|object| object.as_int().is_none()) {
            let known = world.variables.iter().zip(1..).filter(|(variable, _)| variable.is_constant);
            let reads_known = Term::any(known.map(|(_, number)| object.is(number)));
            world.doubt(reads_known, "a constant is read through an unknown pointer");
        }
        if world.locals.iter().any(|local| local.side == Side::Source) {
            let sizes = world.bounded.iter().map(|&object| world.extent(object)).map(|(start, end)| end - start);
            let is_crowded = Term::any(sizes.map(|size| !is_small_size(size)));
            world.doubt(is_crowded, "other objects may leave no room for the local ones");
        }
        if world.promises_dereferenceable {
            let freed = world.bounded.iter().map(|&object| world.is_freed(object, 0));
            world.doubt(Term::any(freed), "'dereferenceable' may hold beyond a call");
        }
    }
}

/// Whether `old` accesses all that `new` does, through a pointer with the same basis.
fn covers(world: &World, old: &Touch, new: &Touch) -> Term {
    let (a, b) = (old.pointer, new.pointer);
    let is_same_base = world.publish(a.object).equals(world.publish(b.object)) | (old.is_local & new.is_local);
    is_same_base & a.param.equals(b.param) & new.size.ule(old.size) & (b.bits - a.bits).ule(old.size - new.size)
}

/// The attributes that callers must know.
fn passing(version: Version) -> Vec<(Vec<AttrKind>, Option<u64>)> {
    use AttrKind::*;
    let Version { m, f } = version;
    let describe = |set: &AttrSetData| {
        let kinds = [SExt, ZExt, InReg, Nest, SRet, ByVal, ByRef].into_iter().filter(|&kind| set.has(kind));
        (kinds.collect(), set.ty(ByVal).and_then(|ty| m.store_size(ty)))
    };
    let params = (0..f.arg_count()).map(|index| describe(m.param_attrs(version.attrs(), index)));
    let convention = (Vec::new(), Some(m.function_info(f.id()).convention.into()));
    params.chain([describe(m.result_attrs(version.attrs())), convention]).collect()
}
