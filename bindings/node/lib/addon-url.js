/** Where the addon for this platform is kept. */
export const addonUrl = new URL(`../native/${process.platform}-${process.arch}.node`, import.meta.url);
