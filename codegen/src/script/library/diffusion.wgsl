// Subsurface scattering, as light that diffuses round a ring of the mesh's curvature (Penner and
// Borshukov 2011), with the profile of Christensen and Burley (2015). Red travels furthest in skin, so
// it reaches past the terminator, and through parts that are thinner than its radius.
//
// The ring's response is a clamped cosine, convolved with the profile. The profile's peak is kept as it
// is, and its smooth tail as a few harmonics, so that each light needs no loop.

struct MgDiffusion {
    peak: vec3f, // The share of the light that leaves within one step of where it entered.
    tail: mat3x3f, // The harmonics 1, 2 and 4 of the rest.
}

// Half of a step round the ring, which has 32.
const MG_HALF_STEP = 3.14159265 / 32.0;

fn mg_diffusion(radius: vec3f, curvature: f32) -> MgDiffusion {
    // As in MaterialX, the widest channel spans at least a tenth of a unit, or here of a smaller ring.
    let widest = max(radius.x, max(radius.y, radius.z));
    let reach = max(radius * max(curvature, 0.1 * min(curvature, 1.0) / widest), vec3f(1e-6));
    let nearest = 2.0 * sin(0.5 * MG_HALF_STEP);
    var peak = vec3f();
    var total = vec3f();
    var tail = mat3x3f();
    for (var tap = 0; tap < 16; tap++) {
        let cosine = cos(f32(2 * tap + 1) * MG_HALF_STEP);
        let chord = max(sqrt(2.0 - 2.0 * cosine), nearest);
        // Counting from the nearest tap keeps a short reach from underflowing.
        let slow = exp((select(chord, nearest, tap == 0) - nearest) / (-3.0 * reach));
        let weight = slow * (1.0 + slow * slow * exp(nearest / (-1.5 * reach))) / chord;
        total += weight;
        if tap == 0 {
            peak = weight;
        } else {
            let twice = 2.0 * cosine * cosine - 1.0;
            tail += mat3x3f(weight * cosine, weight * twice, weight * (2.0 * twice * twice - 1.0));
        }
    }
    return MgDiffusion(peak / total, mat3x3f(tail[0] / total, tail[1] / total, tail[2] / total));
}

// What takes the place of a clamped n_dot_l.
fn mg_diffused_cosine(diffusion: MgDiffusion, n_dot_l: f32) -> vec3f {
    let sine = sqrt(saturate(1.0 - n_dot_l * n_dot_l));
    let beside = n_dot_l * cos(MG_HALF_STEP) + vec2f(sine, -sine) * sin(MG_HALF_STEP);
    let twice = 2.0 * n_dot_l * n_dot_l - 1.0;
    let harmonics = vec3f(n_dot_l / 2.0, twice * 2.0 / (3.0 * MG_PI), (1.0 - 2.0 * twice * twice) * 2.0 / (15.0 * MG_PI));
    let tail = (1.0 - diffusion.peak) / MG_PI + diffusion.tail * harmonics;
    return diffusion.peak * dot(max(beside, vec2f()), vec2f(0.5)) + max(tail, vec3f());
}
