//! Recognises what the node library writes for the commonest jobs, so that merging and the
//! interpreter can treat each as one step. A pattern that is missed costs time, and no more.

use crate::ir::{Inst, Math, Op, ValueId, Varying};

#[derive(Clone, Copy)]
pub(crate) struct Matcher<'i>(pub(crate) &'i [Inst]);

/// An image that is sampled, with a default.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) source: ValueId,
    pub(crate) uv: ValueId,
    pub(crate) default: ValueId,
}

impl Matcher<'_> {
    fn operands<const N: usize>(self, id: ValueId, op: Op) -> Option<[ValueId; N]> {
        let inst = &self.0[id.index()];
        inst.operands().try_into().ok().filter(|_| inst.op == op)
    }

    /// Tries the two operands of an operation in both orders.
    fn either<T>(
        self,
        id: ValueId,
        math: Math,
        test: impl Fn(ValueId, ValueId) -> Option<T>,
    ) -> Option<T> {
        let [a, b] = self.operands(id, Op::Math(math))?;
        test(a, b).or_else(|| test(b, a))
    }

    fn is(self, id: ValueId, varying: Varying) -> bool {
        self.0[id.index()].op == Op::Varying(varying)
    }

    /// The vector whose first lanes a value is. That may be the value itself.
    pub(crate) fn whole(self, id: ValueId) -> ValueId {
        let inst = &self.0[id.index()];
        match inst.op {
            Op::Swizzle(lanes) if lanes[..inst.width()] == [0, 1, 2, 3][..inst.width()] => {
                inst.operands()[0]
            }
            _ => id,
        }
    }

    /// What has `lane` in each of this value's three.
    fn spread(self, id: ValueId, lane: u8) -> Option<ValueId> {
        self.operands(id, Op::Swizzle([lane, lane, lane, 0])).map(|[source]| source)
    }

    pub(crate) fn is_unit_tangent(self, id: ValueId) -> bool {
        self.operands(id, Op::Math(Math::Normalize)).is_some_and(|[xyz]| {
            self.is(self.whole(xyz), Varying::Tangent) && self.0[xyz.index()].width() == 3
        })
    }

    /// 0 for the mesh's unit tangent, 1 for its bitangent, and 2 for its normal.
    fn axis(self, id: ValueId) -> Option<usize> {
        let is_normal = |id| {
            self.operands(id, Op::Math(Math::Normalize))
                .is_some_and(|[normal]| self.is(normal, Varying::Normal))
        };
        let bitangent = |across, sign| {
            let [normal, tangent] = self.operands(across, Op::Math(Math::Cross))?;
            let sign = self.spread(sign, 3)?;
            (is_normal(normal) && self.is_unit_tangent(tangent) && self.is(sign, Varying::Tangent))
                .then_some(1)
        };
        self.is_unit_tangent(id)
            .then_some(0)
            .or(is_normal(id).then_some(2))
            .or_else(|| self.either(id, Math::Multiply, bitangent))
    }

    /// For a unit normal on the side that is seen, what multiplies each axis of the mesh's frame.
    pub(crate) fn tilt(self, id: ValueId) -> Option<[ValueId; 3]> {
        let is_facing =
            |id| self.spread(id, 0).is_some_and(|facing| self.is(facing, Varying::Facing));
        let unit =
            self.either(id, Math::Multiply, |unit, facing| is_facing(facing).then_some(unit))?;
        let [sum] = self.operands(unit, Op::Math(Math::Normalize))?;
        let products = self.either(sum, Math::Add, |pair, last| {
            self.operands(pair, Op::Math(Math::Add)).map(|[a, b]| [a, b, last])
        })?;
        let mut parts = [None; 3];
        for product in products {
            let (axis, part) =
                self.either(product, Math::Multiply, |axis, part| Some((self.axis(axis)?, part)))?;
            parts[axis] = Some(part);
        }
        Some([parts[0]?, parts[1]?, parts[2]?])
    }

    pub(crate) fn read(self, id: ValueId) -> Option<Read> {
        let [source, uv, sampled, default] = self.operands(id, Op::OrDefault)?;
        (self.operands(self.whole(sampled), Op::Sample)? == [source, uv]).then_some(Read {
            source,
            uv,
            default,
        })
    }

    /// The read whose first three lanes are decoded.
    pub(crate) fn decoded(self, id: ValueId) -> Option<ValueId> {
        let [source, stored] = self.operands(id, Op::Decode)?;
        Some(self.whole(stored))
            .filter(|&read| self.read(read).is_some_and(|read| read.source == source))
    }

    /// The texel of a normal map, from which this is the direction.
    pub(crate) fn unpacked(self, id: ValueId) -> Option<ValueId> {
        self.operands(id, Op::Math(Math::UnpackNormal)).map(|[texel]| texel)
    }
}
