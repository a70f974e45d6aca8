//! The table of types.

use inbounds_dialect::reading::{
    MAX_NESTING, can_be_member, can_be_passed, can_be_returned, share_structs, type_depth,
};
use inbounds_ir::{Module, TargetType, Type};

use super::outline::Outline;
use super::stream::{Ops, Record, Stream, unknown};
use crate::Map;
use crate::codes::{FLOAT_TYPES, PLAIN_TYPES, block, types::*};
use crate::error::{Error, Result, require};

/// How many types the spelling of one may have. Each entry of the table could double the one before.
const MAX_SPELT_SIZE: u32 = 1 << 20;

pub fn records(stream: &Stream, outline: &Outline) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for span in outline.blocks(block::TYPES) {
        stream.each_record(span, |code, ops, reader| {
            records.extend((code != COUNT).then(|| Record { code, ops: ops.0.into(), start: reader.start }));
            Ok(())
        })?;
    }
    Ok(records)
}

pub fn address_space(number: u64) -> Result<u32> {
    require!(number <= Type::MAX_ADDRESS_SPACE.into(), "the address space {number} is too large");
    Ok(number as u32)
}

/// A type, with the depth and the size of its spelling.
#[derive(Clone, Copy)]
struct Entry {
    ty: Type,
    depth: u32,
    size: u32,
}

pub fn define(m: &Module, records: &[Record]) -> Result<Vec<Type>> {
    // Identified structs come first, since only they may be used before their record.
    let (mut named, mut entries, mut name) = (Vec::new(), Vec::new(), Vec::new());
    let mut taken = Map::default();
    for record in records {
        match record.code {
            NAME => name = Ops(&record.ops).bytes(),
            OPAQUE | NAMED_STRUCT => {
                let sym = m.sym(&name);
                if name.contains(&0) || (!name.is_empty() && taken.insert(sym, ()).is_some()) {
                    return Err(Error::from("the name of a struct is taken or has a zero byte").at(record.start));
                }
                entries.push(Some(Entry { ty: m.named_struct_type(sym), depth: 0, size: 1 }));
            }
            _ => entries.push(None),
        }
        if record.code != NAME {
            named.push((record, std::mem::take(&mut name)));
        }
    }
    let mut types = Vec::with_capacity(entries.len());
    for (index, (record, name)) in named.iter().enumerate() {
        let entry = read_type(m, record, name, &entries, entries[index]).map_err(|error| error.at(record.start))?;
        entries[index].get_or_insert(entry);
        types.push(entry.ty);
    }
    let mut depths = Map::default();
    for (&ty, (record, _)) in types.iter().zip(named) {
        type_depth(m, ty, MAX_NESTING, &mut depths).map_err(|cause| Error::from(cause).at(record.start))?;
    }
    share_structs(m, &mut types);
    Ok(types)
}

fn read_type(m: &Module, record: &Record, name: &[u8], entries: &[Option<Entry>], own: Option<Entry>) -> Result<Entry> {
    let (mut ops, mut depth, mut size) = (Ops(&record.ops), 0, 1u32);
    let mut part = |id: u64, fits: fn(Type) -> bool| -> Result<Type> {
        let entry = entries.get(id as usize).copied().flatten().ok_or_else(|| unknown("earlier type", id))?;
        require!(fits(entry.ty), "type {id} cannot be a part of this type");
        (depth, size) = (depth.max(entry.depth + 1), size.saturating_add(entry.size));
        Ok(entry.ty)
    };
    let mut parts = |ops: Ops, fits| ops.0.iter().map(|&id| part(id, fits)).collect::<Result<Vec<Type>>>();
    let ty = match (record.code, own) {
        (OPAQUE, Some(own)) => own.ty,
        (LITERAL_STRUCT | NAMED_STRUCT, _) => {
            let (packed, fields) = (ops.next()? != 0, parts(ops, can_be_member)?);
            let identified = own.map(|own| own.ty).inspect(|&ty| _ = m.set_struct_body(ty, &fields, packed));
            identified.unwrap_or_else(|| m.struct_type(&fields, packed))
        }
        (INT, _) => {
            let width = ops.next()?;
            require!((1..=Type::MAX_INT_WIDTH.into()).contains(&width), "an integer cannot have {width} bits");
            Type::int(width as u32)
        }
        (POINTER, _) => {
            require!(!m.form.typed_pointers, "there are both typed and opaque pointers");
            Type::ptr(address_space(ops.next()?)?)
        }
        (TYPED_POINTER, _) => {
            let pointee = part(ops.next()?, |ty| can_be_member(ty) || ty.is_function())?;
            m.typed_pointer(pointee, address_space(ops.or_zero())?)
        }
        (FUNCTION | OLD_FUNCTION, _) => {
            let variadic = ops.next()? != 0;
            ops.take((record.code == OLD_FUNCTION).into())?;
            let result = parts(ops.take(1)?, can_be_returned)?[0];
            m.function_type(result, &parts(ops, can_be_passed)?, variadic)
        }
        (ARRAY, _) => {
            let len = ops.next()?;
            m.array_type(part(ops.next()?, |ty| can_be_member(ty) && ty != Type::X86_AMX)?, len)
        }
        (VECTOR, _) => {
            let len = u32::try_from(ops.next()?).ok().filter(|&len| len > 0).ok_or("a vector has an invalid length")?;
            let element = part(ops.next()?, |ty| ty.is_int() || ty.is_float() || ty.is_ptr())?;
            m.vector_type(element, len, ops.or_zero() != 0)
        }
        (MMX, _) => m.vector_type(Type::I64, 1, false),
        (TARGET, _) => {
            let types = parts(ops.counted()?, |_| true)?.into();
            let target = TargetType { name: m.sym(name), types, ints: ops.0.iter().map(|&int| int as u32).collect() };
            inbounds_dialect::reading::check_target_type(m, &target)?;
            m.target_type(target)
        }
        (code, _) => {
            let plain = PLAIN_TYPES.iter().find(|entry| entry.0 == code).map(|entry| entry.1);
            let float = || FLOAT_TYPES.iter().find(|entry| entry.0 == code).map(|entry| Type::float(entry.1));
            plain.or_else(float).ok_or_else(|| unknown("kind of type", code.into()))?
        }
    };
    require!(depth <= MAX_NESTING, "a type nests deeper than the limit of {MAX_NESTING}");
    require!(size <= MAX_SPELT_SIZE, "a type is made of more than {MAX_SPELT_SIZE} types");
    Ok(Entry { ty, depth, size })
}
