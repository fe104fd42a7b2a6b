// The three.js adapter, against three.js's own materials.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { assertAlike, assertNear, fromSrgb, pixel, png } from "./pictures.mjs";
import { Project, REPOSITORY } from "./project.mjs";

const project = new Project();
after(() => project.close());
await project.serve();

const run = (work, argument) => project.run("three.js", work, argument);
const gltf = (tables, surface) =>
  `format = 1\n${tables}\n[surface]\nmodel = "gltf_pbr"\n${surface}`;

test("plain materials match MeshPhysicalNodeMaterial", async () => {
  const base = "base_color = [0.8, 0.3, 0.1]\nroughness = 0.5\n";
  const cases = {
    plastic: ["metallic = 0", {}],
    metal: ["metallic = 1", { metalness: 1 }],
    coated: [
      "metallic = 0\nclearcoat = 1\nclearcoat_roughness = 0.3",
      { clearcoat: 1, clearcoatRoughness: 0.3 },
    ],
    cloth: [
      "metallic = 0\nsheen_color = [1, 1, 1]\nsheen_roughness = 0.5",
      { sheen: 1, sheenColor: 0xffffff, sheenRoughness: 0.5 },
    ],
    brushed: ["metallic = 1\nanisotropy_strength = 0.7", { metalness: 1, anisotropy: 0.7 }],
    film: ["metallic = 0\niridescence = 1\niridescence_thickness = 400", { iridescence: 1 }],
    veil: [
      'metallic = 0\nalpha_mode = 2\nalpha = 0.4\n[state]\npreset = "blended"',
      { transparent: true, opacity: 0.4 },
    ],
    glass: ["metallic = 0\ntransmission = 1", { transmission: 1 }],
  };
  for (const [name, [surface]] of Object.entries(cases))
    project.write(`${name}.mat.toml`, gltf("", base + surface));
  const pairs = await run(async ({ open, THREE }, cases) => {
    const { loader, scene, show } = await open();
    scene.background = new THREE.Color(0.1, 0.2, 0.3);
    const camera = new THREE.PerspectiveCamera(30).translateX(1).translateZ(3.5);
    camera.lookAt(0, 0, 0);
    const sphere = new THREE.SphereGeometry(1, 48, 32);
    sphere.computeTangents();
    const pairs = [];
    for (const [name, [, settings]] of Object.entries(cases)) {
      const [ours] = await loader.loadAsync(`${name}.mat.toml`);
      const color = new THREE.Color(0.8, 0.3, 0.1);
      const theirs = new THREE.MeshPhysicalNodeMaterial({ color, roughness: 0.5, ...settings });
      pairs.push([name, await show(ours, sphere, camera), await show(theirs, sphere, camera)]);
    }
    return pairs;
  }, cases);
  for (const [name, ours, theirs] of pairs) assertAlike(ours, theirs, 0.01, name);
});

test("a textured material matches MeshPhysicalNodeMaterial, with and without tangents", async () => {
  project.write(
    "color.png",
    png(8, 8, (x, y) => [30 * x, 30 * y, 200 - 20 * x, 255]),
  );
  project.write(
    "bumps.png",
    png(8, 8, (x, y) => [72 + 16 * x, 72 + 16 * y, 230, 255]),
  );
  const nodes = `[parameters]
color = { type = "texture", default = "color.png" }
bumps = { type = "texture", default = { path = "bumps.png", color_space = "lin_rec709" } }
[nodes]
texel = { op = "image", type = "color3", file = "color" }
slopes = { op = "image", type = "vector3", file = "bumps" }`;
  project.write(
    "tiles.mat.toml",
    gltf(
      nodes,
      'base_color = "texel"\nnormal = "normalmap(in = slopes)"\nmetallic = 0\nroughness = 0.6',
    ),
  );
  const pairs = await run(async ({ open, THREE }) => {
    const { loader, show } = await open();
    const [ours] = await loader.loadAsync("tiles.mat.toml");
    const image = async (url, colorSpace) => {
      const wrap = { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping };
      return Object.assign(await new THREE.TextureLoader().loadAsync(url), wrap, { colorSpace });
    };
    const [map, normalMap] = [await image("color.png", "srgb"), await image("bumps.png", "")];
    const theirs = new THREE.MeshPhysicalNodeMaterial({ map, normalMap, roughness: 0.6 });
    const plane = () => new THREE.PlaneGeometry(2, 2).rotateZ(0.5).rotateX(-0.4);
    const [bare, withTangents] = [plane(), plane()];
    withTangents.computeTangents();
    const expected = await show(theirs, withTangents);
    return [
      [await show(ours, bare), expected],
      [await show(ours, withTangents), expected],
    ];
  });
  for (const [ours, theirs] of pairs) assertAlike(ours, theirs, 0.01);
});

test("cut-outs and vertex offsets reach the picture and the shadows, also after a switch", async () => {
  const tables = `[parameters]\nshift = [0.5, 0, 0]\n[switches]\nis_cut = true\n[vertex]\noffset = "shift"\n[state]\npreset = "masked"\ndouble_sided = true`;
  const surface =
    'metallic = 0\nroughness = 1\nalpha_mode = 2\nalpha = "select(1, floor(uv.y * 2), is_cut)"';
  project.write("leaf.mat.toml", gltf(tables, surface));
  const [cut, expectedCut, whole, expectedWhole, floor] = await run(async ({ open, THREE }) => {
    const { loader, scene, sun, picture } = await open();
    sun.castShadow = true;
    sun.shadow.bias = -0.001;
    const plain = new THREE.MeshPhysicalNodeMaterial({ side: THREE.DoubleSide });
    const ground = new THREE.Mesh(new THREE.PlaneGeometry(2, 2).translate(0, 0, -0.6), plain);
    ground.receiveShadow = true;
    const [leaf] = await loader.loadAsync("leaf.mat.toml");
    const ours = new THREE.Mesh(new THREE.PlaneGeometry(0.75, 1), leaf);
    const half = new THREE.Mesh(new THREE.PlaneGeometry(0.75, 0.5).translate(0.5, 0.25, 0), plain);
    const full = new THREE.Mesh(new THREE.PlaneGeometry(0.75, 1).translate(0.5, 0, 0), plain);
    const alone = (...meshes) => {
      for (const mesh of meshes) mesh.castShadow = true;
      scene.clear().add(sun, ground, ...meshes);
      return picture();
    };
    const first = [await alone(ours), await alone(half)];
    leaf.instance.set("is_cut", false);
    return [...first, await alone(ours), await alone(full), await alone()];
  });
  assertAlike(cut, expectedCut, 0.01, "the cut leaf");
  assertAlike(whole, expectedWhole, 0.01, "the whole leaf");
  assert.throws(() => assertAlike(expectedCut, floor, 0.05), "the reference has a shadow");
});

test("instances have their own values and images, on one pipeline", async () => {
  project.write(
    "red.png",
    png(1, 1, () => [200, 0, 0, 255]),
  );
  project.write(
    "blue.png",
    png(1, 1, () => [0, 0, 100, 255]),
  );
  const tables = `[parameters]\nglow = [0, 0.5, 0]\nmap = { type = "texture", default = "red.png" }\n[nodes]\ntexel = { op = "image", type = "color3", file = "map" }`;
  project.write("lamp.mat.toml", gltf(tables, 'emissive = "glow + texel"'));
  const { first, later, crowd, added } = await run(async ({ open, THREE }) => {
    const { loader, scene, sun, built, picture, show } = await open();
    sun.intensity = 0;
    const [lamp] = await loader.loadAsync("lamp.mat.toml");
    const square = new THREE.PlaneGeometry(0.5, 2);
    await show(lamp, square);
    const before = built.pipelines;
    // These outgrow the tables.
    for (let at = 0; at < 3000; at++) lamp.instance.instantiate().set("glow", [at, 1, 1]);
    const materials = [lamp, lamp.instantiate(), lamp.clone()];
    materials[1].instance.set("glow", [0, 0.25, 0]);
    materials[2].instance.set("map", { image: "blue.png" });
    await loader.ready();
    scene.add(
      ...materials.map((own, at) => new THREE.Mesh(square, own).translateX(0.5 * at - 0.5)),
    );
    const first = await picture();
    lamp.instance.set("glow", [0, 1, 0]);
    const later = await picture();
    const added = built.pipelines - before;

    const ids = new Uint32Array([materials[1].instance.id, lamp.instance.id]);
    const geometry = square
      .clone()
      .setAttribute("matgraphId", new THREE.InstancedBufferAttribute(ids, 1));
    const mesh = new THREE.InstancedMesh(geometry, lamp, 2);
    mesh.setMatrixAt(0, new THREE.Matrix4().makeTranslation(-0.5, 0, 0));
    scene.clear().add(mesh);
    return { first, later, added, crowd: await picture() };
  });
  const [red, blue] = [fromSrgb(200), fromSrgb(100)];
  const row = (picture) => [8, 16, 24].flatMap((x) => pixel(picture, x, 16));
  assertNear(row(first), [red, 0.5, 0, red, 0.25, 0, 0, 0.5, blue]);
  assertNear(row(later), [red, 1, 0, red, 0.25, 0, 0, 1, blue]);
  assertNear(row(crowd), [red, 0.25, 0, red, 1, 0, 0, 0, 0]);
  assert.equal(added, 0);
});

test("Blender's generated coordinates span each mesh's bounds", async () => {
  const nodes = '[nodes]\ncoordinates = { op = "blender.texture_coordinate" }';
  project.write("spans.mat.toml", gltf(nodes, 'emissive = "vec3(1) * coordinates.generated.x"'));
  const pictures = await run(async ({ open, THREE }) => {
    const { loader, sun, show } = await open();
    sun.intensity = 0;
    const [material] = await loader.loadAsync("spans.mat.toml");
    const plane = (width) => show(material, new THREE.PlaneGeometry(width, 2));
    return [await plane(2), await plane(4)];
  });
  assertNear(pixel(pictures[0], 0, 16), [0.5 / 32]);
  assertNear(pixel(pictures[1], 0, 16), [16.5 / 64]);
});

test("every example compiles in three.js, and gives finite light", async () => {
  const names = readdirSync(join(REPOSITORY, "examples/materials"));
  const urls = [
    ...names.map((name) => `/repository/examples/materials/${name}`),
    ...["terrain", "parallax", "dissolving", "foliage"].map(
      (name) => `/repository/examples/gallery/${name}.mat.toml`,
    ),
  ];
  const pictures = await run(async ({ open }, urls) => {
    const { loader, show } = await open();
    const pictures = [];
    for (const [material] of await Promise.all(urls.map((url) => loader.loadAsync(url)))) {
      pictures.push(await show(material));
    }
    return pictures;
  }, urls);
  for (const [at, picture] of pictures.entries()) {
    assert.ok(picture.every(Number.isFinite), urls[at]);
    assert.ok(
      picture.some((value, lane) => lane % 4 < 3 && value > 0.02),
      urls[at],
    );
  }
});

test("a broken file rejects, an absent image warns, and a removed material is left out", async () => {
  project.write("broken.mtlx", '<materialx version="1.39">\n<oops');
  const tables = `[parameters]\nmap = { type = "texture", default = "absent.png" }\n[nodes]\ntexel = { op = "image", type = "color3", file = "map", default = [0, 1, 0.5] }`;
  project.write("absent.mat.toml", gltf(tables, 'emissive = "texel"'));
  const found = await run(async ({ open }) => {
    const { loader, sun, show, diagnostics } = await open();
    sun.intensity = 0;
    const { code, file, line } = await loader.loadAsync("broken.mtlx").catch((error) => error);
    const [material] = await loader.loadAsync("absent.mat.toml");
    const shown = await show(material);
    material.instance.remove();
    return { error: [code, file, line], shown, removed: await show(material), diagnostics };
  });
  assert.deepEqual(found.error, ["syntax", "/broken.mtlx", 2]);
  assert.deepEqual(
    found.diagnostics.map((own) => [own.code, own.file]),
    [["missing-image", "/absent.png"]],
  );
  assertNear(pixel(found.shown, 16, 16), [0, 1, 0.5]);
  assertNear(pixel(found.removed, 16, 16), [0, 0, 0]);
});
