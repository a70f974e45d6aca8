//! Inference of a rule's type variables.

use crate::vocabulary::{Signature, signature};
use crate::{BOOL, Kind, Literal, MAX_TYPES, Node, Test, TypeClass};

/// A union-find forest, whose smallest member stands for each set.
pub struct Types {
    parents: Vec<u8>,
    classes: Vec<TypeClass>,
}

impl Types {
    pub fn new() -> Types {
        Types { parents: vec![BOOL], classes: vec![TypeClass::Int] }
    }

    fn fresh(&mut self, class: TypeClass) -> u8 {
        self.parents.push(self.classes.len() as u8);
        self.classes.push(class);
        self.classes.len() as u8 - 1
    }

    pub fn find(&self, mut ty: u8) -> u8 {
        while self.parents[usize::from(ty)] != ty {
            ty = self.parents[usize::from(ty)];
        }
        ty
    }

    fn require(&mut self, ty: u8, class: TypeClass) -> Result<u8, String> {
        use TypeClass::*;
        let root = self.find(ty);
        let known = &mut self.classes[usize::from(root)];
        *known = match (*known, class) {
            (Any, other) | (other, Any) => other,
            (Int, Number) | (Number, Int) => Number,
            (a, b) if a == b => a,
            _ => return Err("an integer and a float have one type".into()),
        };
        Ok(ty)
    }

    pub fn unify(&mut self, a: u8, b: u8) -> Result<(), String> {
        let a = self.find(a);
        let b = self.find(b);
        self.parents[usize::from(a.max(b))] = a.min(b);
        self.require(a, self.classes[usize::from(a.max(b))]).map(|_| ())
    }

    fn same(&mut self, types: &[u8], class: TypeClass) -> Result<u8, String> {
        types.iter().try_for_each(|&ty| self.unify(types[0], ty))?;
        self.require(types[0], class)
    }

    /// The type of a new node, whose operands have these types.
    pub fn result(&mut self, kind: Kind, operands: &[u8]) -> Result<u8, String> {
        use TypeClass::*;
        let class = |is_float| if is_float { Float } else { Int };
        match kind {
            Kind::Variable => Ok(self.fresh(Any)),
            Kind::Literal(literal) => Ok(self.fresh(class(matches!(literal, Literal::Real(_))))),
            Kind::Test(Test::Narrower | Test::Prefers | Test::NotPoison | Test::NotUndef | Test::Varies) => Ok(BOOL),
            Kind::Test(_) => self.same(operands, Int).and(Ok(BOOL)),
            Kind::Apply(op) => match signature(op).unwrap_or(Signature::Open) {
                Signature::Open => Ok(self.fresh(Any)),
                Signature::Bits(_) => self.same(operands, Int),
                Signature::Numbers(_) => self.same(operands, Number),
                Signature::Floats(_) => self.same(operands, Float),
                Signature::Cast(from, to) => self.same(operands, class(from)).and(Ok(self.fresh(class(to)))),
                Signature::IntCompare => self.same(operands, Any).and(Ok(BOOL)),
                Signature::FloatCompare => self.same(operands, Float).and(Ok(BOOL)),
                Signature::Overflow => self.same(operands, Number).and(Ok(BOOL)),
                Signature::ThreeWay => self.same(operands, Int).and(Ok(self.fresh(Number))),
                Signature::Select => self.unify(operands[0], BOOL).and_then(|()| self.same(&operands[1..], Any)),
                Signature::Freeze => Ok(operands[0]),
            },
        }
    }

    /// Numbers the type variables densely. Each must be the type of a node in the set `matched`.
    pub fn finish(mut self, nodes: &mut [Node], matched: u64) -> Result<[TypeClass; MAX_TYPES], String> {
        let mut roots = vec![BOOL];
        for (index, node) in nodes.iter().enumerate() {
            if node.is_constant && self.classes[usize::from(self.find(node.ty))] == TypeClass::Any {
                self.require(node.ty, TypeClass::Int)?;
            }
            if matched >> index & 1 != 0 && !roots.contains(&self.find(node.ty)) {
                roots.push(self.find(node.ty));
            }
        }
        if roots.len() > MAX_TYPES {
            return Err(format!("more than {MAX_TYPES} types"));
        }
        let renumber = |ty| {
            let position = roots.iter().position(|&root| root == self.find(ty));
            position.map(|position| position as u8).ok_or("the source does not settle a type: add `to`")
        };
        for node in nodes {
            node.ty = renumber(node.ty)?;
            if let Kind::Literal(Literal::Width(ty)) = &mut node.kind {
                *ty = renumber(*ty)?;
            }
        }
        Ok(std::array::from_fn(|index| match roots.get(index) {
            Some(&BOOL) => TypeClass::Int,
            Some(&root) => self.classes[usize::from(root)],
            None => TypeClass::Unused,
        }))
    }
}
