//! Choosing the processor for a module, whose functions then say so in their attributes.

use inbounds_ir::{Attr, Module, Sym};

/// The level of x86-64 that this machine has.
fn native_processor() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        let levels = [
            has!("sse4.2" "ssse3" "popcnt" "cmpxchg16b"),
            has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "xsave"),
            has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
        ];
        ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"][levels.iter().take_while(|&&has| has).count()]
    }
    #[cfg(not(target_arch = "x86_64"))]
    "generic"
}

/// The processor of code that runs here and names none. AVX-512 would only change how wide vectors are passed, in a way
/// that the code generator refuses.
pub fn default_for_host() -> &'static str {
    native_processor().min("x86-64-v3")
}

/// Names the processor, which may be `native`, in the functions that name none, and adds features such as `+avx2` to
/// those of all. Also gives the attribute "frame-pointer" to the functions that lack it.
pub fn choose(m: &mut Module, processor: Option<&str>, features: &[String], frame_pointer: Option<&str>) {
    if processor.is_none() && features.is_empty() && frame_pointer.is_none() {
        return;
    }
    let signed =
        |feature: &String| if feature.starts_with(['+', '-']) { feature.clone() } else { format!("+{feature}") };
    let features = features.iter().filter(|feature| !feature.is_empty()).map(signed).collect::<Vec<_>>().join(",");
    let processor = processor.map(|name| if name == "native" { native_processor() } else { name });
    let defaults = [(Sym::TARGET_CPU, processor), (m.sym("frame-pointer"), frame_pointer)];
    for id in m.globals().to_vec() {
        let Some(info) = m.global(id).as_function().filter(|info| info.intrinsic.is_none()) else { continue };
        let own = m.function_attrs(info.attrs);
        let missing = defaults.iter().filter(|(key, _)| own.string(*key).is_none());
        let mut added: Vec<Attr> = missing.filter_map(|&(key, value)| Some(Attr::String(key, m.sym(value?)))).collect();
        let old = m.text(own.string(Sym::TARGET_FEATURES).unwrap_or_default());
        if !old.ends_with(features.as_bytes()) {
            let separator = if old.is_empty() { "" } else { "," };
            added.push(Attr::String(
                Sym::TARGET_FEATURES,
                m.sym([old, separator.as_bytes(), features.as_bytes()].concat()),
            ));
        }
        m.function_info_mut(id).attrs =
            m.edit_attr_list(info.attrs, |sets| sets.function = m.with_attrs(sets.function, added));
    }
}
