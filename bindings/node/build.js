// Usage: node build.js [--debug] [--zig=TARGET.GLIBC]   Builds the addon for this platform into native/.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { addonUrl } from "./lib/addon-url.js";

const profile = process.argv.includes("--debug") ? "dev" : "release";
const zigTarget = process.argv.find((argument) => argument.startsWith("--zig="))?.slice("--zig=".length);
const build = zigTarget ? ["zigbuild", "--target", zigTarget] : ["build"];
const messages = execFileSync("cargo", [...build, "--locked", "--profile", profile, "--message-format=json-render-diagnostics"], {
  cwd: import.meta.dirname,
  encoding: "utf8",
  maxBuffer: Infinity,
  stdio: ["ignore", "pipe", "inherit"],
});
const artifacts = messages.trim().split("\n").map((line) => JSON.parse(line));
const [library] = artifacts.findLast(({ target }) => target?.kind.includes("cdylib")).filenames;

mkdirSync(new URL(".", addonUrl), { recursive: true });
// Writing over a loaded library would crash the process that uses it.
rmSync(addonUrl, { force: true });
copyFileSync(library, addonUrl);
