//! A part of the benchmark as a picture: one pair of bars for each program.

use std::fmt::Write;

/// A program, how many times faster it is compiled than by LLVM, and its run time over that of LLVM's build.
pub struct Row {
    pub name: String,
    pub speed_up: f64,
    pub run_time: f64,
}

/// The left edge, the title, the figure that is shown, and its number of decimals.
type Panel<'a> = (f64, &'a str, fn(&Row) -> f64, usize);

const ROW_HEIGHT: usize = 26;
const TOP: usize = 34;
const BAR_WIDTH: f64 = 250.0;

/// `title` stands over the speed-ups.
pub fn svg(title: &str, rows: &[Row]) -> String {
    let height = TOP + ROW_HEIGHT * rows.len() + 24;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='{height}' font-family='sans-serif' font-size='13' \
         fill='#222'>\n<rect width='780' height='{height}' fill='#fff'/>\n"
    );
    let panels: [Panel; 2] = [
        (120.0, title, |row| row.speed_up, 1),
        (470.0, "Run time of the program (less is better)", |row| row.run_time, 2),
    ];
    for (left, title, value, digits) in panels {
        let scale = BAR_WIDTH / rows.iter().map(value).fold(1.0, f64::max);
        let _ = writeln!(svg, "<text x='{left}' y='20' font-weight='bold'>{title}</text>");
        for (row, top) in rows.iter().zip((TOP..).step_by(ROW_HEIGHT)) {
            let (value, baseline) = (value(row), top + 14);
            let width = value * scale;
            let _ = writeln!(svg, "<rect x='{left}' y='{top}' width='{width:.1}' height='18' fill='#3b78b8'/>");
            let _ =
                writeln!(svg, "<text x='{:.1}' y='{baseline}'>{value:.digits$}×</text>", left + width.max(scale) + 6.0);
        }
        let (x, bottom) = (left + scale, height - 22);
        let _ = writeln!(svg, "<path d='M{x:.1} {}V{bottom}' stroke='#222' stroke-dasharray='3 2'/>", TOP - 5);
        let _ = writeln!(svg, "<text x='{x:.1}' y='{}' text-anchor='middle'>LLVM</text>", bottom + 14);
    }
    for (row, top) in rows.iter().zip((TOP..).step_by(ROW_HEIGHT)) {
        let _ = writeln!(svg, "<text x='112' y='{}' text-anchor='end'>{}</text>", top + 14, row.name);
    }
    svg + "</svg>\n"
}
