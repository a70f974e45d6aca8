//! Results as JUnit XML, in the layout that lit gives them.

use crate::{Outcome, Test, Verdict};

pub fn junit_xml(results: &[(&Test, Outcome)]) -> String {
    let seconds = |results: &[(&Test, Outcome)]| results.iter().map(|(_, it)| it.duration.as_secs_f64()).sum::<f64>();
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites time=\"{:.3}\">\n", seconds(results));
    for results in results.chunk_by(|(first, _), (second, _)| first.suite.name == second.suite.name) {
        let suite = escape(&results[0].0.suite.name.replace('.', "-"));
        let failures = results.iter().filter(|(_, outcome)| outcome.verdict.is_failure()).count();
        let skipped = results.iter().filter(|(_, outcome)| outcome.verdict == Verdict::Unsupported).count();
        let counts = format!("tests=\"{}\" failures=\"{failures}\" skipped=\"{skipped}\"", results.len());
        xml += &format!("<testsuite name=\"{suite}\" {counts} time=\"{:.3}\">\n", seconds(results));
        for (test, outcome) in results {
            let (folder, name) = test.name.rsplit_once('/').unwrap_or((&test.suite.name, &test.name));
            let (folder, name, time) =
                (escape(&folder.replace('.', "_")), escape(name), outcome.duration.as_secs_f64());
            xml += &format!("<testcase classname=\"{suite}.{folder}\" name=\"{name}\" time=\"{time:.3}\"");
            let (verdict, log) = (outcome.verdict, escape(outcome.log.trim_end()));
            xml += &match verdict {
                Verdict::Unsupported => format!(">\n  <skipped message=\"{log}\"/>\n</testcase>\n"),
                _ if verdict.is_failure() => {
                    format!(">\n  <failure message=\"{}\">{log}</failure>\n</testcase>\n", verdict.code())
                }
                _ => "/>\n".to_owned(),
            };
        }
        xml += "</testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// XML cannot hold most control characters, even as references.
fn escape(text: &str) -> String {
    let is_forbidden = |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(is_forbidden, "\u{fffd}")
}
