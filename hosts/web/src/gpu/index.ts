export { WebGPUBackend } from "./backend.js";
export { wantedFeatures } from "./images.js";
export { Pass } from "./pass.js";
export type { PassDescriptor } from "./pipelines.js";
