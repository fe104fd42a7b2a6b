//! `.blend` files: a small one at any byte, and Blender's own where its numbers and pointers are.

use fastrand::Rng;

use super::{check, check_material, fuzz, mutate};
use crate::support::blend::Feed::{Node, Value};
use crate::support::blend::{self, Form, blender_files, glowing, node};

#[test]
fn container() {
    let tree = glowing(vec![node("ShaderNodeMath", &[("Value", Value(0.5))])], Node(0));
    let seeds =
        [Form::Narrow, Form::Since5].map(|form| blend::file(form, std::slice::from_ref(&tree)));
    let loader = blender_files().loader();
    fuzz("small.blend", seeds.into(), mutate::bytes, |bytes| check(&loader, "a.blend", bytes));
}

/// The bodies of the blocks of each material, node group and image, as ranges of the file.
fn owners(file: &[u8]) -> Vec<Vec<std::ops::Range<usize>>> {
    let (mut owners, mut at, mut is_wanted) = (Vec::<Vec<_>>::new(), 17, false);
    while !file[at..].starts_with(b"ENDB") {
        let length = u64::from_le_bytes(*file[at + 16..].first_chunk().unwrap()) as usize;
        if !file[at..].starts_with(b"DATA") {
            is_wanted = matches!(&file[at..at + 2], b"MA" | b"NT" | b"IM");
            owners.extend(is_wanted.then(Vec::new));
        }
        if is_wanted && length >= 8 {
            owners.last_mut().unwrap().push(at + 32..at + 32 + length);
        }
        at += 32 + length;
    }
    owners
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn node_trees() {
    let (plain, loader) = (blend::plain(), blender_files().loader());
    let (owners, whole) = (owners(&plain), loader.load("materials.blend").materials);
    let mutate = |rng: &mut Rng, input: &[u8], _: &[u8]| {
        let (mut bytes, blocks) = (input.to_vec(), rng.choice(&owners).unwrap());
        for _ in 0..12 {
            let [own, other] = [(); 2].map(|()| rng.choice(blocks).unwrap().clone());
            let at = own.start + rng.usize(..own.len() / 8) * 8;
            let floats = [0.0, -1.0, 1e30, f32::NAN, f32::INFINITY, 1e-30_f32];
            match rng.u8(..4) {
                0 => bytes[at + rng.usize(..4) * 2] = rng.u8(..20),
                1 => bytes[at + rng.usize(..8)] ^= 1 << rng.u8(..8),
                2 => bytes[at + rng.usize(..2) * 4..][..4]
                    .copy_from_slice(&rng.choice(floats).unwrap().to_le_bytes()),
                // The address of another block, which its header holds.
                _ => bytes.copy_within(other.start - 24..other.start - 16, at),
            }
        }
        bytes
    };
    fuzz("blend", vec![plain.clone()], mutate, |bytes| {
        let document = loader.load_bytes("materials.blend", bytes);
        assert!(document.failed == 0 || document.diagnostics.to_string().contains("error["));
        let is_changed = |own: &&matgraph::Material| !whole.iter().any(|known| known == *own);
        let changed = document.materials.iter().filter(is_changed).take(2);
        changed.filter(|material| check_material(&loader, "a.blend", material)).count() > 0
    });
}
