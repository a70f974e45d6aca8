//! `print<scalar-evolution>`: prints the closed form of each value and the counts of each loop. It changes nothing.
//!
//! ```text
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]
//! -->  {0,+,1}<nuw><nsw><%loop> U: [0,10) S: [0,10)
//! ```

use inbounds_analysis::known_bits::{low_mask, sign_extend};
use inbounds_analysis::loops::{Loop, Loops};
use inbounds_analysis::scev::{Evolution, ExitCount, Expr, Kind};
use inbounds_dialect::TypedView;
use inbounds_ir::{Flags, Function, Inst, Measure, Module, Opcode, Type, Value};
use inbounds_text::Printer;

use super::loops::outermost;
use crate::context::PassContext;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let f = &*f;
    let dom = cx.dom(f);
    let loops = Loops::new(f, &dom);
    let mut view = m.keeps_typed_pointers().then(|| TypedView::new(m));
    let typed = view.as_mut().map(|view| view.function(f));
    let (shown, body) = typed.as_ref().map_or((m, f), |(module, function)| (module, function));
    let scev = Evolution::new(m, f, &dom, &loops);
    let printer = Printer::new(shown, Some(body));
    let mut report = Report { shown, view, body, operands: &[], f, loops: &loops, scev, printer, text: String::new() };
    let name = String::from_utf8_lossy(m.name(f.id()));
    let operand = report.printer.value(f.id().into());
    report.text = format!(
        "Printing analysis 'Scalar Evolution Analysis' for function '{name}':\nClassifying expressions for: {operand}\n"
    );
    // Counts come first, since they let extensions of recurrences fold.
    for of in loops.all() {
        report.scev.counts(of);
    }
    for inst in f.all_insts().filter(|&inst| !matches!(f.opcode(inst), Opcode::ICmp | Opcode::FCmp)) {
        report.classify(inst);
    }
    report.text += &format!("Determining loop execution counts for: {operand}\n");
    for outer in outermost(&loops) {
        let mut nest: Vec<Loop> = loops.nest(outer).collect();
        nest.sort_by_key(|&of| (loops.nest(of).next_back(), std::cmp::Reverse(of)));
        for of in nest {
            report.counts(of);
        }
    }
    cx.state.log.text.extend(report.text.bytes());
}

struct Report<'a> {
    /// The module that the printer has, and the way into it if that has typed pointers.
    shown: &'a Module,
    view: Option<TypedView<'a>>,
    /// The function that the printer has, and the operands there of the instruction that is being described.
    body: &'a Function,
    operands: &'a [Value],
    f: &'a Function,
    loops: &'a Loops,
    scev: Evolution<'a>,
    printer: Printer<'a>,
    text: String,
}

fn number(bits: u128, width: u32) -> String {
    if width == 1 { (bits != 0).to_string() } else { sign_extend(bits, width).to_string() }
}

/// The half-open form of the values from `first` to `last`.
fn interval(first: u128, last: u128, width: u32) -> String {
    let [first, end] = [first, last.wrapping_add(1)].map(|bits| sign_extend(bits & low_mask(width), width));
    if first == end { "full-set".into() } else { format!("[{first},{end})") }
}

impl Report<'_> {
    fn name(&mut self, of: Loop) -> String {
        self.printer.value(self.loops.header(of).into())
    }

    fn ty(&mut self, ty: Type) -> String {
        let ty = self.view.as_mut().map_or(ty, |view| view.ty(ty));
        self.printer.ty(ty)
    }

    fn value(&mut self, value: Value) -> String {
        let value = self.view.as_mut().map_or(value, |view| view.value(value, self.operands));
        if !self.shown.layout.is_unknown {
            return self.printer.value(value);
        }
        match self.shown.as_measure(value) {
            Some(Measure::Size(ty)) => format!("sizeof({})", self.printer.ty(ty)),
            Some(Measure::Align(ty)) => format!("alignof({})", self.printer.ty(ty)),
            Some(Measure::Offset(ty, field)) => format!("offsetof({}, {field})", self.printer.ty(ty)),
            None => self.printer.value(value),
        }
    }

    fn expr(&mut self, expr: Expr) -> String {
        let mut node = self.scev.node(expr).clone();
        if node.kind == Kind::Add && self.shown.layout.is_unknown {
            // An address that is counted from null is shown as its offset.
            node.operands.retain(|term| !matches!(self.scev.kind(*term), Kind::Unknown(base) if base.is_zero()));
            if let [only] = node.operands[..] {
                return self.expr(only);
            }
        }
        let parts: Vec<String> = node.operands.iter().map(|&operand| self.expr(operand)).collect();
        let no_wrap = self.scev.no_wrap(expr);
        let flags = [(Flags::NUW, "<nuw>"), (Flags::NSW, "<nsw>")];
        let flags: String = flags.iter().filter_map(|&(flag, text)| no_wrap.contains(flag).then_some(text)).collect();
        let mut cast = |name| {
            let from = self.ty(self.scev.node(node.operands[0]).ty);
            format!("({name} {from} {} to {})", parts[0], self.printer.ty(node.ty))
        };
        let separator = match node.kind {
            Kind::Trunc => return cast("trunc"),
            Kind::ZExt => return cast("zext"),
            Kind::SExt => return cast("sext"),
            Kind::PtrToInt => return cast("ptrtoint"),
            Kind::Constant(bits) => return number(bits, self.scev.width(expr)),
            Kind::VScale => return "vscale".into(),
            Kind::Unknown(value) => return self.value(value),
            Kind::Recurrence(of, _) => return format!("{{{}}}{flags}<{}>", parts.join(",+,"), self.name(of)),
            Kind::Add => " + ",
            Kind::Mul => " * ",
            Kind::UDiv => " /u ",
            Kind::UMax => " umax ",
            Kind::SMax => " smax ",
            Kind::UMin => " umin ",
            Kind::SMin => " smin ",
            Kind::SequentialUMin => " umin_seq ",
        };
        format!("({}){flags}", parts.join(separator))
    }

    fn with_ranges(&mut self, expr: Expr) -> String {
        let range = self.scev.range(expr);
        let unsigned = interval(range.umin, range.umax, range.width);
        let signed = interval(range.smin as u128, range.smax as u128, range.width);
        format!("  -->  {} U: {unsigned} S: {signed}", self.expr(expr))
    }

    fn varies(&self, expr: Expr, of: Loop) -> bool {
        self.scev.has_part(expr, &|kind| match kind {
            Kind::Recurrence(own, _) => self.loops.encloses(of, own),
            Kind::Unknown(value) => self.loops.defines(self.f, of, value),
            _ => false,
        })
    }

    fn disposition(&self, expr: Expr, of: Loop) -> &'static str {
        let is_opaque = self.scev.has_part(expr, &|kind| match kind {
            Kind::Recurrence(own, _) => own != of && self.loops.encloses(of, own),
            Kind::Unknown(value) => self.loops.defines(self.f, of, value),
            _ => false,
        });
        if is_opaque {
            "Variant"
        } else if self.varies(expr, of) {
            "Computable"
        } else {
            "Invariant"
        }
    }

    fn classify(&mut self, inst: Inst) {
        self.operands = self.body.operands(inst);
        let Some(expr) = self.scev.of(inst.into()) else { return };
        let loops = self.loops;
        let scope = self.loops.of(self.f.block_of(inst));
        let mut line = format!("  {}\n{}", self.printer.instruction(inst), self.with_ranges(expr));
        let here = self.scev.seen_from(expr, scope);
        if here != expr {
            line += &self.with_ranges(here);
        }
        if let Some(of) = scope {
            let last = self.scev.seen_from(expr, loops.parent(of));
            let last = if self.varies(last, of) { "<<Unknown>>".into() } else { self.expr(last) };
            let related = std::iter::successors(scope, |&inner| loops.parent(inner)).chain(loops.nest(of).skip(1));
            let related: Vec<_> =
                related.map(|other| format!("{}: {}", self.name(other), self.disposition(expr, other))).collect();
            line += &format!("\t\tExits: {last}\t\tLoopDispositions: {{ {} }}", related.join(", "));
        }
        self.text += &(line + "\n");
    }

    /// A constant count is shown with its type.
    fn count(&mut self, count: Option<Expr>) -> String {
        match count {
            Some(count) if self.scev.as_constant(count).is_some() => {
                format!("i{} {}", self.scev.width(count), self.expr(count))
            }
            Some(count) => self.expr(count),
            None => "***COULDNOTCOMPUTE***".into(),
        }
    }

    fn count_lines(
        &mut self,
        of: Loop,
        what: &str,
        count: Option<Expr>,
        exits: &[ExitCount],
        pick: fn(&ExitCount) -> Option<Expr>,
    ) {
        let name = self.name(of);
        let several = if what.is_empty() && exits.len() != 1 { "<multiple exits> " } else { "" };
        let line = match count {
            Some(_) => format!("{what}backedge-taken count is {}", self.count(count)),
            None => format!("Unpredictable {what}backedge-taken count.{}", if what.is_empty() { "" } else { " " }),
        };
        self.text += &format!("Loop {name}: {several}{line}\n");
        if exits.len() < 2 {
            return;
        }
        for exit in exits {
            let block = String::from_utf8_lossy(self.f.name(exit.exiting.into()));
            let count = self.count(pick(exit));
            self.text += &format!("  {what}exit count for {block}: {count}\n");
        }
    }

    fn counts(&mut self, of: Loop) {
        let counts = self.scev.counts(of).unwrap_or_default();
        let width = counts.exits.iter().filter_map(|exit| exit.symbolic_max).map(|max| self.scev.width(max)).max();
        let constant_max = counts.constant_max.zip(width).map(|(most, width)| self.scev.constant(most, width));
        self.count_lines(of, "", counts.exact, &counts.exits, |exit| exit.exact);
        self.count_lines(of, "constant max ", constant_max, &[], |_| None);
        self.count_lines(of, "symbolic max ", counts.symbolic_max, &counts.exits, |exit| exit.symbolic_max);
        if counts.exact.is_some() {
            let name = self.name(of);
            let multiple = self.scev.trip_multiple(of);
            self.text += &format!("Loop {name}: Trip multiple is {multiple}\n");
        }
    }
}
