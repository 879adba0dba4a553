import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target", "bench/peers/*/.*", "bench/peers/*/generated", "examples/viem/dist", "**/*-env.d.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ files: ["**/*.ts"], ...config })),
  { files: ["crates/web/assets/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["bench/**/*.js", "scripts/*.js", "tests/**/*.js"], languageOptions: { globals: globals.node } },
];
