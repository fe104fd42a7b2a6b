export { MatgraphLoader, type MatgraphLoaderOptions } from "./loader.js";
export { MatgraphMaterial } from "./material.js";
