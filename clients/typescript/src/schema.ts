// Loads the messages and the service that proto/ describes.

import { fileURLToPath } from "node:url";

import { loadSync } from "@grpc/proto-loader";

// These options must match those of the "generate" script, or the types would not fit.
export const schema = loadSync("hanamikoji/v1/play.proto", {
  includeDirs: [fileURLToPath(new URL("../proto", import.meta.url))],
  enums: String,
  defaults: true,
  oneofs: true,
});
