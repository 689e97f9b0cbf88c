// Compiles only if the declarations and the code agree, and the resolver fits the SDK.
import { ClientFactoryOptions } from "@a2a-js/sdk/client";
import type * as declared from "a2a-evidence";
import type * as declaredForSdk from "a2a-evidence/sdk";
import * as inspector from "../lib/inspector.js";
import * as report from "../lib/report.js";
import * as resolver from "../lib/resolver.js";
import * as signer from "../lib/signer.js";

export const index: Omit<typeof declared, "Report"> = { ...inspector, ...report, ...signer };
export const sdk: typeof declaredForSdk = resolver;

ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { cardResolver: new sdk.VerifyingResolver() });

// @ts-expect-error A parsed card may have lost what made it false.
new index.Inspector().inspect({ name: "Tide Clerk" });
