export { VerifyingResolver, signCard } from "./lib/resolver.js";
