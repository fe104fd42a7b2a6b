//! The vectors and matrices of `glam` and `mint`.

use glam::{Mat3, Mat4, Vec2, Vec3};
use matgraph::Value;
use matgraph_render::Rig;

use super::build;
use crate::support::{assert_close, files};

#[test]
fn they_are_defaults_operands_and_overrides_and_a_matrix_moves_a_point_alike() {
    let material = build(|g| {
        let point = g.param("point", Vec3::ONE) * Vec3::new(1.0, 2.0, 3.0)
            + g.param("offsets", &[Vec3::ZERO; 2][..]).plain().element(1.0)
            + g.param("shift", mint::Vector3::from([0.0; 3]));
        let moved = g.node("transformmatrix").with("in", point);
        g.output("out", moved.with("mat", g.param("matrix", Mat4::IDENTITY)).out::<[f32; 3]>());
    });
    let mut renderer = files().renderer();
    let library = &mut renderer.library;
    let template = library.add(&material).unwrap();
    let matrix = Mat4::from_translation(Vec3::new(9.0, 1.0, 2.0)) * Mat4::from_rotation_z(0.5);
    library.set(template, library.param(template, "matrix").unwrap(), matrix).unwrap();
    library.set(template, library.param(template, "point").unwrap(), Vec3::splat(0.5)).unwrap();
    library.set_by_name(template, "offsets", &[Vec3::X, Vec3::Z][..]).unwrap();
    let shift = library.param::<mint::Point3<f32>>(template, "shift").unwrap();
    library.set(template, shift, [0.0, 1.0, 0.0].into()).unwrap();
    assert!(library.param::<Vec2>(template, "point").is_err());

    let expected = matrix.transform_point3(Vec3::new(0.5, 2.0, 2.5));
    let pixel = renderer.draw_rig(template, Rig::Square, 1).unwrap().pixel(0, 0);
    assert_close(&pixel[..3], &expected.to_array(), 1e-3);
}

#[test]
fn a_matrix_is_one_value_however_it_is_stored() {
    let columns = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];
    let rows = [[1.0, 4.0, 7.0], [2.0, 5.0, 8.0], [3.0, 6.0, 9.0]];
    let value = Value::from(Mat3::from_cols_array_2d(&columns));
    assert_eq!(Value::from(mint::ColumnMatrix3::from(columns)), value);
    assert_eq!(Value::from(mint::RowMatrix3::from(rows)), value);
}
