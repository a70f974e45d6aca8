//! `Int` and `Float` against the host's arithmetic, on seeded random values.

use inbounds_ir::num::{Float, FloatKind, Int, Rounding};

/// Random bits, shifted and inverted so that small and boundary values are common.
fn interesting(rng: &mut fastrand::Rng) -> u128 {
    let bits = match rng.u8(..3) {
        0 => 1 << rng.u32(..128),
        _ => rng.u128(..) >> rng.u32(..128),
    };
    if rng.bool() { bits } else { !bits }
}

#[test]
fn integers_agree_with_the_host_at_every_width() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let width = rng.u32(1..=127);
        let unused = 128 - width;
        let [a, b] = [(); 2].map(|()| interesting(&mut rng) << unused >> unused);
        let signed = |value: u128| (value << unused) as i128 >> unused;
        let sa = signed(a);
        let sb = signed(b);
        let int = |value: u128| Int::from_u128(width, value);
        let x = int(a);
        let y = int(b);
        let fits = |value: Option<i128>| value.filter(|&value| signed(value as u128) == value);
        let amount = rng.u32(..width);

        assert_eq!((x.to_u128(), x.to_i128()), (Some(a), Some(sa)));
        assert_eq!((x.to_u64(), x.to_i64()), (a.try_into().ok(), sa.try_into().ok()));
        assert_eq!([x.add(&y), x.sub(&y), x.mul(&y)], [a + b, a.wrapping_sub(b), a.wrapping_mul(b)].map(int));
        assert_eq!([x.and(&y), x.or(&y), x.xor(&y), x.not()], [a & b, a | b, a ^ b, !a].map(int));
        assert_eq!((x.udiv(&y), x.urem(&y)), (a.checked_div(b).map(int), a.checked_rem(b).map(int)));
        let quotient = fits(sa.checked_div(sb));
        assert_eq!(x.sdiv(&y), quotient.map(|quotient| int(quotient as u128)));
        assert_eq!(x.srem(&y), quotient.map(|_| int((sa % sb) as u128)));
        assert_eq!(
            [x.shl(amount), x.lshr(amount), x.ashr(amount), x.rotl(amount)],
            [a << amount, a >> amount, (sa >> amount) as u128, a << amount | a >> (width - amount)].map(int)
        );
        assert_eq!((x.ucmp(&y), x.scmp(&y)), (a.cmp(&b), sa.cmp(&sb)));
        assert_eq!(x.uadd_overflows(&y), (a + b) >> width != 0);
        assert_eq!(x.umul_overflows(&y), a.checked_mul(b).is_none_or(|product| product >> width != 0));
        assert_eq!(x.sadd_overflows(&y), fits(sa.checked_add(sb)).is_none());
        assert_eq!(x.ssub_overflows(&y), fits(sa.checked_sub(sb)).is_none());
        assert_eq!(x.smul_overflows(&y), fits(sa.checked_mul(sb)).is_none());
        assert_eq!((x.leading_zeros(), x.count_ones()), (a.leading_zeros() - unused, a.count_ones()));
        assert_eq!((x.trailing_zeros(), x.trailing_ones()), (a.trailing_zeros().min(width), a.trailing_ones()));
        assert_eq!((x.is_signed_min(), x.is_signed_max()), (x == Int::signed_min(width), x == Int::signed_max(width)));
        assert_eq!(x.reverse_bits(), int(a.reverse_bits() >> unused));
        assert_eq!(x.sext(200).trunc(128).to_i128(), Some(sa));
        assert_eq!(Int::from_le_bytes(width, &x.to_le_bytes()), x);
        assert_eq!(x.to_signed_string(), sa.to_string());
        assert_eq!(Int::parse_decimal(width, sa.to_string().as_bytes()), Some(x.clone()));
        if width.is_multiple_of(8) {
            assert_eq!(x.swap_bytes(), int(a.swap_bytes() >> unused));
        }
    }
}

#[test]
fn floats_agree_with_the_host() {
    let mut rng = fastrand::Rng::with_seed(2);
    let double = |value: f64| Float::from_f64(FloatKind::Double, value);
    let same = |ours: Float, host: f64| assert!(ours == double(host) || ours.is_nan() && host.is_nan(), "{host}");
    for _ in 0..5_000 {
        let [a, b, c] = [(); 3].map(|()| match rng.bool() {
            true => f64::from_bits(interesting(&mut rng) as u64),
            false => interesting(&mut rng) as i128 as f64 / 4.0,
        });
        let x = double(a);
        let y = double(b);
        same(x.add(y), a + b);
        same(x.sub(y), a - b);
        same(x.mul(y), a * b);
        same(x.div(y), a / b);
        same(x.rem(y), a % b);
        same(x.fma(y, double(c)), a.mul_add(b, c));
        same(x.copysign(y), a.copysign(b));
        same(x.round_to_integral(Rounding::NearestEven), a.round_ties_even());
        same(x.round_to_integral(Rounding::Down), a.floor());
        assert_eq!(x.compare(y), a.partial_cmp(&b));
        let (single, lossless) = x.convert(FloatKind::Single);
        same(single.convert(FloatKind::Double).0, (a as f32).into());
        assert!(a.is_nan() || lossless == (f64::from(a as f32) == a));
        for wider in [FloatKind::X87, FloatKind::Quad, FloatKind::PpcDoubleDouble] {
            same(x.convert(wider).0.convert(FloatKind::Double).0, a);
        }
        let whole = (!a.is_nan()).then_some(a as i128);
        assert_eq!(x.to_int(32, true), whole.and_then(|n| i32::try_from(n).ok()).map(|n| Int::from_i64(32, n.into())));
        assert_eq!(x.to_int(64, false), whole.and_then(|n| u64::try_from(n).ok()).map(|n| Int::new(64, n)));
        let bits = interesting(&mut rng);
        same(Float::from_int(FloatKind::Double, &Int::from_u128(128, bits), true), bits as i128 as f64);
        let shifted = Int::from_u128(400, bits).shl(200);
        same(Float::from_int(FloatKind::Double, &shifted, false), bits as f64 * 2f64.powi(200));
    }
}
