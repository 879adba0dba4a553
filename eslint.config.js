import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "bench/peers/*/.*", "bench/peers/*/generated"] },
  js.configs.recommended,
  { files: ["crates/web/assets/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["bench/**/*.js", "tests/**/*.js"], languageOptions: { globals: globals.node } },
];
