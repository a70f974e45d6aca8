//! Functions: their headers, blocks and debug records.

use inbounds_ir::{
    Block, DebugRecord, Function, GlobalId, Intrinsic, IntrinsicSpec, RecordKind, Release, UnnamedAddr, Value,
    is_target_intrinsic,
};

use super::writer::Writer;

/// The column of the comment that lists a block's predecessors.
const COMMENT_COLUMN: usize = 50;

impl Writer<'_> {
    pub fn function(&mut self, id: GlobalId, body: Option<&Function>) {
        let module = self.module;
        let (global, info) = (module.global(id), module.function_info(id));
        let (signature, attrs) = (module.signature(global.value_type), module.attr_sets(info.attrs));
        let function_attrs = module.attrs(attrs.function).all();
        let keywords = &function_attrs[..function_attrs.partition_point(|attr| attr.kind().is_some())];
        if !keywords.is_empty() && !self.before_3(3) {
            self.out.text("; Function Attrs: ");
            self.attr_run(keywords, false);
            self.out.byte(b'\n');
        }
        let name = module.name(id);
        if info.intrinsic == Some(Intrinsic::Other)
            && IntrinsicSpec::find(name).is_none()
            && !is_target_intrinsic(name)
            && !self.before(22)
        {
            self.out.text("; Unknown intrinsic\n");
        }
        if let Some(body) = body {
            self.locals.assign(body);
            self.out.text("define ");
        } else {
            self.out.text("declare");
            self.attachments(&global.metadata, " ");
            self.out.byte(b' ');
        }
        self.linkage(global);
        self.convention(info.convention);
        self.result_attrs(attrs.result);
        self.ty(signature.result);
        self.out.byte(b' ');
        self.global_name(id);
        self.out.byte(b'(');
        self.list(signature.params.iter().enumerate(), |writer, (index, &ty)| {
            writer.ty(ty);
            writer.param_attrs(attrs.param(index));
            if body.is_some_and(|body| !writer.before(10) || !body.name(Value::arg(index)).is_empty()) {
                writer.out.byte(b' ');
                writer.value(Value::arg(index));
            }
        });
        self.close_params(signature.params.len(), signature.variadic);
        self.out.text_if(global.unnamed_addr != UnnamedAddr::No, " ");
        self.out.text(global.unnamed_addr.name());
        if global.address_space != 0 || module.layout.program_address_space != 0 {
            self.enclosed(" addrspace(", global.address_space, ")");
        }
        self.group_reference(attrs.function);
        self.string_property(" section ", global.section);
        self.string_property(" partition ", global.partition);
        self.comdat_and_alignment(global, " ");
        self.string_property(" gc ", info.gc);
        for (key, value) in
            [(" prefix ", info.prefix), (" prologue ", info.prologue), (" personality ", info.personality)]
        {
            if let Some(value) = value.filter(|_| key != " personality " || !self.before_3(7)) {
                self.out.text(key);
                self.typed_constant(value);
            }
        }
        if let Some(body) = body {
            self.attachments(&global.metadata, " ");
            self.out.text(" {");
            body.blocks().for_each(|block| self.block(body, block));
            self.out.byte(b'}');
        }
        self.out.byte(b'\n');
    }

    fn block(&mut self, body: &Function, block: Block) {
        let is_entry = block == body.entry();
        let label = &self.locals.get(block.into())[1..];
        if !is_entry || !body.name(block.into()).is_empty() {
            self.out.byte(b'\n');
            self.out.text_if(self.release < Release::v(9) && body.name(block.into()).is_empty(), "; <label>:");
            self.out.bytes(label);
            self.out.byte(b':');
        }
        if !is_entry {
            self.out.bytes(&[b' '; COMMENT_COLUMN][..COMMENT_COLUMN.saturating_sub(label.len() + 1).max(1)]);
            self.out.text(if body.is_used(block) { "; preds = " } else { "; No predecessors!" });
            self.list(body.predecessors(block), |writer, predecessor| writer.value(predecessor.into()));
        }
        self.out.byte(b'\n');
        for inst in body.insts(block) {
            if body.has_debug_records() {
                body.records(inst).for_each(|(_, record)| self.record(body, record));
            }
            self.out.text("  ");
            self.instruction(body, inst);
            self.out.byte(b'\n');
        }
    }

    fn record(&mut self, body: &Function, record: &DebugRecord) {
        if self.before(19) {
            return self.record_as_call(body, record);
        }
        self.out.text(match record.kind {
            RecordKind::Value => "    #dbg_value(",
            RecordKind::Declare => "    #dbg_declare(",
            RecordKind::DeclareValue => "    #dbg_declare_value(",
            RecordKind::Assign(_) => "    #dbg_assign(",
            RecordKind::Label => "    #dbg_label(",
        });
        self.record_values(body, record);
        self.out.text_if(record.kind != RecordKind::Label, ", ");
        self.list(std::iter::once(record.variable).chain(record.expression), Self::node);
        if let RecordKind::Assign(assignment) = record.kind {
            for operand in [assignment.id.into(), assignment.address, assignment.address_expression.into()] {
                self.out.text(", ");
                self.record_operand(body, operand);
            }
        }
        self.out.text(", ");
        self.node(record.location);
        self.out.text(")\n");
    }

    pub fn record_values(&mut self, body: &Function, record: &DebugRecord) {
        self.out.text_if(record.is_list, "!DIArgList(");
        self.list(&record.values, |writer, &value| writer.record_operand(body, value));
        self.out.text_if(record.is_list, ")");
    }

    /// A record may still name a value that a pass has replaced or erased.
    pub fn record_operand(&mut self, body: &Function, value: Value) {
        let value = body.debug_stand_in(value);
        let is_gone = value.as_inst().is_some_and(|inst| !body.is_live(inst))
            || value.as_global().is_some_and(|id| self.module.global(id).is_erased());
        self.wrapped_in_metadata(
            body,
            if is_gone { self.module.poison(body.type_of(self.module, value)) } else { value },
        );
    }

    /// A node or a string as it is, and any other value with its type.
    pub fn wrapped_in_metadata(&mut self, body: &Function, value: Value) {
        if value.as_node().is_some() || value.as_metadata_string().is_some() {
            self.metadata_operand(value);
        } else if self.before_3(6) {
            self.out.text("!{");
            self.typed(body, value);
            self.out.byte(b'}');
        } else {
            self.typed(body, value);
        }
    }
}
