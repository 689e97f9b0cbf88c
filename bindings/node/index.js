export { Inspector } from "./lib/inspector.js";
export { Rejected, Report } from "./lib/report.js";
export { Signer, generateKey } from "./lib/signer.js";
