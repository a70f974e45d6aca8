//! The names of library functions whose calls an optimizer may rewrite.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Functions of numbers alone, without the `f` or `l` of their other precisions.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh cospi erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmaximum_num fmin fminimum_num fmod hypot ilogb ldexp lgamma llrint llround log \
    log10 log1p log2 logb lrint lround nearbyint nextafter nexttoward pow remainder rint round roundeven scalbln \
    scalbn sin sinh sinpi sqrt tan tanh tgamma trunc";

const OTHERS: &str = "abort abs aligned_alloc atoi atol atoll bcmp bcopy bzero calloc exit _Exit ffs ffsl ffsll fiprintf \
    fls flsl flsll fprintf fputc fputs free frexp frexpf frexpl fwrite iprintf isascii isdigit labs llabs malloc \
    memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern16 modf modff modfl nan nanf nanl \
    posix_memalign printf putc putchar puts realloc reallocf remquo remquof remquol sincos sincosf sincosl siprintf \
    snprintf sprintf stpcpy stpncpy strcat strchr strcmp strcpy strcspn strdup strlcat strlcpy strlen strncat strncmp \
    strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof strtol strtold strtoll strtoul strtoull \
    toascii valloc vec_calloc vec_free vec_malloc vec_realloc vfprintf vprintf vsnprintf vsprintf wcslen wcsnlen \
    __strdup __strndup";

/// Functions of C and POSIX that are not executed, but of which an optimizer may know that they write through no argument.
const READERS: &str = "access atof chmod chown fdopen fopen getenv getpwnam lchown mkdir open opendir perror popen pwrite \
    remove rename rmdir strcasecmp strcoll strncasecmp system unlink unsetenv utime utimes write";

pub fn only_reads_arguments(name: &[u8]) -> bool {
    READERS.split_ascii_whitespace().any(|reader| reader.as_bytes() == name)
}

static MATH_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| MATH.split_ascii_whitespace().collect());
static OTHER_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| OTHERS.split_ascii_whitespace().collect());

/// The name of the `double` form of a mathematical function.
pub fn math_stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("__").map_or(name, |name| name.strip_suffix("_finite").unwrap_or(name));
    [Some(name), name.strip_suffix(['f', 'l'])].into_iter().flatten().find(|stem| MATH_NAMES.contains(stem))
}

pub fn is_library_name(name: &[u8]) -> bool {
    let Ok(name) = std::str::from_utf8(name) else { return false };
    // Darwin's names of some functions carry a version.
    let name = name.split('$').next().unwrap_or(name);
    let prefixes = ["_Znw", "_Zna", "_Zdl", "_Zda", "??2@", "??3@", "??_U@", "??_V@", "__small_", "__sincospi"];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with("__") && name.ends_with("_chk")
        || math_stem(name).is_some()
        || OTHER_NAMES.contains(name.strip_suffix("_unlocked").unwrap_or(name))
}
