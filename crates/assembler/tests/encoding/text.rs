//! Branches, the shorthands of both syntaxes, directives, and bad input.

use std::fmt::Write;

use fastrand::Rng;
use iced_x86::Mnemonic;

use crate::{assembled, code_of, decode, section};

#[test]
fn branches_reach_their_labels() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..50 {
        let count = rng.u32(2..120);
        let mut text = String::new();
        let mut targets = Vec::new();
        for label in 0..count {
            targets.push((label + rng.u32(..24)).saturating_sub(12).min(count - 1));
            let branch = ["jmp", "jne", "jl"][rng.usize(..3)];
            let align = if rng.u8(..5) == 0 { 4 } else { 0 };
            writeln!(
                text,
                ".p2align {align}\nl{label}: movl ${label}, %eax; .nops {}; {branch} l{}",
                rng.u8(..12),
                targets[label as usize]
            )
            .unwrap();
        }
        let code = decode(&code_of(&text));
        let labels: Vec<_> =
            code.iter().filter(|inst| inst.mnemonic() == Mnemonic::Mov).map(|inst| inst.ip()).collect();
        let branches = code.iter().filter(|inst| !matches!(inst.mnemonic(), Mnemonic::Mov | Mnemonic::Nop));
        let reached: Vec<_> = branches.map(|branch| branch.near_branch_target()).collect();
        assert_eq!(reached, targets.iter().map(|&target| labels[target as usize]).collect::<Vec<_>>());
    }
}

#[test]
fn a_chain_in_which_each_long_branch_lengthens_the_one_before() {
    let mut text: String = (0..300).map(|index| format!("jmp l{}\nl{index}: .nops 125\n", index + 1)).collect();
    text += ".nops 10\nl300: ret";
    let code = decode(&code_of(&text));
    let branches: Vec<_> = code.iter().filter(|inst| inst.mnemonic() == Mnemonic::Jmp).collect();
    assert!(branches.windows(2).all(|pair| pair[0].near_branch_target() == pair[1].next_ip()));
}

#[test]
fn the_shortest_encoding_is_chosen() {
    let cases: [(&str, &[u8]); 14] = [
        ("1: jmp 1b", &[0xeb, 0xfe]),
        ("jz 1f; 1:", &[0x74, 0]),
        ("1: loop 1b; jrcxz 1b", &[0xe2, 0xfe, 0xe3, 0xfc]),
        ("call 1f; 1:", &[0xe8, 0, 0, 0, 0]),
        ("xbegin 1f; 1:", &[0xc7, 0xf8, 0, 0, 0, 0]),
        ("addl $0xffffffff, %ecx", &[0x83, 0xc1, 0xff]),
        ("addl $200, %eax", &[0x05, 200, 0, 0, 0]),
        ("movq $1, %rax", &[0xb8, 1, 0, 0, 0]),
        ("movq $-1, %rax", &[0x48, 0xc7, 0xc0, 0xff, 0xff, 0xff, 0xff]),
        ("shll $1, %eax", &[0xd1, 0xe0]),
        ("movb %ah, %bh", &[0x88, 0xe7]),
        ("movl (%eax), %eax", &[0x67, 0x8b, 0]),
        ("vaddps %xmm1, %xmm2, %xmm8", &[0xc5, 0x68, 0x58, 0xc1]),
        ("movl $2f-1f, %eax; 1: jmp 2f; 2:", &[0xb8, 2, 0, 0, 0, 0xeb, 0]),
    ];
    for (text, bytes) in cases {
        assert_eq!(code_of(text), bytes, "{text}");
    }
}

#[test]
fn spellings_agree() {
    let cases = [
        ("movzbl 4(%rax,%rcx,2), %edx", "movzx edx, BYTE PTR [rcx*2 + rax + 4]"),
        ("movslq %eax, %rax", "movsxd rax, eax"),
        ("movq %fs:0x28, %rax", "mov rax, qword ptr fs:[28h]"),
        ("leaq -8(%rsp,%rax), %rax", "lea rax, -8[rax + rsp]"),
        ("lock; cmpxchgl %ecx, (%rdi)", "lock cmpxchg [rdi], ecx"),
        ("rep movsq (%rsi), (%rdi)", "rep movsq"),
        ("rep; nop", "pause"),
        ("sall %eax; shldq %rax, %rdx", "shl eax, 1; shld rdx, rax, cl"),
        ("imull $5, %eax", "imul eax, eax, 5"),
        ("cmpltsd %xmm1, %xmm0; vcmpgt_oqps %ymm2, %ymm1, %ymm0", "cmpsd xmm0, xmm1, 1; vcmpps ymm0, ymm1, ymm2, 30"),
        ("pclmulhqlqdq %xmm1, %xmm0", "pclmulqdq xmm0, xmm1, 1"),
        ("pblendvb %xmm0, %xmm1, %xmm2", "pblendvb xmm2, xmm1"),
        ("fsubp; fdivr %st, %st(2); fstcw (%rax)", "fsubrp; fdiv st(2), st; wait; fnstcw [rax]"),
        ("cvttsd2sil (%rax), %eax; movd %rax, %xmm0", "cvttsd2si eax, qword ptr [rax]; movq xmm0, rax"),
        ("callq *8(%rax); jmp *%rax; retq", "call [rax + 8]; jmp rax; ret"),
        ("setnae %al; cmovngl %eax, %ecx; cltq", "setb al; cmovle ecx, eax; cdqe"),
        ("movl $1 + 1 << 2, %eax # comment; ud2", "mov eax, 5 /* ; */"),
        ("movl $8, %eax", "mov eax, 1 + 1 << 2"),
    ];
    for (att, intel) in cases {
        assert_eq!(code_of(att), code_of(&format!(".intel_syntax noprefix\n{intel}")), "{att}");
    }
}

#[test]
fn directives_make_data() {
    let cases: [(&str, &[u8]); 9] = [
        (r#".byte 1, -1, 'a', ';'; .asciz "\n\x41\101;""#, b"\x01\xffa;\nAA;\0"),
        (".short 0x102; .balign 4, 7; .long 0b11", &[2, 1, 7, 7, 3, 0, 0, 0]),
        (".fill 2, 2, 5; .zero 1; .skip 1, 9", &[5, 0, 5, 0, 0, 9]),
        (".uleb128 300; .sleb128 -2; .float 1", &[0xac, 2, 0x7e, 0, 0, 0x80, 0x3f]),
        ("n = 2; .rept n; .byte n; n = n + 1; .endr", &[2, 3]),
        (
            ".macro m a, b=4; .if \\a > 1; .byte \\b; .else; .byte 0; .endif; .endm; m 1; m 2; m 2 3; m b=5, a=9",
            &[0, 4, 3, 5],
        ),
        (".irp x, 1, 2; .byte \\x\\()0; .endr", &[10, 20]),
        (".byte end - .; .pushsection .other; .long 0; .popsection; .byte 0; end:", &[2, 0]),
        (".byte 1; .text; nop; .previous; .byte 2", &[1, 2]),
    ];
    for (text, bytes) in cases {
        assert_eq!(section(&assembled(&format!(".data\n{text}")).unwrap(), ".data"), bytes, "{text}");
    }
}

#[test]
fn bad_text_is_refused_by_name() {
    let deep = format!(".byte {}1", "(".repeat(100_000));
    let cases = [
        ("frob %eax", "the instruction frob"),
        ("vaddps %zmm0, %zmm1, %zmm2", "the register zmm0"),
        (".intel_syntax; vmovaps ymm0, ymm16", "the register ymm16"),
        ("inc (%rax)", "unstated size"),
        ("addl %rax, %rbx", "these operands of addl"),
        ("movb %ah, %sil", "a high byte"),
        ("movl (%rax,%rsp), %eax", "this address"),
        ("addb $256, %al", "an immediate this large"),
        ("jmp 1f", "the undefined label '1f'"),
        ("jmp .Lnowhere", "the undefined label '.Lnowhere'"),
        ("loop 1f; .nops 200; 1:", "a field of 8 bits"),
        ("a: a:", "a second definition of 'a'"),
        (".set a, b; .set b, a", "circular"),
        (".incbin \"file\"", "the directive .incbin"),
        (".ascii \"open", "not closed"),
        (".byte 1 / 0", "division by zero"),
        (".macro m; m; .endm; m", "nested more than"),
        (".rept 1 << 40; nop; .endr", "more than 256 MiB"),
        (".bss; .byte 1", "has none in the file"),
        (&deep, "nesting more than"),
    ];
    for (text, cause) in cases {
        let message = assembled(text).expect_err(text).to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn jumbled_text_never_panics() {
    let words: Vec<&str> = "mov movl jmp call lock .byte .quad .set .macro .endm .rept .endr .if .else .endif .irp .section .pushsection \
        .popsection .p2align .comm .size .cfi_startproc .cfi_endproc .cfi_offset .intel_syntax .fill .symver a a: 1: 1b 1f . %rax rax %st \
        $ , , ( ) [ ] + - * @ @plt \" ' \\ : = ; ; ; 0 3 -1 0x7fffffffffffffff é"
        .split(' ')
        .collect();
    let mut rng = Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..5000 {
        let text: Vec<&str> = (0..rng.usize(1..9)).map(|_| words[rng.usize(..words.len())]).collect();
        refused += usize::from(assembled(&text.join(" ")).is_err());
    }
    assert!((2500..5000).contains(&refused));
}
