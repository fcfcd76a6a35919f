import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig(globalIgnores(["build*/"]), js.configs.recommended, {
  files: ["**/*.js"],
  languageOptions: { sourceType: "script", globals: globals.browser },
  rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
});
