//! Inputs of awkward shape: what ten times the size costs the optimizer and the code generator.

use std::fs;

use anyhow::Result;

use super::Bench;
use super::process::measure;

const SIZES: [usize; 2] = [10_000, 100_000];
const TOOLS: [&[&str]; 3] = [&["opt", "-O2"], &["llc", "-O2", "-filetype=obj"], &["llc", "-O0", "-filetype=obj"]];

struct Shape {
    name: &'static str,
    parts: &'static [Part],
}

enum Part {
    /// `$` stands for the size.
    Once(&'static str),
    /// `#` stands for the number of earlier repetitions, and `^` for one more.
    Repeated(&'static str),
}

use Part::{Once, Repeated};

const START: Part = Once("define i64 @f(i64 %x0, ptr %p) personality ptr @sink {\nb0:");
const END: Part = Once("ret i64 %x$\n}");

#[rustfmt::skip]
const SHAPES: [Shape; 7] = [
    Shape { name: "One long block", parts: &[START, Repeated(
        "%at# = getelementptr i64, ptr %p, i64 %x#\n%old# = load i64, ptr %at#\n%x^ = mul i64 %old#, %x#\nstore i64 %x^, ptr %at#"), END] },
    Shape { name: "Values that all live at once", parts: &[
        START, Repeated("%x^ = load volatile i64, ptr %p"), Repeated("call void @sink(i64 %x#)"), END] },
    Shape { name: "Diamonds", parts: &[START, Repeated(
        "%odd# = trunc i64 %x# to i1\nbr i1 %odd#, label %arm#, label %b^\narm#:\n%new# = load volatile i64, ptr %p\nbr label %b^\n\
         b^:\n%x^ = phi i64 [%x#, %b#], [%new#, %arm#]"), END] },
    Shape { name: "Loops in a row", parts: &[START, Repeated(
        "br label %b^\nb^:\n%x^ = load volatile i64, ptr %p\n%more# = icmp ne i64 %x^, %x#\nbr i1 %more#, label %b^, label %done#\ndone#:"), END] },
    Shape { name: "One switch", parts: &[
        START, Once("switch i64 %x0, label %other ["), Repeated("i64 #7, label %case#"), Once("]"),
        Repeated("case#:\ncall void @sink(i64 #)\nret i64 #"), Once("other:\nret i64 0\n}")] },
    Shape { name: "Landing pads", parts: &[START, Repeated(
        "invoke void @sink(i64 #) to label %b^ unwind label %pad#\npad#:\n%e# = landingpad {ptr, i32} cleanup\n\
         call void @sink(i64 ^)\nresume {ptr, i32} %e#\nb^:"), Once("ret i64 0\n}")] },
    Shape { name: "Many functions", parts: &[Repeated(
        "define i64 @f#(i64 %x) noinline {\n%y = call i64 @f^(i64 %x)\n%z = xor i64 %y, #\nret i64 %z\n}"), Once("declare i64 @f$(i64)")] },
];

impl Shape {
    fn module(&self, size: usize) -> String {
        let mut lines = vec!["declare void @sink(i64)".to_owned()];
        for part in self.parts {
            match part {
                Once(text) => lines.push(text.replace('$', &size.to_string())),
                Repeated(text) => lines.extend(
                    (0..size).map(|index| text.replace('#', &index.to_string()).replace('^', &(index + 1).to_string())),
                ),
            }
        }
        lines.join("\n")
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    println!("| Shape | opt -O2 | llc -O2 | llc -O0 |\n|---|---|---|---|");
    fs::create_dir_all(&bench.scratch)?;
    let paths = SIZES.map(|size| bench.scratch.join(format!("shape-{size}.ll")));
    for shape in &SHAPES {
        paths.iter().zip(SIZES).try_for_each(|(path, size)| fs::write(path, shape.module(size)))?;
        print!("| {} |", shape.name);
        for tool in TOOLS {
            let [small, large] = paths.each_ref().map(|path| {
                measure(bench.inbounds(tool[0]).args(&tool[1..]).args(["--threads=1", "-o", "-"]).arg(path))
            });
            print!(" {:.1} |", large?.cpu / small?.cpu);
        }
        println!();
    }
    Ok(())
}
