import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import hooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "src/protocol.ts"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "max-lines": ["error", 500] } },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["src/webview/**"],
    plugins: { hooks },
    rules: { "hooks/rules-of-hooks": "error", "hooks/exhaustive-deps": "error" },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // Tests hand some functions to the browser.
  { files: ["test/**"], languageOptions: { globals: globals.browser } },
);
